"""What the models see of a building: its street block, in true metres."""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from scipy.spatial import KDTree

from scalewright.blocks import OUTSIDE, blocks_at, street_blocks
from scalewright.generalisation.survey import Survey
from scalewright.geometry.flat import coordinates, points_of
from scalewright.geometry.parts import Geometries, single_parts
from scalewright.geometry.vectors import Floats, Indices, Outline, Points
from scalewright.ground import stretch_at
from scalewright.operators.lessons import groups_of, main_footprints

MOST_BUILDINGS = 75
# A larger block is cut into cores of up to so many, and each is shown with its nearest neighbours.
_MOST_IN_CORE = 25
# Round buildings that are not a whole block: enough to take in the street that they stand on.
_MARGIN_M = 25.0
_ON_BORDER_M = 0.01


@dataclass(frozen=True)
class Scene:
    """In metres from a point within it. Any of its buildings may be the focal one."""

    buildings: Geometries
    block: shapely.Geometry
    roads: Outline  # segments

    @cached_property
    def bounds(self) -> tuple[complex, complex]:
        """The block's box, widened where a building lies across the road."""
        west, south, east, north = shapely.total_bounds([self.block, *self.buildings])
        return complex(west, south), complex(east, north)


class _Core(NamedTuple):
    """Buildings that share a scene."""

    rows: Indices  # of the whole block
    own: Indices  # among those
    tree: KDTree | None  # of the block's buildings, unless the core has them all

    def shown(self) -> Indices:
        """The rows of the core, and then those nearest to it."""
        if self.tree is None:
            return self.rows
        distances, near = self.tree.query(self.tree.data[self.own], MOST_BUILDINGS)
        by_distance = near.ravel()[distances.ravel().argsort(kind="stable")]
        return self.rows[pd.unique(np.append(self.own, by_distance))[:MOST_BUILDINGS]]


class Scenes:
    """The scenes of a survey. Making this costs time in step with the town; making one does not.

    Attributes:
        numbers: For each row its scene, or -1 if it has no footprint.
        positions: For each row its place among that scene's buildings.
    """

    def __init__(self, survey: Survey, pool: Executor, *, use_roads: bool) -> None:
        self.survey, self._use_roads = survey, use_roads
        self._mains, self._crs = main_footprints(survey), survey.brief.crs
        self._cores = list(self._all_cores())
        self.numbers, self.positions = np.full((2, len(survey)), -1)
        for number, core in enumerate(self._cores):
            rows = core.rows[core.own]
            self.numbers[rows], self.positions[rows] = number, np.arange(len(rows))

        lines = shapely.linestrings(coordinates(survey.network.segments).reshape(-1, 2, 2))
        self._roads = shapely.STRtree(lines)
        blocks = street_blocks(lines, self._crs, pool)
        self._block_names, _ = blocks_at(blocks, survey.footprints.anchors, self._crs, pool)
        self._pieces = {name: blocks.pieces[which] for name, which in _grouped(blocks.names)}

    def placed(self, number: int) -> tuple[Indices, "Frame"]:
        """The footprints that a scene shows, and the frame that they are in."""
        shown = self._mains[self._cores[number].shown()]
        return shown, Frame.at(self.survey.footprints.anchors[shown[0]], self._crs)

    def __getitem__(self, number: int) -> Scene:
        core, footprints = self._cores[number], self.survey.footprints
        shown, frame = self.placed(number)
        buildings = frame.in_metres(footprints.polygons[shown])
        block = shapely.box(
            *shapely.total_bounds(buildings) + np.repeat([-_MARGIN_M, _MARGIN_M], 2)
        )
        if (name := self._block_names[shown[0]]) != OUTSIDE:
            whole = shapely.union_all(shapely.make_valid(frame.in_metres(self._pieces[name])))
            block = whole if core.tree is None else whole & block
        roads = self._roads_of(block, frame) if self._use_roads else np.empty((0, 2), complex)
        return Scene(buildings, block, roads)

    def _all_cores(self) -> Iterator[_Core]:
        footprints = self.survey.footprints
        for group, members in _grouped(groups_of(self.survey)):
            if group < 0:
                continue
            # So that nothing depends on the order of the rows.
            rows = members[footprints.hashes[self._mains[members]].argsort()]
            everyone, anchors = np.arange(len(rows)), footprints.anchors[self._mains[rows]]
            if len(rows) <= MOST_BUILDINGS:
                yield _Core(rows, everyone, None)
            else:
                tree = KDTree(coordinates(Frame.at(anchors[0], self._crs).to_metres(anchors)))
                yield from (_Core(rows, own, tree) for own in _halved(tree.data, everyone))

    def _roads_of(self, block: shapely.Geometry, frame: "Frame") -> Outline:
        """The roads round the block and within it."""
        reach = shapely.buffer(block, _ON_BORDER_M, quad_segs=1)
        near = self._roads.query(frame.in_crs(reach), "intersects")
        lines = frame.in_metres(self._roads.geometries[near])
        shapely.prepare(reach)
        leaves = ~shapely.contains(reach, lines)
        lines[leaves] = shapely.intersection(lines[leaves], reach)
        lines, _ = single_parts(lines)
        # A road that leads away from the block leaves only a stub.
        lines = lines[shapely.length(lines) > 10 * _ON_BORDER_M]
        return np.stack([points_of(shapely.get_point(lines, end)) for end in (0, -1)], axis=1)


class Frame(NamedTuple):
    """Ground metres round an origin, with the stretch that `stretch_at` gives there."""

    origin: complex
    a: float
    b: complex

    @classmethod
    def at(cls, origin: complex, crs: CRS) -> Self:
        (a,), (b,) = stretch_at(crs, np.array([origin]))
        return cls(origin, a, b)

    def to_metres(self, points: Points) -> Points:
        return self.a * (points - self.origin) + self.b * np.conj(points - self.origin)

    def to_crs(self, points: Points) -> Points:
        determinant = self.a**2 - abs(self.b) ** 2
        return self.origin + (self.a * points - self.b * np.conj(points)) / determinant

    def in_metres(self, geometries: Geometries) -> Geometries:
        return shapely.transform(geometries, lambda xy: coordinates(self.to_metres(xy @ [1, 1j])))

    def in_crs(self, geometry: shapely.Geometry) -> shapely.Geometry:
        return shapely.transform(geometry, lambda xy: coordinates(self.to_crs(xy @ [1, 1j])))


def _grouped(names: Indices) -> Iterator[tuple[int, Indices]]:
    yield from pd.Series(names).groupby(names).indices.items()


def _halved(places: Floats, which: Indices) -> Iterator[Indices]:
    """Compact cores, by halving across the longer side."""
    if len(which) <= _MOST_IN_CORE:
        yield which
        return
    along = places[which, np.ptp(places[which], axis=0).argmax()]
    for half in np.array_split(which[along.argsort(kind="stable")], 2):
        yield from _halved(places, half)
