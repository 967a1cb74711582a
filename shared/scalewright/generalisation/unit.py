"""Drawing one unit of work: buildings of one street block that are near enough to interact.

Groups are drawn in order of rank, each among those before it, so that the sheet is legible after
every step. A small one is drawn only if its neighbourhood has the ink for it, or would otherwise
be empty. Last, whatever is still too far from any shape gets a symbol of its own.
"""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.generalisation.accounting import Link, link_pieces, nearest_shape, stand_in_for
from scalewright.generalisation.drawing import draw_anywhere, draw_group, draw_row, force_group
from scalewright.generalisation.enlargement import symbol_for
from scalewright.generalisation.growth import grow_stand_ins
from scalewright.generalisation.ink import ink_near
from scalewright.generalisation.rows import find_rows
from scalewright.generalisation.typification import typified
from scalewright.generalisation.workspace import Workspace
from scalewright.geometry.vectors import Floats, Indices, Record, ascending
from scalewright.sheet import box_of

# The share of a symbol's area that a house, or an outbuilding, must find in ink.
_HOUSE_INK = 0.6
_OUTBUILDING_INK = 0.85
# A row ranks as a building so many times the size of its houses.
_ROW_RANK = 2.5


@kernel
def draw_unit(work: Workspace) -> list[Link]:
    settings, groups = work.settings, work.groups
    rows = find_rows(work) if settings.typification else [work.members for _ in range(0)]
    for turn in _order(work, rows):
        if turn >= len(groups):
            row = rows[turn - len(groups)]
            symbols = typified(work, row)
            if symbols:
                draw_row(work, turn, row, symbols)
        elif groups[turn]["row"] < 0:
            _consider(work, groups[turn])
    for number in range(len(work.sources.pieces)):
        _represent(work, number)
    links = link_pieces(work)
    if settings.typification:
        grow_stand_ins(work)
    return links


@kernel
def _order(work: Workspace, rows: list[Indices]) -> Indices:
    """The groups, and after them in number the rows, in the order in which they are drawn."""
    groups, pieces = work.groups, work.sources.pieces
    sizes: Floats = np.zeros(len(groups) + len(rows))
    ranks: Floats = np.zeros(len(sizes))
    for number in range(len(groups)):
        piece = pieces[groups[number]["leader"]]
        keenness = piece["enlargement"] - piece["elimination"] - piece["displacement"]
        sizes[number] = groups[number]["area"] * 1.5**keenness
        ranks[number] = (
            np.inf
            if piece["is_pinned"]
            else 1e300
            if piece["is_protected"]
            else piece["importance"]
        )
    for number, row in enumerate(rows):
        mean = largest = 0.0
        for group in row:
            mean, largest = mean + sizes[group] / len(row), max(largest, sizes[group])
        # Of two like rows, the longer matters more.
        sizes[len(groups) + number] = max(_ROW_RANK * mean * len(row) ** 0.15, 1.01 * largest)
    by_size = ascending(-sizes)
    return by_size[ascending(-ranks[by_size])]


@kernel
def _consider(work: Workspace, group: Record) -> None:
    """Draw the group, leave it to its neighbours, or force it in, as the operators allow."""
    settings, piece = work.settings, work.sources.pieces[group["leader"]]
    may_omit = (settings.elimination or settings.typification) and not piece["is_protected"]
    if piece["is_pinned"]:
        force_group(work, group)
    elif not (may_omit and _is_dispensable(work, group)) and not draw_group(work, group):
        is_small = group["area"] < work.sheet.limits.side**2
        if not (may_omit and (settings.displacement or is_small)):
            force_group(work, group)


@leaf
def _is_dispensable(work: Workspace, group: Record) -> bool:
    limits, piece = work.sheet.limits, work.sources.pieces[group["leader"]]
    if piece["importance"] > 0 or piece["elimination"] < 0 or piece["enlargement"] > 0:
        return False
    is_outbuilding = group["area"] < work.settings.outbuilding
    if piece["elimination"] <= 0:
        if not work.settings.enlargement:
            return group["area"] < limits.side**2
        symbol = symbol_for(box_of(group), group["area"], limits.side)
        share = _OUTBUILDING_INK if is_outbuilding else _HOUSE_INK
        wanted = (share - 0.4 * piece["enlargement"]) * symbol.length * symbol.width
        if (
            group["area"] >= wanted
            or ink_near(work.sources, group["centre"], limits.side)[0] >= wanted
        ):
            return False
    return is_outbuilding or nearest_shape(work, piece, limits.reach, False, -1)[0] >= 0


@kernel
def _represent(work: Workspace, number: int) -> None:
    """Draw a piece after all if nothing is near it, or if it may not be eliminated."""
    settings, limits, piece = work.settings, work.sheet.limits, work.sources.pieces[number]
    group = work.groups[piece["group"]]
    if nearest_shape(work, piece, limits.reach, not settings.elimination, -1)[0] >= 0:
        return
    if settings.elimination:
        is_minor = piece["area"] < settings.outbuilding and piece["importance"] <= 0
        is_minor = is_minor or (not settings.enlargement and piece["area"] < limits.side**2)
        if is_minor and nearest_shape(work, piece, settings.isolation, False, -1)[0] >= 0:
            return
    elif stand_in_for(work, piece) >= 0:
        return
    if group["last"] - group["first"] == 1 and draw_group(work, group):
        return
    if not (settings.enlargement and draw_anywhere(work, number)) and not settings.elimination:
        force_group(work, group)
