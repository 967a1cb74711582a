"""Making any shape legible: wings widened, slits filled, walls straightened, obstacles cleared."""

import numpy as np

from scalewright.compiling import kernel
from scalewright.faults import Fault, outline_faults
from scalewright.generalisation.obstacles import (
    Obstacles,
    cutters_for,
    holds_obstacle,
    is_all_clear,
    is_clear,
)
from scalewright.generalisation.walls import straightened
from scalewright.geometry.boxes import Box, outline_of
from scalewright.geometry.index import edge_index, query
from scalewright.geometry.morphology import closed, opened
from scalewright.geometry.outlines import (
    appended,
    area,
    joined,
    new_outline,
    perimeter,
    polygons_of,
    put_edges,
    ring_end,
    thinned,
)
from scalewright.geometry.overlay import overlay
from scalewright.geometry.vectors import Outline, around, cross, dot, norm, unit
from scalewright.rules import FLAT, Limits

_ATTEMPTS = 15
# Cuts stay this far back from obstacles, which leaves room to drop vertices that cannot be seen.
CUT_MARGIN = 1.3 * FLAT
_DIAGONAL = (1 + 1j) / 2**0.5


@kernel
def repaired(
    outline: Outline, obstacles: Obstacles, limits: Limits, is_smooth: bool
) -> tuple[Outline, bool]:
    """The shape made legible and clear of the obstacles, and whether that succeeded.

    Each attempt straightens the walls, then patches what is still wrong, a little more harshly
    than the last. Smoothing, which touches the whole shape, is kept for when patches keep failing.
    The shape may fall into parts, or vanish.
    """
    for attempt in range(_ATTEMPTS):
        outline = tidied(_without_specks(outline, obstacles, limits), obstacles, limits)
        faults = outline_faults(outline, limits)
        if not faults and is_all_clear(outline, obstacles):
            return outline, True
        if attempt == _ATTEMPTS - 1:
            break
        fills, cuts = _patches(faults, obstacles, limits, attempt)
        cutters = cutters_for(outline, obstacles, CUT_MARGIN * (1 + attempt / 2), 2 * limits.wall)
        outline, cutters = joined(outline, fills), joined(cutters, cuts)
        if attempt % 4 == 3 or not is_smooth:
            harshness, is_smooth = 1.01 + 0.05 * attempt, True
            outline = smoothed(outline, cutters, obstacles, limits, limits.gap, harshness)
        else:
            outline = overlay(outline, cutters)
    return outline, False


@kernel
def tidied(outline: Outline, obstacles: Obstacles, limits: Limits) -> Outline:
    """The shape with its walls straightened, and no vertex that cannot be seen."""
    # Thinning would tilt the walls beside a tiny step, so at first it is very slight.
    for tolerance in (FLAT / 8, FLAT, 0.7 * FLAT):
        thin = thinned(outline, tolerance)
        if tolerance < FLAT / 2 or len(thin) < len(outline):
            outline = straightened(thin, obstacles, limits, np.inf)
        else:
            break
    return outline


@kernel
def smoothed(
    curves: Outline,
    cutters: Outline,
    obstacles: Obstacles,
    limits: Limits,
    closing: float,
    harshness: float,
) -> Outline:
    """The union of the curves less the cutters, with gaps closed and thin parts widened or gone."""
    outline = closed(curves, closing * harshness, cutters)
    wings = _widened_wings(outline, obstacles, limits, limits.neck * harshness)
    if len(wings):
        outline = overlay(joined(outline, wings), cutters)
    return opened(outline, limits.neck * harshness, cutters)


@kernel
def _without_specks(outline: Outline, obstacles: Obstacles, limits: Limits) -> Outline:
    """Without the courtyards too small to show, and the parts too small to be a building."""
    if not len(outline) or ring_end(outline, 0) == len(outline):
        return outline
    result, used = new_outline(len(outline)), 0
    for polygon in polygons_of(outline):
        start, is_speck = 0, area(polygon) < 0.6 * limits.side**2
        while start < len(polygon) and not is_speck:
            ring = polygon[start : ring_end(polygon, start)]
            start += len(ring)
            # Four times area over perimeter is the width of a square, or of a circle.
            is_wide = -4 * area(ring) >= 0.9 * limits.courtyard * perimeter(ring)
            if area(ring) > 0 or is_wide or holds_obstacle(ring, obstacles):
                used = put_edges(result, used, ring)
    return result[:used]


@kernel
def _widened_wings(outline: Outline, obstacles: Obstacles, limits: Limits, thin: float) -> Outline:
    """A box of legible width behind each long wall that has too little building behind it."""
    boxes, used, width = new_outline(0), 0, 1.02 * max(limits.wall, thin)
    index, found = edge_index(outline, 4 * thin)
    for i in range(len(outline)):
        tail, length = outline[i, 0], norm(outline[i, 1] - outline[i, 0])
        if length < 1.6 * limits.wall:
            continue
        along, window = unit(outline[i, 1] - tail), around(tail, outline[i, 1], thin)
        for j in found[: query(index, window, found)]:
            a, b = outline[j, 0], outline[j, 1]
            if norm(b - a) > length or dot(along, unit(b - a)) > -0.85:
                continue
            start, end = max(0.0, dot(b - tail, along)), min(length, dot(a - tail, along))
            near, far = cross(along, a - tail), cross(along, b - tail)
            if end - start > FLAT and min(near, far) < thin and near + far > thin / 2:
                middle = tail + along * ((start + end) / 2)
                # The long wall stays where it is, unless the wing can grow only through it.
                back = middle + along * 1j * width
                depth = width if is_clear(back, back, obstacles) else min(near, far)
                box = Box(middle + along * 1j * (depth - width / 2), along, end - start, width)
                boxes, used = appended(boxes, used, outline_of(box))
    return boxes[:used]


@kernel
def _patches(
    faults: list[Fault], obstacles: Obstacles, limits: Limits, attempt: int
) -> tuple[Outline, Outline]:
    """Squares to add over the faults where there is room, and to cut out where there is none.

    Successive attempts differ in size, angle and sign, so that no fault can come back for ever.
    """
    fills, cuts = new_outline(4 * len(faults)), new_outline(4 * len(faults))
    filled = cut = 0
    side = (1.05 + 0.1 * attempt) * max(limits.wall, limits.neck, limits.gap)
    for _, here, there, wall in faults:
        middle, across = (here + there) * 0.5, abs(cross(wall, there - here))
        is_corner_to_corner = across <= 0.9 * norm(there - here)
        along = wall * _DIAGONAL if is_corner_to_corner and attempt % 2 == 0 else wall
        for shift in (0.0, (side - across) / 2, (across - side) / 2):
            patch = outline_of(Box(middle + along * 1j * shift, along, side, side))
            if attempt % 3 != 2 and is_all_clear(patch, obstacles):
                filled = put_edges(fills, filled, patch)
                break
        else:
            cut = put_edges(cuts, cut, outline_of(Box(middle, along, side, side)))
    return fills[:filled], cuts[:cut]
