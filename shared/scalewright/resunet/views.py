"""What the network sees of one building: a window that is square to its walls, and sized to it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from scalewright.generalisation.survey import Survey
from scalewright.generalisation.workspace import FIRM
from scalewright.geometry.boxes import box_around
from scalewright.geometry.flat import flattened
from scalewright.geometry.parts import single_parts
from scalewright.geometry.vectors import Indices, Outline, Points
from scalewright.ground import stretch_at
from scalewright.resunet.architecture import PIXEL_MM, Architecture
from scalewright.resunet.rasters import Raster, coverage, distances

# In pixels. A wider building is left to the engine.
WIDEST = 2_000


class Grid(NamedTuple):
    """Pixels on the ground. A point's x counts columns, and its y rows, from the first corner."""

    origin: complex  # that corner, in the CRS
    a: complex  # a step z in the CRS is a·z + b·conj(z) in pixels
    b: complex
    shape: tuple[int, int]

    def to_pixels(self, points: Points) -> Points:
        steps = points - self.origin
        return self.a * steps + self.b * steps.conj()

    def to_crs(self, points: Points) -> Points:
        steps = self.a.conjugate() * points - self.b * points.conj()
        return self.origin + steps / (abs(self.a) ** 2 - abs(self.b) ** 2)

    def outline_of(self, geometry: shapely.Geometry) -> Outline:
        """Valid polygons in the CRS, in pixels."""
        return self.to_pixels(flattened(single_parts(np.array([geometry]))[0]).edges)

    def cover(self, geometry: shapely.Geometry) -> Raster:
        return coverage(self.outline_of(geometry), *self.shape)


@dataclass(frozen=True)
class View:
    """Outlines are in pixels, and rasters are of the whole window."""

    grid: Grid
    own: Outline
    others: Outline  # the neighbours that it may merge with
    reach: int

    @cached_property
    def inputs(self) -> Raster:
        """Two channels: how much of each pixel the building covers, and how much the others do."""
        return np.stack([coverage(it, *self.grid.shape) for it in (self.own, self.others)])

    @cached_property
    def own_distances(self) -> Raster:
        return distances(self.own, self.inputs[0], self.reach + 1.0)

    @property
    def in_reach(self) -> NDArray[np.bool_]:
        """The pixels for which the network's answer counts."""
        return self.own_distances <= self.reach


class Ground:
    """A survey's footprints, ready to be viewed. No view shows anything of another unit."""

    def __init__(self, survey: Survey, architecture: Architecture) -> None:
        self.survey, self._architecture = survey, architecture
        footprints, brief = survey.footprints, survey.brief
        self._flat = flattened(footprints.polygons)
        self._tree = shapely.STRtree(footprints.polygons)
        self.pixel_m = PIXEL_MM * brief.scale / 1000
        self._a, self._b = (it / self.pixel_m for it in stretch_at(brief.crs, footprints.anchors))
        diagonals = abs(footprints.bounds[:, 1] - footprints.bounds[:, 0])
        self._extents = diagonals * (self._a + abs(self._b))
        self.companies = _companies(survey)

    @cached_property
    def drawable(self) -> Indices:
        """The footprints that a network may redraw: all but the guided and the vast."""
        is_guided = np.isin(self.survey.footprints.rows, list(self.survey.guided.outlines))
        return np.flatnonzero((self._extents <= WIDEST) & ~is_guided)

    def runs(self, pixels: int) -> list[Indices]:
        """The drawable footprints by size, in runs whose windows have about so many pixels."""
        by_size = self.drawable[self._extents[self.drawable].argsort()]
        totals = np.cumsum((self._extents[by_size] + self._architecture.side_for(0)) ** 2)
        return np.split(by_size, np.flatnonzero(np.diff(totals // pixels)) + 1)

    def view(self, footprint: int) -> View:
        grid = self._grid(footprint)
        own = self._outline(footprint)
        others = np.concatenate([own[:0], *map(self._outline, self.neighbours(footprint, grid))])
        return View(grid, grid.to_pixels(own), grid.to_pixels(others), self._architecture.reach)

    def neighbours(self, footprint: int, grid: Grid) -> Indices:
        """The footprints that its view shows, in an order that owes nothing to that of the rows."""
        if (company := self.companies[footprint]) < 0:
            return np.empty(0, np.int64)
        rows, columns = grid.shape
        corners = grid.to_crs(np.array([0, columns, 1j * rows, columns + 1j * rows]))
        x, y = corners.real, corners.imag
        near = self._tree.query(shapely.box(x.min(), y.min(), x.max(), y.max()))
        near = near[(self.companies[near] == company) & (near != footprint)]
        return near[self.survey.footprints.hashes[near].argsort()]

    def _outline(self, footprint: int) -> Outline:
        return self._flat.edges[self._flat.starts[footprint] : self._flat.starts[footprint + 1]]

    def _grid(self, footprint: int) -> Grid:
        outline = self._outline(footprint)
        upright = Grid(outline[0, 0], complex(self._a[footprint]), self._b[footprint], (0, 0))
        box = box_around(upright.to_pixels(outline))
        rows, columns = map(self._architecture.side_for, (box.width, box.length))
        corner = upright.to_crs(np.array(box.centre - complex(columns, rows) / 2 * box.axis))
        turn = box.axis.conjugate()
        return Grid(complex(corner), upright.a * turn, upright.b * turn, (rows, columns))


def _companies(survey: Survey) -> Indices:
    """For each footprint a number, which those share that may merge; or -1."""
    plan, rows = survey.plan, survey.footprints.rows
    units, traits = plan.units, plan.traits
    in_unit = np.empty(len(rows), np.int64)
    in_unit[units.members] = np.repeat(np.arange(len(units.frames)), np.diff(units.starts))
    families = np.unique(traits["family"][rows], return_inverse=True)[1]
    is_apart = traits["is_protected"] | traits["is_pinned"] | (traits.get("aggregation", 0) < -FIRM)
    may_merge = ~is_apart[rows] & plan.settings.aggregation & plan.settings.merge_touching
    return np.where(may_merge, families * len(rows) + in_unit, -1)
