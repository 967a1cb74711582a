"""From a building's predicted raster to its straight-walled polygon."""

from collections.abc import Sequence

import numpy as np
import shapely

from scalewright.compiling import kernel
from scalewright.geometry.flat import coordinates
from scalewright.geometry.outlines import area, contains
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Outline
from scalewright.resunet.contours import contours_of
from scalewright.resunet.rasters import Raster, distances
from scalewright.resunet.views import View
from scalewright.resunet.walls import Prices, known_lines, ring_along

PRICES = Prices()
# In pixels: how far each of two merging buildings reaches past the middle of their gap.
_OVERLAP = 0.5
# A contour of fewer points is a speck.
_FEWEST_POINTS = 8
# An outline that keeps less of its building's area is no drawing of it.
_LEAST_KEPT = 0.5
# One that is everywhere within so many pixels of the source is the source.
_SAME = 0.05


def polygons_of(views: Sequence[View], probabilities: Sequence[Raster]) -> Geometries:
    """Each building's own share of its prediction, in the CRS; None if that is no new shape."""
    polygons = np.full(len(views), None, object)
    for k, (view, field) in enumerate(zip(views, probabilities, strict=True)):
        rings = _traced(own_share(view, field), view.own, view.others, view.reach, PRICES)
        outline = np.concatenate(rings)
        if area(outline) >= _LEAST_KEPT * area(view.own) and not _is_same(outline, view.own):
            shell, *holes = (coordinates(view.grid.to_crs(it[:, 0])) for it in rings)
            polygons[k] = _mended(shapely.Polygon(shell, holes))
    return polygons


def own_share(view: View, probabilities: Raster) -> Raster:
    """The prediction without the neighbours, nor their halves of the gaps, which they draw."""
    if not len(view.others):
        return probabilities
    own, others = view.inputs
    nearer = (distances(view.others, others, view.reach + 1.0) - view.own_distances) / 2
    share = np.minimum(nearer + (0.5 + _OVERLAP), 1 - others)
    return np.minimum(probabilities, np.maximum(share, own))


def _mended(polygon: shapely.Polygon) -> shapely.Polygon | None:
    if polygon.is_valid:
        return polygon
    try:
        valid = shapely.make_valid(polygon, method="structure", keep_collapsed=False)
    except shapely.errors.GEOSException:  # walls that run back along each other
        return None
    largest = max(shapely.get_parts(valid), key=shapely.area, default=None)
    return largest if largest and largest.area > 0.9 * valid.area else None


@kernel
def _traced(
    field: Raster, own: Outline, others: Outline, reach: int, prices: Prices
) -> list[Outline]:
    """The rings of the largest shape in the field: its shell, and then its holes."""
    known = known_lines(own, others, reach, prices)
    shell, holes = own[:0].copy(), [own.copy()][:0]
    for points, sides in contours_of(field):
        if len(points) >= _FEWEST_POINTS:
            ring = ring_along(points, sides, known, own, prices)
            if area(ring) > area(shell):
                shell = ring
            elif area(ring) < 0:
                holes.append(ring)
    return [shell] + [it for it in holes if contains(shell, it[0, 0])]


@kernel
def _is_same(outline: Outline, source: Outline) -> bool:
    if len(outline) != len(source):
        return False
    return max([np.abs(source[:, 0] - corner).min() for corner in outline[:, 0]]) <= _SAME
