"""Before-and-after pictures of a generalised map."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path as Outline
from matplotlib.transforms import offset_copy
from matplotlib.typing import ColorType
from numpy.typing import NDArray
from pyproj import CRS

from scalewright.barriers import Barrier, drawn_barriers
from scalewright.errors import InputError, OutputError
from scalewright.files.destination import staging
from scalewright.geometry.parts import Geometries, single_parts
from scalewright.ground import metres_per_unit
from scalewright.result import Result

Bounds = tuple[float, float, float, float]

BUILDING, BUILT_UP, ROAD, CONFLICT = "#2b2b30", "#c9a08a", "#f6d98b", "#e31a1c"
WINDOW_MM = 30.0
_MARGIN_MM = 1.5
_RING: dict[str, Any] = {"marker": "o", "ms": 11, "fillstyle": "none", "ls": "", "c": CONFLICT}


def before_and_after(
    sources: gpd.GeoDataFrame,
    result: Result,
    *,
    roads: gpd.GeoDataFrame | None = None,
    barriers: Sequence[Barrier] = (),
    window: Bounds | None = None,
    credit: str = "",
) -> Figure:
    """The sources beside their map, both over road symbols as wide as at the map's scale.

    `window` is (xmin, ymin, xmax, ymax) in the result's CRS. By default it is the 30 mm of map
    with the most buildings.
    """
    crs, metres_per_mm = result.buildings.crs, result.scale / 1000
    before = sources.geometry.to_crs(crs).to_numpy()
    view = _View(window or densest_window(before, crs, result.scale), crs)
    drawn = drawn_barriers(
        roads, barriers, crs=crs, scale=result.scale, specification=result.specification
    )
    symbols = view.symbols(drawn.lines, drawn.widths_mm * metres_per_mm)
    after = result.buildings.geometry.to_numpy()
    is_built_up = (result.buildings["kind"] == "built_up").to_numpy(bool)
    built_up = view.visible(after[is_built_up])
    conflicts = shapely.get_coordinates(view.visible(result.conflicts.geometry.to_numpy()))

    panel_height = np.clip(5.9 * view.height / view.width, 1.5, 10)
    figure = Figure(figsize=(12, panel_height + 0.75), dpi=140, layout="constrained")
    left, right = figure.subplots(1, 2)
    for axes, title in ((left, "Before"), (right, f"After, for 1:{result.scale:,}")):
        axes.set(xlim=(0, view.width), ylim=(0, view.height), xticks=[], yticks=[], aspect="equal")
        axes.set_title(title, loc="left")
        axes.spines[:].set_color("0.75")
        _fill(axes, symbols, ROAD)
    # A pale edge shows the walls that source buildings share.
    _fill(left, view.visible(before), BUILDING, edge="white")
    _fill(right, view.visible(after[~is_built_up]), BUILDING)
    _fill(right, built_up, BUILT_UP)
    right.add_line(Line2D(*conflicts.T, **_RING))

    _add_scale_bar(left, view.width, metres_per_mm)
    _add_legend(figure, len(symbols) > 0, len(built_up) > 0, len(conflicts) > 0)
    figure.text(0.995, 0.015, credit, ha="right", fontsize=8, color="0.4", parse_math=False)
    return figure


def save_picture(figure: Figure, path: str | Path, *, overwrite: bool = False) -> None:
    """Write the figure as a PNG, atomically."""
    path = Path(path)
    check_picture_name(path)
    with staging([path], overwrite=overwrite) as folder:
        figure.savefig(folder / path.name, format="png")


def check_picture_name(path: Path) -> None:
    if path.suffix.lower() != ".png":
        raise OutputError(f"The picture is a PNG file, so {path} must end in .png.")


def densest_window(footprints: Geometries, crs: CRS, scale: int) -> Bounds:
    """The square of `WINDOW_MM` with the most footprints, or all of them if they take less room."""
    boxes = shapely.bounds(footprints)
    boxes = boxes[np.isfinite(boxes).all(axis=1)]
    if not len(boxes):
        return (0.0, 0.0, 1.0, 1.0)
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    millimetre = scale / 1000 / np.array(metres_per_unit(crs, *np.median(centres, axis=0)))
    low = boxes[:, :2].min(axis=0) - _MARGIN_MM * millimetre
    high = boxes[:, 2:].max(axis=0) + _MARGIN_MM * millimetre
    half = np.minimum(WINDOW_MM * millimetre, high - low) / 2

    # On a grid of half windows, each building counts towards the four windows that hold it.
    cells = np.floor((centres - low) / half) @ [1, 1j]
    nodes, counts = np.unique(cells[:, None] + [0, 1, 1j, 1 + 1j], return_counts=True)
    best = nodes[counts.argmax()]
    centre = np.clip(low + half * [best.real, best.imag], low + half, high - half)
    return (*(centre - half), *(centre + half))


class _View:
    """A window's contents in ground metres from its corner, so that any CRS keeps its shapes."""

    def __init__(self, window: Bounds, crs: CRS) -> None:
        self._low, self._high = np.reshape(window, (2, 2))
        if not (self._low < self._high).all():
            raise InputError(f"The window {window} is empty. Give xmin, ymin, xmax, ymax.")
        # The window of an empty map may lie where the CRS has no ground.
        self._metres = np.nan_to_num(metres_per_unit(crs, *(self._low + self._high) / 2), nan=1.0)
        self.width, self.height = (self._high - self._low) * self._metres

    def visible(self, geometries: Geometries) -> Geometries:
        return self._in_metres(geometries[self._is_near(geometries, 0.0)])

    def symbols(self, lines: Geometries, widths: NDArray[np.float64]) -> Geometries:
        near = self._is_near(lines, widths.max(initial=0.0))
        return shapely.buffer(self._in_metres(lines[near]), widths[near] / 2)

    def _is_near(self, geometries: Geometries, metres: float) -> NDArray[np.bool_]:
        boxes, margin = shapely.bounds(geometries), metres / self._metres
        reaches = (boxes[:, :2] <= self._high + margin) & (boxes[:, 2:] >= self._low - margin)
        return reaches.all(axis=1) & np.isfinite(boxes).all(axis=1)

    def _in_metres(self, geometries: Geometries) -> Geometries:
        return shapely.transform(geometries, lambda xy: (xy - self._low) * self._metres)


