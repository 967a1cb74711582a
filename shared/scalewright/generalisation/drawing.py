"""Putting a group, or a row's symbols, on the sheet by the gentlest means that finds room."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.faults import is_too_small
from scalewright.generalisation.aggregation import is_built_up
from scalewright.generalisation.displacement import fits, step_off_roads
from scalewright.generalisation.enlargement import symbol_for
from scalewright.generalisation.ink import spend
from scalewright.generalisation.placing import keep_for, place, place_box, place_circle, sketch_for
from scalewright.generalisation.shaping import carved, drafted, needs_symbol
from scalewright.generalisation.workspace import Workspace, members_of, source_of
from scalewright.geometry.boxes import Box, box_around, outline_of
from scalewright.geometry.outlines import area, interior_point, nearest_point
from scalewright.geometry.vectors import Indices, Outline, Record, ascending, norm
from scalewright.rules import Limits
from scalewright.sheet import box_of, is_inked, road_between, shape_count

# Sizes in minimum squares. Nothing below the first is worth carving. Above the second, carving is
# better than a long move. A group of many above the third is carved, and never moved. Nothing above
# the last may give up its shape for a rectangle's.
_WORTH_CARVING = 2.5
_LARGE = 5.0
_BLOCK = 7.0
_LARGEST_BOX = 14.0
# A long move and a short one, in gaps.
_FAR = 1.8
_NEAR = 0.5
# So few joined buildings are moved like one, which keeps their form.
_FARMSTEAD = 3
# Neighbours may push a row's symbols only this share of the usual way, to keep their spacing.
_ROW_LEASH = 0.3


@leaf
def draw_group(work: Workspace, group: Record, may_nudge: bool) -> bool:
    """Move the group into place; failing that carve it, or draw it smaller. Whether any worked."""
    sheet, before = work.sheet, shape_count(work.sheet)
    if not _find_room(work, group, may_nudge):
        return False
    ink = sheet.shapes[before]["area"] if needs_symbol(work, group) else 0.0
    spend(work.sources, members_of(work.members, group), group["centre"], ink, sheet.limits.side)
    return True


@kernel
def _find_room(work: Workspace, group: Record, may_nudge: bool) -> bool:
    limits, settings, piece = work.sheet.limits, work.settings, group["leader"]
    squares, is_symbol = group["area"] / limits.side**2, needs_symbol(work, group)
    is_many = group["last"] - group["first"] > _FARMSTEAD
    is_block = group["is_built_up"] or (is_many and squares > _BLOCK and not is_symbol)
    if is_block and settings.simplification and _carve(work, group):
        return True

    may_reshape = settings.simplification and settings.displacement
    leader = work.sources.pieces[piece]
    is_landmark = leader["is_protected"] or (leader["importance"] > 0 and squares < _LARGEST_BOX)
    is_large = may_reshape and squares > _LARGE and not (is_block or is_landmark)
    furthest = _worth_moving(group, limits) if is_large else np.inf
    outline = drafted(work, group)
    if len(outline):
        if place(work, outline, box_around(outline), piece, furthest, may_nudge):
            return True
        if not may_reshape:
            return False
    if (
        group["is_round"]
        and may_reshape
        and place_circle(work, group["centre"], group["area"], piece)
    ):
        return True

    symbol = symbol_for(box_of(group), group["area"], limits)
    has_been_tried = len(outline) == 4 and not is_large
    may_be_box = is_symbol or (settings.simplification and squares < _LARGEST_BOX)
    may_carve = settings.simplification and squares > _WORTH_CARVING and not is_block
    # A small rectangle looks better drawn smaller than with a corner cut off.
    is_boxy = squares < _BLOCK and group["area"] > 0.8 * group["length"] * group["width"]
    if may_carve and not is_boxy and _carve(work, group):
        return True
    if may_be_box and place_box(work, symbol, piece, has_been_tried, may_nudge):
        return True
    return may_carve and is_boxy and _carve(work, group)


@leaf
def _worth_moving(group: Record, limits: Limits) -> float:
    """How far to move a large group rather than cut it back. The larger, the less a cut shows."""
    squares = group["area"] / limits.side**2
    gaps = max(_NEAR, _FAR * min(1.0, _BLOCK / squares) ** 2)
    return min(gaps * limits.gap, group["width"] / 3)


@kernel
def force_group(work: Workspace, group: Record) -> None:
    """Draw the group although it does not fit."""
    members, before = members_of(work.members, group), shape_count(work.sheet)
    if not work.sources.pieces[group["leader"]]["is_pinned"]:
        outline = drafted(work, group)
        if len(outline):
            _force(work, outline, group["leader"])
    if shape_count(work.sheet) == before:
        for member in members:
            force_piece(work, member)
    elif group["is_built_up"]:
        work.sheet.shapes[before]["is_built_up"] = True
    spend(work.sources, members, group["centre"], 0.0, work.sheet.limits.side)


@kernel
def force_piece(work: Workspace, piece: int) -> None:
    """Draw one piece although it does not fit."""
    outline, limits = source_of(work.sources, piece), work.sheet.limits
    may_enlarge = work.settings.enlargement and not work.sources.pieces[piece]["is_pinned"]
    if may_enlarge and is_too_small(outline, limits):
        outline = outline_of(symbol_for(box_around(outline), area(outline), limits))
    _force(work, outline, piece)


@kernel
def _force(work: Workspace, outline: Outline, piece: int) -> None:
    """Keep the outline off the roads if it can be, and else where it is."""
    sheet, box = work.sheet, box_around(outline)
    number = sketch_for(work, outline, box, piece)
    may_move = not work.sources.pieces[piece]["is_pinned"]
    if may_move and not step_off_roads(sheet, sheet.shapes[number], 2 * sheet.limits.reach):
        sketch_for(work, outline, box, piece)
    keep_for(work, number, 0.0)


@kernel
def draw_row(work: Workspace, number: int, row: Indices, symbols: list[tuple[Box, int]]) -> None:
    sheet = work.sheet
    for box, nearest in symbols:
        group = work.groups[nearest]
        if place_box(work, box, group["leader"], False, True):
            shape = sheet.shapes[shape_count(sheet) - 1]
            shape["row"], shape["is_stand_in"], shape["is_reshaped"] = number, True, False
            shape["leash"] *= _ROW_LEASH
            members = members_of(work.members, group)
            spend(work.sources, members, box.centre, shape["area"], sheet.limits.side)
    for member in row:
        work.groups[member]["row"] = number


@kernel
def _carve(work: Workspace, group: Record) -> bool:
    sheet, limits, before = work.sheet, work.sheet.limits, shape_count(work.sheet)
    polygons = carved(work, group)
    is_scrap = [work.settings.enlargement and is_too_small(it, limits) for it in polygons]
    # Scraps come last, since they may be moved and the others may not.
    for k in ascending(np.array(is_scrap, np.float64)):
        polygon = polygons[k]
        piece = _member_beside(work, members_of(work.members, group), polygon)
        if piece < 0:
            continue
        box = box_around(polygon)
        if is_scrap[k]:
            place_box(work, symbol_for(box, area(polygon), limits), piece, False, False)
            continue
        number = sketch_for(work, polygon, box, piece)
        # A block that is still in conflict is listed as one. It never falls apart into houses.
        is_block = area(polygon) > _BLOCK * limits.side**2 or not work.settings.displacement
        if fits(sheet, number) or (is_block and not is_inked(sheet, interior_point(polygon))):
            sheet.shapes[number]["is_built_up"] = is_built_up(group, polygon, limits)
            sheet.shapes[number]["is_reshaped"] = True
            keep_for(work, number, 0.0)
    return shape_count(sheet) > before


@leaf
def _member_beside(work: Workspace, members: Indices, polygon: Outline) -> int:
    """The first member in the polygon, or the nearest with no road between them, or -1."""
    best, least = -1, np.inf
    for member in members:
        piece = work.sources.pieces[member]
        foot = nearest_point(polygon, piece["anchor"])
        distance = norm(foot - piece["anchor"])
        if distance == 0:
            return member
        source = source_of(work.sources, member)
        if (
            distance < least
            and norm(nearest_point(source, foot) - foot) <= work.sheet.limits.reach
            and not road_between(work.sheet, piece["anchor"], foot)
        ):
            best, least = member, distance
    return best
