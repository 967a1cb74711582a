"""Making any shape legible: wings widened, slits filled, walls straightened, obstacles cleared."""

from scalewright.compiling import kernel
from scalewright.faults import NECK, SLIT, Fault, outline_faults
from scalewright.generalisation.obstacles import Obstacles, cutters_for, is_all_clear
from scalewright.generalisation.walls import straightened
from scalewright.geometry.boxes import Box, outline_of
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
from scalewright.geometry.vectors import Outline, around, cross, dot, is_outside, norm, unit
from scalewright.rules import FLAT, Limits

_ATTEMPTS = 12
# Cuts stay this far back from obstacles, which leaves room to drop vertices that cannot be seen.
CUT_MARGIN = 1.3 * FLAT


@kernel
def repaired(outline: Outline, obstacles: Obstacles, limits: Limits) -> tuple[Outline, bool]:
    """The shape made legible and clear of the obstacles, and whether that succeeded.

    Each attempt straightens the walls, then patches what is still wrong, a little more harshly
    than the last. The shape may fall into parts, or vanish.
    """
    for attempt in range(_ATTEMPTS):
        rough = _without_specks(thinned(outline, FLAT), limits)
        outline = straightened(rough, obstacles, limits)
        faults = outline_faults(outline, limits)
        if not faults and is_all_clear(outline, obstacles):
            return outline, True
        if attempt == _ATTEMPTS - 1:
            break
        harshness = 1.01 + 0.12 * attempt
        fills, cuts = _patches(faults, obstacles, limits, harshness, attempt % 3 == 2)
        cutters = cutters_for(outline, obstacles, CUT_MARGIN * (1 + attempt), 2 * limits.wall)
        outline = smoothed(
            joined(outline, fills), joined(cutters, cuts), limits, limits.gap, harshness
        )
    return outline, False


@kernel
def smoothed(
    curves: Outline, cutters: Outline, limits: Limits, closing: float, harshness: float
) -> Outline:
    """The union of the curves less the cutters, with gaps closed and thin parts widened or gone."""
    outline = closed(curves, closing * harshness, cutters)
    wings = _widened_wings(outline, limits, harshness)
    if len(wings):
        outline = overlay(joined(outline, wings), cutters)
    return opened(outline, limits.neck * harshness, cutters)


@kernel
def _without_specks(outline: Outline, limits: Limits) -> Outline:
    """Without the courtyards too small to show, and the parts too small to be a building."""
    if not len(outline) or ring_end(outline, 0) == len(outline):
        return outline
    result, used = new_outline(len(outline)), 0
    for polygon in polygons_of(outline):
        start = 0
        while start < len(polygon) and area(polygon) >= 0.6 * limits.side**2:
            ring = polygon[start : ring_end(polygon, start)]
            start += len(ring)
            # Four times area over perimeter is the width of a square, or of a circle.
            if area(ring) > 0 or -4 * area(ring) >= 0.9 * limits.courtyard * perimeter(ring):
                used = put_edges(result, used, ring)
    return result[:used]


@kernel
def _widened_wings(outline: Outline, limits: Limits, harshness: float) -> Outline:
    """A box of legible width behind each long wall that has too little building behind it."""
    boxes, used = new_outline(0), 0
    thin = limits.neck * harshness
    width = 1.02 * max(limits.wall, thin)
    for i in range(len(outline)):
        tail, length = outline[i, 0], norm(outline[i, 1] - outline[i, 0])
        if length < 1.6 * limits.wall:
            continue
        along, window = unit(outline[i, 1] - tail), around(tail, outline[i, 1], thin)
        for j in range(len(outline)):
            a, b = outline[j, 0], outline[j, 1]
            if is_outside(a, b, window) or norm(b - a) > length or dot(along, unit(b - a)) > -0.85:
                continue
            start, end = max(0.0, dot(b - tail, along)), min(length, dot(a - tail, along))
            near, far = cross(along, a - tail), cross(along, b - tail)
            if end - start > FLAT and min(near, far) < thin and near + far > thin / 2:
                centre = tail + along * complex((start + end) / 2, width / 2)
                boxes, used = appended(
                    boxes, used, outline_of(Box(centre, along, end - start, width))
                )
    return boxes[:used]


@kernel
def _patches(
    faults: list[Fault], obstacles: Obstacles, limits: Limits, harshness: float, must_cut: bool
) -> tuple[Outline, Outline]:
    """Squares to add over the faults where there is room, and to cut out where there is none."""
    fills, cuts = new_outline(4 * len(faults)), new_outline(4 * len(faults))
    filled = cut = 0
    side = 1.05 * max(limits.wall, limits.neck * harshness, limits.gap * harshness)
    for kind, here, there, along in faults:
        if kind != NECK and kind != SLIT and harshness < 1.1:
            continue
        middle = (here + there) * 0.5
        play = (side - abs(cross(along, there - here))) / 2
        for shift in (0.0, play, -play):
            patch = outline_of(Box(middle + along * 1j * shift, along, side, side))
            if not must_cut and is_all_clear(patch, obstacles):
                filled = put_edges(fills, filled, patch)
                break
        else:
            cut = put_edges(cuts, cut, outline_of(Box(middle, along, side, side)))
    return fills[:filled], cuts[:cut]