def _fill(axes: Axes, shapes: Geometries, colour: ColorType, edge: ColorType = "none") -> None:
    """Draw all the polygons as one path, in which holes wind the other way."""
    parts = shapely.orient_polygons(single_parts(shapes)[0])
    points, ring = shapely.get_coordinates(shapely.get_rings(parts), return_index=True)
    codes = np.where(np.diff(ring, prepend=-1), Outline.MOVETO, Outline.LINETO)
    # add_patch would walk every vertex to find limits that are already set.
    axes.add_artist(PathPatch(Outline(points, codes), fc=colour, ec=edge, linewidth=0.15))


def _add_scale_bar(axes: Axes, width: float, metres_per_mm: float) -> None:
    power = 10 ** math.floor(math.log10(width / 4))
    length = max(step * power for step in (1, 2, 5) if step * power <= width / 4 * 1.001)
    end = length / width
    bar = Line2D([0, end], [0, 0], color=BUILDING, linewidth=3, solid_capstyle="butt")
    below = offset_copy(axes.transAxes, axes.get_figure(root=True), y=-11, units="points")
    axes.add_artist(bar).set(transform=below, clip_on=False)
    label = f"  {length:,g} m = {length / metres_per_mm:.3g} mm on the map"
    axes.text(end, 0, label, transform=below, va="center", fontsize=9)


def _add_legend(figure: Figure, has_roads: bool, has_built_up: bool, has_conflicts: bool) -> None:
    keys: list[tuple[bool, Artist]] = [
        (True, Patch(color=BUILDING, label="Building")),
        (has_built_up, Patch(color=BUILT_UP, label="Built-up area")),
        (has_roads, Patch(color=ROAD, label="Road symbol")),
        (has_conflicts, Line2D([], [], label="Conflict", **_RING)),
    ]
    shown = [key for is_shown, key in keys if is_shown]
    figure.legend(
        handles=shown, loc="lower center", ncols=4, frameon=False, fontsize=9, borderaxespad=0
    )
