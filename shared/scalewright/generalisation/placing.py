"""Trying an outline on the sheet, and keeping it if displacement finds it room."""

import math

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.generalisation.displacement import settle, step_off_roads
from scalewright.generalisation.enlargement import circle
from scalewright.generalisation.workspace import Workspace, source_of
from scalewright.geometry.boxes import Box, box_around, outline_of
from scalewright.geometry.outlines import approach_segment, area
from scalewright.geometry.vectors import Outline, norm
from scalewright.sheet import keep, nearest_road, road_between, sketch

# How far neighbours may push a shape, in gaps.
_LEASH = 0.9
# Half gaps to take off a box's length and width, in the order in which they are tried.
_CUTS = ((0, 0), (0, 1), (1, 0), (0, 2), (2, 0), (2, 2), (4, 0), (4, 4))
# Where to look for room around a building, along and across its axis, in reaches.
_SEARCH = np.append(
    0j, np.outer([0.35, 0.7, 1.05, 1.4], np.exp(0.25j * np.pi * np.array([0, 2, 4, 6, 1, 3, 5, 7])))
)


@leaf
def place(
    work: Workspace, outline: Outline, box: Box, piece: int, furthest: float, may_nudge: bool
) -> bool:
    """Draw the outline for a piece, if a road need push it no further than allowed."""
    sheet = work.sheet
    number = sketch_for(work, outline, box, piece)
    shape = sheet.shapes[number]
    if work.settings.displacement:
        willingness = 1 + 0.8 * work.sources.pieces[piece]["displacement"]
        shape["leash"] = _LEASH * sheet.limits.gap * willingness
    furthest = min(furthest, sheet.limits.reach + 1.5 * sheet.limits.side)
    if not (step_off_roads(sheet, shape, furthest) and settle(sheet, number, may_nudge)):
        return False
    roaming = norm(shape["centre"] - shape["home"]) + shape["leash"]
    keep_for(work, number, roaming)
    return True


@kernel
def place_box(work: Workspace, box: Box, piece: int, has_been_tried: bool, may_nudge: bool) -> bool:
    """Draw the box, or else the largest of some smaller ones that there is room for."""
    side, step = work.sheet.limits.side, work.sheet.limits.gap / 2
    spare_length = min(max(0.0, box.length - side), box.length / 2)
    spare_width = min(max(0.0, box.width - side), box.width / 2)
    tried = [0j for _ in range(int(has_been_tried))]
    for length_cut, width_cut in _CUTS:
        cut = complex(min(spare_length, length_cut * step), min(spare_width, width_cut * step))
        smaller = Box(box.centre, box.axis, box.length - cut.real, box.width - cut.imag)
        is_legible = smaller.length * smaller.width >= work.sheet.limits.area
        if (
            is_legible
            and cut not in tried
            and place(work, outline_of(smaller), smaller, piece, np.inf, may_nudge)
        ):
            return True
        tried.append(cut)
    # A long box is often in the way at one end only.
    if box.length * side < 4 * work.sheet.limits.area:
        return False
    for share in (0.15, -0.15, 0.35, -0.35):
        centre = box.centre + box.axis * (share * box.length / 2)
        shorter = Box(centre, box.axis, box.length * (1 - abs(share)), box.width)
        if place(work, outline_of(shorter), shorter, piece, np.inf, may_nudge):
            return True
    return False


@kernel
def place_circle(work: Workspace, centre: complex, size: float, piece: int) -> bool:
    """Draw a round building smaller than its area, so that it stays round."""
    limits = work.sheet.limits
    for share in (0.8, 0.6, 0.4):
        outline = circle(centre, max(share * size, 1.001 * limits.area))
        if place(work, outline, box_around(outline), piece, 2 * limits.gap, False):
            return True
    return False


@kernel
def place_anywhere(work: Workspace, piece: int) -> bool:
    """Draw the smallest symbol for a piece, at the nearest place within reach that has room."""
    limits, anchor = work.sheet.limits, work.sources.pieces[piece]["anchor"]
    axis = box_around(source_of(work.sources, piece)).axis
    side = max(limits.side, 1.0001 * math.sqrt(limits.area))
    street = nearest_road(work.sheet, anchor, limits.reach)[1]
    # Where it will not fit as it is turned, it may yet fit square to the street.
    offsets = _SEARCH[: len(_SEARCH) if work.settings.displacement else 1]
    for along in [axis, street] if street else [axis]:
        for offset in offsets:
            box = Box(anchor + along * offset * limits.reach, along, side, side)
            is_on_road = nearest_road(work.sheet, box.centre, 0.0)[0] < 0
            if is_on_road or road_between(work.sheet, anchor, box.centre):
                continue
            if place(work, outline_of(box), box, piece, np.inf, False):
                return True
    return False


@leaf
def sketch_for(work: Workspace, outline: Outline, box: Box, piece: int) -> int:
    """Sketch an outline for a piece, noting how it differs from the piece's own."""
    source, record = source_of(work.sources, piece), work.sources.pieces[piece]
    number = sketch(work.sheet, outline, box, piece, record["anchor"])
    shape = work.sheet.shapes[number]
    shape["tether"] += approach_segment(source, record["anchor"], record["anchor"], box.width)[0]
    is_alike = len(outline) == len(source) and abs(area(outline) - record["area"]) < 1e-9
    shape["is_untouched"] = is_alike and outline[0, 0] == source[0, 0]
    shape["is_reshaped"] = len(outline) != len(source) or shape["area"] < 0.98 * record["area"]
    return number


@leaf
def keep_for(work: Workspace, number: int, roaming: float) -> None:
    """Keep a sketch as the shape of the piece that it was made for."""
    keep(work.sheet, number, roaming)
    work.sources.pieces[work.sheet.shapes[number]["piece"]]["shape"] = number
