"""Putting a group, or a row's symbols, on the sheet by the gentlest means that finds room."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.faults import is_too_small
from scalewright.generalisation.aggregation import FEWEST_BUILT_UP, edges_of
from scalewright.generalisation.displacement import fits, settle, step_off_roads
from scalewright.generalisation.enlargement import symbol_for
from scalewright.generalisation.ink import spend
from scalewright.generalisation.shaping import carved, drafted, needs_symbol
from scalewright.generalisation.workspace import Workspace
from scalewright.geometry.boxes import Box, box_around, outline_of
from scalewright.geometry.outlines import area, nearest_point, perimeter
from scalewright.geometry.vectors import Indices, Outline, Record, norm
from scalewright.sheet import box_of, keep, road_between, shape_count, sketch

# Sizes in minimum squares. A merged group above the first is carved, never moved; nothing below
# the second is worth carving.
_BLOCK = 7.0
_WORTH_CARVING = 2.5
# How far neighbours may push a shape, in gaps, and a stand-in may grow, in shortest sides.
_LEASH = 0.9
GROWTH = 0.8


@kernel
def draw_group(work: Workspace, group: Record) -> bool:
    """Move the group into place; failing that carve it, or draw it smaller. Whether any worked."""
    limits, settings = work.sheet.limits, work.settings
    members, before = work.members[group["first"] : group["last"]], shape_count(work.sheet)
    piece, squares = group["leader"], group["area"] / limits.side**2
    is_symbol = needs_symbol(work, group)
    is_block = len(members) > 1 and (group["is_built_up"] or (squares > _BLOCK and not is_symbol))
    if not (is_block and _carve(work, group)):
        outline = drafted(work, group)
        # A large building that had to move far would be better cut back.
        furthest = np.inf if squares < 2 * _WORTH_CARVING else 1.5 * limits.gap
        if len(outline) and _place(work, outline, box_around(outline), piece, furthest, True):
            _describe(work, group, outline)
        elif not settings.displacement and len(outline):
            return False
        elif is_block or squares < _WORTH_CARVING or not _carve(work, group):
            is_boxy = is_symbol or (settings.simplification and squares < 2 * _BLOCK)
            symbol = symbol_for(box_of(group), group["area"], limits.side)
            if not (is_boxy and _place_smaller(work, symbol, piece, len(outline) == 4)):
                return False
    drawn = 0.0
    for number in range(before, shape_count(work.sheet)):
        drawn += work.sheet.shapes[number]["area"]
    spend(work.sources, members, group["centre"], drawn if is_symbol else 0.0, limits.side)
    return True


@kernel
def force_group(work: Workspace, group: Record) -> None:
    """Draw the group although it does not fit: off the roads if it can be, else where it is."""
    sheet, piece = work.sheet, work.sources.pieces[group["leader"]]
    members = work.members[group["first"] : group["last"]]
    outline = edges_of(work.sources, members) if piece["is_pinned"] else drafted(work, group)
    outlines = (
        [outline]
        if len(outline)
        else [edges_of(work.sources, members[k : k + 1]) for k in range(len(members))]
    )
    for outline in outlines:
        box = box_around(outline)
        number = sketch(sheet, outline, box, group["leader"], piece["anchor"])
        if not (
            piece["is_pinned"] or step_off_roads(sheet, sheet.shapes[number], sheet.limits.reach)
        ):
            sketch(sheet, outline, box, group["leader"], piece["anchor"])
        keep(sheet, number, 0.0)
        _describe(work, group, outline)
    spend(work.sources, members, group["centre"], 0.0, sheet.limits.side)


@kernel
def draw_row(work: Workspace, number: int, row: Indices, symbols: list[tuple[Box, int]]) -> None:
    sheet = work.sheet
    for box, nearest in symbols:
        if _place_smaller(work, box, work.groups[nearest]["leader"], False):
            shape = sheet.shapes[shape_count(sheet) - 1]
            shape["row"], shape["is_stand_in"] = number, True
            # Neighbours would spoil the spacing.
            shape["leash"] *= 0.3
            group = work.groups[nearest]
            members = work.members[group["first"] : group["last"]]
            spend(work.sources, members, box.centre, shape["area"], sheet.limits.side)
    for group in row:
        work.groups[group]["row"] = number


@kernel
def draw_anywhere(work: Workspace, piece: int) -> bool:
    """The smallest symbol for a piece, at the nearest place within reach that has room."""
    sheet, source = work.sheet, work.sources.pieces[piece]
    side, anchor = sheet.limits.side, source["anchor"]
    axis = box_around(work.sources.edges[source["first"] : source["last"]]).axis
    for ring in range(4 if work.settings.displacement else 1):
        for direction in (
            1 + 0j,
            1j,
            -1 + 0j,
            -1j,
            0.7 + 0.7j,
            -0.7 + 0.7j,
            -0.7 - 0.7j,
            0.7 - 0.7j,
        ):
            box = Box(
                anchor + axis * direction * (ring * 0.4 * sheet.limits.reach), axis, side, side
            )
            if not road_between(sheet, anchor, box.centre) and _place(
                work, outline_of(box), box, piece, np.inf, False
            ):
                sheet.shapes[shape_count(sheet) - 1]["is_reshaped"] = (
                    source["last"] - source["first"] > 4
                )
                source["ink"] = 0.0
                return True
            if ring == 0:
                break
    return False


@kernel
def _place(
    work: Workspace, outline: Outline, box: Box, piece: int, furthest: float, may_nudge: bool
) -> bool:
    sheet, source = work.sheet, work.sources.pieces[piece]
    number = sketch(sheet, outline, box, piece, source["anchor"])
    shape = sheet.shapes[number]
    if work.settings.displacement:
        shape["leash"] = _LEASH * sheet.limits.gap * (1 + 0.8 * source["displacement"])
    if not (step_off_roads(sheet, shape, furthest) and settle(sheet, number, may_nudge)):
        return False
    roaming = norm(shape["centre"] - shape["home"]) + shape["leash"]
    keep(sheet, number, roaming + (GROWTH * sheet.limits.side if shape["is_box"] else 0.0))
    return True


@kernel
def _place_smaller(work: Workspace, box: Box, piece: int, has_been_tried: bool) -> bool:
    """Place the box, or the largest of some smaller ones that there is room for."""
    limits, source = work.sheet.limits, work.sources.pieces[piece]
    least_length, least_width = max(limits.side, box.length / 2), max(limits.side, box.width / 2)
    tried = 1 if has_been_tried else 0
    for less in (0j, 0.5j, 0.5 + 0j, 1j, 1 + 0j, 1 + 1j, 2 + 0j, 2 + 2j)[:8]:
        length = max(least_length, box.length - less.real * limits.gap)
        width = max(least_width, box.width - less.imag * limits.gap)
        # Each size has a bit of its own, since several of the cuts may give the same one.
        steps = (
            np.ceil(2 * (box.length - length) / limits.gap - 1e-6),
            np.ceil(2 * (box.width - width) / limits.gap - 1e-6),
        )
        bit = 1 << int(5 * steps[0] + steps[1])
        smaller = Box(box.centre, box.axis, length, width)
        if not tried & bit and _place(work, outline_of(smaller), smaller, piece, np.inf, True):
            is_reshaped = source["last"] - source["first"] > 4 or bit > 1
            work.sheet.shapes[shape_count(work.sheet) - 1]["is_reshaped"] = is_reshaped
            return True
        tried |= bit
    return False


@kernel
def _carve(work: Workspace, group: Record) -> bool:
    sheet, before = work.sheet, shape_count(work.sheet)
    members = work.members[group["first"] : group["last"]]
    for polygon in carved(work, group):
        piece = _member_beside(work, members, polygon)
        if piece < 0:
            continue
        box = box_around(polygon)
        if work.settings.enlargement and is_too_small(polygon, sheet.limits):
            if work.settings.displacement:
                _place_smaller(
                    work, symbol_for(box, area(polygon), sheet.limits.side), piece, False
                )
            continue
        number = sketch(sheet, polygon, box, piece, work.sources.pieces[piece]["anchor"])
        if not work.settings.displacement or fits(sheet, number, True):
            shape = sheet.shapes[number]
            is_massive = 2 * shape["area"] > 2.2 * sheet.limits.side * perimeter(polygon)
            is_many = len(members) >= FEWEST_BUILT_UP and shape[
                "area"
            ] > FEWEST_BUILT_UP * 4 * group["area"] / len(members)
            shape["is_built_up"] = group["is_built_up"] or (
                is_massive and is_many and group["area"] / len(members) < 2 * sheet.limits.side**2
            )
            shape["is_reshaped"] = True
            keep(sheet, number, 0.0)
    return shape_count(sheet) > before


@leaf
def _member_beside(work: Workspace, members: Indices, polygon: Outline) -> int:
    """The first member in or near the polygon with no road between them, or -1."""
    best, least = -1, np.inf
    for member in members:
        piece = work.sources.pieces[member]
        foot = nearest_point(polygon, piece["anchor"])
        distance = norm(foot - piece["anchor"])
        if distance == 0:
            return member
        source = work.sources.edges[piece["first"] : piece["last"]]
        if (
            distance < least
            and norm(nearest_point(source, foot) - foot) <= work.sheet.limits.reach
            and not road_between(work.sheet, piece["anchor"], foot)
        ):
            best, least = member, distance
    return best


@leaf
def _describe(work: Workspace, group: Record, outline: Outline) -> None:
    """Note on the latest shape how its outline differs from its source's."""
    shape, piece = (
        work.sheet.shapes[shape_count(work.sheet) - 1],
        work.sources.pieces[group["leader"]],
    )
    source = work.sources.edges[piece["first"] : piece["last"]]
    is_same = len(outline) == len(source) and abs(area(outline) - piece["area"]) < 1e-9
    shape["is_untouched"] = is_same and outline[0, 0] == source[0, 0]
    shape["is_reshaped"] = len(outline) != len(source) or group["last"] - group["first"] > 1
