"""Drawing one unit of work: buildings of one street block that are near enough to interact.

Groups are drawn in order of rank, each among those before it, so that the sheet is legible after
every step. A small one is drawn only if its neighbourhood has the ink for it, or would otherwise
be empty. Last, whatever is still too far from any shape gets a symbol of its own.
"""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.generalisation.accounting import Link, link_pieces
from scalewright.generalisation.drawing import draw_group, draw_row, force_group, force_piece
from scalewright.generalisation.elimination import is_dispensable, is_missed
from scalewright.generalisation.growth import grow_stand_ins
from scalewright.generalisation.ink import fade_under_roads
from scalewright.generalisation.placing import place_anywhere
from scalewright.generalisation.rows import find_rows
from scalewright.generalisation.typification import typified
from scalewright.generalisation.workspace import Workspace
from scalewright.geometry.vectors import Indices, Record, ascending

# A row ranks as a building so many times the size of its houses.
_ROW_RANK = 2.5
_PROTECTED_RANK = 1e300


@kernel
def draw_unit(work: Workspace) -> list[Link]:
    settings, groups = work.settings, work.groups
    fade_under_roads(work.sources, work.sheet)
    rows = find_rows(work) if settings.typification else [work.members for _ in range(0)]
    for turn in _order(work, rows):
        if turn >= len(groups):
            row = rows[turn - len(groups)]
            symbols = typified(work, row)
            if symbols:
                draw_row(work, turn, row, symbols)
        elif groups[turn]["row"] < 0:
            _consider(work, groups[turn])
    for piece in range(len(work.sources.pieces)):
        if is_missed(work, work.sources.pieces[piece]):
            _represent(work, piece)
    links = link_pieces(work)
    grow_stand_ins(work)
    return links


@kernel
def _order(work: Workspace, rows: list[Indices]) -> Indices:
    """The groups, and after them in number the rows, in the order in which they are drawn."""
    groups, pieces = work.groups, work.sources.pieces
    sizes, ranks = np.zeros(len(groups) + len(rows)), np.zeros(len(groups) + len(rows))
    for number in range(len(groups)):
        piece = pieces[groups[number]["leader"]]
        keenness = piece["enlargement"] - piece["elimination"] - piece["displacement"]
        sizes[number] = groups[number]["area"] * 1.5**keenness
        rank = _PROTECTED_RANK if piece["is_protected"] else piece["importance"]
        ranks[number] = np.inf if piece["is_pinned"] else rank
    for number, row in enumerate(rows):
        mean = largest = 0.0
        ranks[len(groups) + number] = -np.inf
        for group in row:
            mean, largest = mean + sizes[group] / len(row), max(largest, sizes[group])
            ranks[len(groups) + number] = max(ranks[len(groups) + number], ranks[group])
        # Of two like rows the longer matters more, and any row comes before its own houses.
        sizes[len(groups) + number] = max(_ROW_RANK * mean * len(row) ** 0.15, 1.01 * largest)
    by_size = ascending(-sizes)
    return by_size[ascending(-ranks[by_size])]


@leaf
def _consider(work: Workspace, group: Record) -> None:
    """Draw the group, leave it to its neighbours, or force it in, as the operators allow."""
    settings, piece = work.settings, work.sources.pieces[group["leader"]]
    may_omit = (settings.elimination or settings.typification) and not piece["is_protected"]
    if piece["is_pinned"]:
        force_group(work, group)
    elif not (may_omit and is_dispensable(work, group)) and not draw_group(work, group, True):
        # A legible building is given up only when every way of making room has been tried.
        has_tried_all = settings.displacement and settings.simplification
        if not (may_omit and (has_tried_all or group["area"] < work.sheet.limits.area)):
            force_group(work, group)


@leaf
def _represent(work: Workspace, piece: int) -> None:
    """Draw a piece after all. Nothing is nudged any more, or another might be left unshown."""
    settings, group = work.settings, work.groups[work.sources.pieces[piece]["group"]]
    if group["last"] - group["first"] == 1 and draw_group(work, group, False):
        return
    if settings.enlargement and place_anywhere(work, piece):
        work.sources.pieces[piece]["ink"] = 0.0
    elif not (settings.elimination and settings.displacement):
        force_piece(work, piece)
