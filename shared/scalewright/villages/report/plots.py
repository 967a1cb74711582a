"""The map and the networks, as bitmaps, whose size does not grow with the villages.

They hold no text of the user's. The page names the colours, in a font that has every script.
"""

import io
from collections.abc import Mapping
from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from PIL import Image
from scipy.spatial import KDTree

from scalewright.geometry.parts import single_parts
from scalewright.reporting.plots import data_url
from scalewright.villages.proximity.plane import Plane
from scalewright.villages.proximity.similarity import Matrix, Rows, sample

_INK = "#1f2328"
_DPI = 150
_MOST_LINKS = 20_000
_MOST_MARKED = 2_000
# A village so many times further out than nine in ten would shrink the rest of the map to a dot.
_REMOTE = 6
_MARKS: dict[str, dict[str, Any]] = {
    "classified": {"marker": "o", "c": _INK, "linewidths": 0, "alpha": 0.7},
    "mixed": {"marker": "o", "c": "white", "edgecolors": _INK, "linewidths": 0.7},
    "unfamiliar": {"marker": "x", "c": _INK, "linewidths": 1.1},
    "no_buildings": {"marker": "s", "c": "#9aa0a8", "linewidths": 0},
    "no_imagery": {"marker": "s", "c": "#9aa0a8", "linewidths": 0},
}


def style_map(
    regions: gpd.GeoDataFrame,
    villages: gpd.GeoDataFrame,
    colours: Mapping[str, str],
    letters: Mapping[str, str],
) -> dict[str, object]:
    """Its `url`, whether each village `is_marked`, and how many regions are `left_out`."""
    plane = Plane(regions.geometry)
    cells = plane.onto(regions.geometry.to_numpy())
    middles = shapely.get_coordinates(shapely.point_on_surface(cells))
    out = np.hypot(*(middles - np.median(middles, axis=0)).T)
    is_shown = out <= _REMOTE * np.quantile(out, 0.9, method="lower")
    is_shown |= len(cells) < 5
    cells, middles, styles = cells[is_shown], middles[is_shown], regions["style"][is_shown]
    axes = _canvas(shapely.total_bounds(cells), (9.6, 6.4), footer=0.4)
    is_marked = len(villages) <= _MOST_MARKED
    for style, colour in colours.items():
        _fill(axes, cells[styles == style], colour, "#ffffff88" if is_marked else "none")
    if is_marked:
        size = np.clip(6_000 / len(villages), 3, 22)
        for status, its in villages.groupby("status"):
            places = shapely.point_on_surface(plane.onto(its.geometry.to_numpy()))
            grown = size if status == "classified" else 1.6 * size
            axes.scatter(
                shapely.get_x(places), shapely.get_y(places), grown, **_MARKS[status], zorder=2
            )
    _name_groups(axes, middles, styles.map(letters).to_numpy())
    _add_scale_bar(axes)
    return {"url": _bitmap_url(axes), "is_marked": is_marked, "left_out": int((~is_shown).sum())}


def network(
    layout: Matrix, pairs: Rows, colours: np.ndarray, inches: float, clusters: Rows | None = None
) -> str:
    axes = _canvas(np.array([-1.02, -1.02, 1.02, 1.02]), (inches, inches))
    lines = layout[pairs[sample(len(pairs), _MOST_LINKS, 0)]]
    alpha = float(np.clip(6 / np.sqrt(len(lines) + 1), 0.04, 0.35))
    axes.add_collection(LineCollection(list(lines), color="#565d66", lw=0.4, alpha=alpha, zorder=0))
    # Shuffled, so that no colour is always on top.
    order = np.random.default_rng(0).permutation(len(layout))
    size = np.clip(350 * inches**2 / len(layout), 0.8, 7 * inches)
    axes.scatter(layout[order, 0], layout[order, 1], size, colours[order], lw=0, clip_on=False)
    if clusters is not None:
        _name_groups(axes, layout, clusters)
    return _bitmap_url(axes)


def _canvas(bounds: Matrix, most_inches: tuple[float, float], footer: float = 0) -> Axes:
    middle, extent = (bounds[:2] + bounds[2:]) / 2, (bounds[2:] - bounds[:2]) * 1.04
    scale = min(most_inches / extent)
    width, height = most_inches[0], max(extent[1] * scale, 1)
    figure = Figure(figsize=(width, height + footer), dpi=_DPI)
    axes = figure.add_axes((0, footer / (height + footer), 1, height / (height + footer)))
    (west, south), (east, north) = middle + np.outer([-0.5, 0.5], [width, height]) / scale
    axes.set(xlim=(west, east), ylim=(south, north), autoscale_on=False)
    axes.set_axis_off()
    return axes


def _fill(axes: Axes, shapes: np.ndarray, colour: str, edge: str) -> None:
    """As one path, so that no seams show between cells."""
    parts = shapely.orient_polygons(single_parts(shapes)[0])
    points, ring = shapely.get_coordinates(shapely.get_rings(parts), return_index=True)
    codes = np.where(np.diff(ring, prepend=-1), Path.MOVETO, Path.LINETO)
    axes.add_artist(PathPatch(Path(points, codes), fc=colour, ec=edge, linewidth=0.4))


def _name_groups(axes: Axes, places: Matrix, groups: np.ndarray) -> None:
    """Each where it is thickest, for readers who cannot tell the colours apart."""
    some = sample(len(places), 5_000, 0)
    places, groups = places[some], groups[some]
    nearest = KDTree(places).query(places, range(1, min(len(places), 12) + 1))[1]
    purity = (groups[nearest] == groups[:, None]).mean(axis=1)
    box = {"boxstyle": "round,pad=0.25", "fc": "white", "ec": _INK, "lw": 0.6, "alpha": 0.9}
    for group in np.unique(groups):
        own = np.flatnonzero(groups == group)
        out = np.hypot(*(places[own] - np.median(places[own], axis=0)).T)
        x, y = places[own[np.lexsort((out, -purity[own]))[0]]]
        axes.text(x, y, str(group), ha="center", va="center", size=8, bbox=box)


def _add_scale_bar(axes: Axes) -> None:
    width = float(np.ptp(axes.get_xlim()))
    power = 10 ** np.floor(np.log10(width / 5))
    length = max(it * power for it in (1, 2, 5) if it * power <= width / 5 * 1.001)
    start, end = 0.5 + np.array([-0.5, 0.5]) * length / width
    figure = axes.figure
    y = axes.get_position().y0 / 2
    axes.plot([start, end], [y, y], _INK, lw=2.5, transform=figure.transFigure, clip_on=False)
    label = f"{length / 1000:,g} km" if length >= 1000 else f"{length:g} m"
    figure.text(end + 0.01, y, label, va="center", size=9, color=_INK)


def _bitmap_url(axes: Axes) -> str:
    figure, drawn, packed = axes.get_figure(root=True), io.BytesIO(), io.BytesIO()
    assert figure is not None
    figure.savefig(drawn, format="png", pil_kwargs={"compress_level": 0})
    Image.open(drawn).convert("RGB").save(packed, "WEBP", quality=88, method=2)
    return data_url(packed.getvalue(), "image/webp")
