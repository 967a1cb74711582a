"""Keeping the map as black as the ground is built on.

Every piece brings its own area as ink. A symbol larger than its building borrows from the pieces
around it, and where they have too little left it is not drawn.
"""

from scalewright.compiling import leaf
from scalewright.generalisation.workspace import Sources
from scalewright.geometry.index import query
from scalewright.geometry.vectors import Indices, around, norm
from scalewright.sheet import Sheet, nearest_road

# How far a symbol looks for ink, in shortest sides.
_RADIUS = 2.4
_UNDER_ROAD = 0.4


@leaf
def fade_under_roads(sources: Sources, sheet: Sheet) -> None:
    """Ground under a road's symbol is lost to the map, and with it most of its buildings' ink."""
    for piece in sources.pieces:
        if nearest_road(sheet, piece["anchor"], 0.0)[0] < 0:
            piece["ink"] *= _UNDER_ROAD


@leaf
def ink_near(sources: Sources, place: complex, side: float) -> tuple[float, int]:
    """The ink left around a place, and how many pieces, now in `sources.found`, hold it."""
    radius, total, count = _RADIUS * side, 0.0, 0
    found = query(sources.piece_index, around(place, place, radius), sources.found)
    for number in sources.found[:found]:
        piece = sources.pieces[number]
        if piece["ink"] > 0 and norm(piece["anchor"] - place) <= radius:
            sources.found[count] = number
            total, count = total + piece["ink"], count + 1
    return total, count


@leaf
def spend(sources: Sources, members: Indices, place: complex, amount: float, side: float) -> None:
    """Use up the members' own ink, and borrow what more is needed."""
    for member in members:
        amount -= sources.pieces[member]["ink"]
        sources.pieces[member]["ink"] = 0.0
    if amount > 0.02 * side**2:
        total, count = ink_near(sources, place, side)
        for number in sources.found[:count]:
            sources.pieces[number]["ink"] *= max(0.0, 1 - amount / total)
