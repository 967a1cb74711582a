"""Aggregation: which pieces are drawn as one, and which blocks are too dense for anything else."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.generalisation.staircases import without_staircases
from scalewright.generalisation.workspace import FIRM, GROUP, Sources, members_of, source_of
from scalewright.geometry.boxes import box_around
from scalewright.geometry.index import query
from scalewright.geometry.outlines import (
    appended,
    approach,
    area,
    bounds_of,
    centroid,
    perimeter,
)
from scalewright.geometry.sets import leader, listed, unite
from scalewright.geometry.vectors import Indices, Outline, Record, Records, norm
from scalewright.rules import WELD, Limits
from scalewright.sheet import set_box

# A built-up area stands for at least so many buildings.
_FEWEST_BUILT_UP = 6
# Outside a dense block, it is also so many shortest sides thick.
_MASSIVE = 2.2
# A block is crowded if its buildings, drawn singly, would need so many times its area.
# Beyond the second figure, ever wider gaps are filled.
_CROWDED = 1.5
_HOPELESS = 3.5
# Ground this near to a building, in gaps, is too fine to print and counts as built on.
_BLEED = 0.125


@leaf
def _built_up_closing(sources: Sources, block_area: float, limits: Limits) -> float:
    """The width of the gaps to fill if the block is too dense for single buildings, else zero.

    It is if it is mostly built on, and its buildings could not all be shown singly.
    """
    settings, built, needed = sources.settings, 0.0, 0.0
    for piece in sources.pieces:
        built += (np.sqrt(piece["area"]) + _BLEED * limits.gap) ** 2
        needed += (max(np.sqrt(piece["area"]), limits.side) + limits.gap) ** 2
    crowding = needed / block_area
    if crowding < _CROWDED or built < settings.built_up_coverage * block_area:
        return 0.0
    return limits.gap * min(max(1.0, crowding / _HOPELESS), 2.5)


@leaf
def is_built_up(group: Record, polygon: Outline, limits: Limits) -> bool:
    """Whether a polygon of the group shows an area rather than the form of its buildings."""
    house = group["area"] / (group["last"] - group["first"])
    is_massive = 2 * area(polygon) > _MASSIVE * limits.side * perimeter(polygon)
    is_of_many = house < 2 * limits.side**2 and area(polygon) > 4 * _FEWEST_BUILT_UP * house
    return group["is_built_up"] or (is_massive and is_of_many)


@kernel
def grouped(sources: Sources, limits: Limits, block_area: float) -> tuple[Records, Indices]:
    """The groups, and the list of pieces in which each group's members follow one another."""
    closing = _built_up_closing(sources, block_area, limits)
    pieces = sources.pieces
    parents = np.arange(len(pieces))
    if sources.settings.aggregation and sources.settings.merge_touching:
        _unite_neighbours(sources, parents, limits, closing > 0)
    members, starts = listed(parents)
    groups = np.empty(len(starts) - 1, GROUP)
    for number in range(len(groups)):
        group = groups[number]
        group["first"], group["last"] = starts[number], starts[number + 1]
        group["leader"], group["row"] = members[group["first"]], -1
        for member in members_of(members, group):
            pieces[member]["group"] = number
        edges = edges_of(sources, members_of(members, group), limits)
        box, count = box_around(edges), group["last"] - group["first"]
        set_box(group, box)
        group["area"] = min(area(edges), box.length * box.width)
        group["is_round"] = count == 1 and _is_round(edges)
        group["is_built_up"] = closing > 0 and count >= _FEWEST_BUILT_UP
        group["closing"] = closing if group["is_built_up"] else 0.0
    return groups, members


@kernel
def edges_of(sources: Sources, members: Indices, limits: Limits) -> Outline:
    """The members' outlines, one after another, without any staircases that tracing has left."""
    edges, used = sources.edges[:0], 0
    for member in members:
        outline = source_of(sources, member)
        if sources.settings.simplification:
            outline = without_staircases(outline, limits.wall)
        if len(members) == 1:
            return outline
        edges, used = appended(edges, used, outline)
    return edges[:used]


@leaf
def merge_distance(sources: Sources, piece: Record, limits: Limits, is_dense: bool) -> float:
    """How near a neighbour must be for this piece to merge with it."""
    if piece["aggregation"] < -FIRM:
        return 0.0
    usual = max(sources.settings.merge_distance, limits.gap if is_dense else 0.0)
    leaning = piece["aggregation"] - max(piece["typification"], 0.0)
    if leaning <= 0:
        return max(WELD, usual * (1 + leaning / FIRM))
    # A firm leaning merges all that are too close, and a stronger one those half as far again.
    nearest = min(usual, limits.gap) * max(0.0, 1 - leaning / FIRM)
    return max(WELD, usual, nearest + limits.gap * min(leaning / FIRM, 1 + leaning - FIRM))


@leaf
def may_merge(piece: Record, other: Record) -> bool:
    is_apart = (
        piece["is_protected"] or piece["is_pinned"] or other["is_protected"] or other["is_pinned"]
    )
    return piece["family"] == other["family"] and not is_apart


@leaf
def _unite_neighbours(sources: Sources, parents: Indices, limits: Limits, is_dense: bool) -> None:
    pieces = sources.pieces
    for i in range(len(pieces)):
        outline = source_of(sources, i)
        distance = merge_distance(sources, pieces[i], limits, is_dense)
        for j in sources.found[
            : query(sources.piece_index, bounds_of(outline, distance), sources.found)
        ]:
            if j <= i or leader(parents, i) == leader(parents, j):
                continue
            limit = min(distance, merge_distance(sources, pieces[j], limits, is_dense))
            other = source_of(sources, j)
            if may_merge(pieces[i], pieces[j]) and approach(outline, other, limit)[0] < limit:
                unite(parents, i, j)


@leaf
def _is_round(outline: Outline) -> bool:
    if len(outline) < 10:
        return False
    middle, radius = centroid(outline), np.sqrt(area(outline) / np.pi)
    for i in range(len(outline)):
        for point in (outline[i, 0], (outline[i, 0] + outline[i, 1]) * 0.5):
            if abs(norm(point - middle) - radius) > 0.07 * radius:
                return False
    return True
