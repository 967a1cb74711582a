"""Simplification: removing short walls and spikes, each by the cheapest edit that does no harm."""

from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.faults import SHORT_WALK, bend_at, wall_length
from scalewright.generalisation.edits import (
    EDIT,
    MIDDLE,
    MOST_EDITS,
    WINDOW,
    kink_edits,
    spike_edits,
    wall_edits,
)
from scalewright.generalisation.obstacles import Obstacles, is_clear
from scalewright.geometry.index import Index, insert, new_index, query, size_of
from scalewright.geometry.outlines import area, new_outline, put_edges, ring_end
from scalewright.geometry.vectors import (
    Indices,
    Outline,
    Points,
    Record,
    Records,
    around,
    cross,
    distance_to_segment,
    dot,
    is_outside,
    norm,
    segment_distance,
    turn,
)
from scalewright.rules import FLAT, Limits

# Costs beside the area that an edit changes. All but the first are in squares of the shortest wall.
_AREA_DRIFT_COST = 0.6
_SKEW_COST = 0.5
_FIRST_SKEW_COST = 3.0
_SPIKE_COST = 1.5
_NARROWING_COST = 2.0
# A lone bend that lies within this share of the shortest wall from a straight line is noise.
_KINK = 0.16
# Cosine of the turn at a corner of 55 degrees.
_HORN = -0.57
_TOUCHING = 1e-4
# Corners with less ugliness than this between them are all right angles.
_SQUARE = 0.02


class _Bench(NamedTuple):
    """The ring being worked on, what it must keep clear of, and working space."""

    ring: Outline
    spare: Outline
    # The edges of the shape as it came, and after them those of the rings that are finished.
    # The other rings' present edges are those from `first_other` on.
    edges: Outline
    edge_index: Index
    first_other: int
    found: Indices
    obstacles: Obstacles
    limits: Limits
    dearest: float
    edits: Records
    window: Points
    chain: Points


@kernel
def straightened(outline: Outline, obstacles: Obstacles, limits: Limits, dearest: float) -> Outline:
    """The shape with as few short walls and spikes as edits up to a cost can leave it."""
    room = 3 * len(outline) + 8
    edges, ring, spare = new_outline(room), new_outline(room), new_outline(room)
    index, found = new_index(room, 4 * limits.wall), np.empty(room + 1, np.int64)
    edits, points = np.empty(MOST_EDITS, EDIT), np.empty(WINDOW + 8, np.complex128)
    window, chain = points[:WINDOW], points[WINDOW:]
    start, used = 0, put_edges(edges, 0, outline)
    while start < len(outline):
        end = ring_end(outline, start)
        for i in range(size_of(index), used if end - start < len(outline) else 0):
            insert(index, around(edges[i, 0], edges[i, 1], 0.0))
        bench = _Bench(
            ring, spare, edges, index, end, found, obstacles, limits, dearest, edits, window, chain
        )
        size = _straighten(bench, put_edges(ring, 0, outline[start:end]))
        start, used = end, put_edges(edges, used, ring[:size])
    return edges[len(outline) : used]


@leaf
def _straighten(bench: _Bench, size: int) -> int:
    """Go round the ring several times, kinks and the shortest walls first; return its size."""
    limits, original_area = bench.limits, area(bench.ring[:size])
    most, allowance = 2 * size, 4 * size
    for share in (0.0, 0.1, 0.25, 0.45, 0.7, 1.0, 1.0, 1.0):
        i, before, shortest = 0, allowance, share * limits.wall
        while i < size and allowance:
            edge, best = bench.ring[i, 1] - bench.ring[i, 0], -1
            if share == 0 or share == 1 or dot(edge, edge) < shortest**2:
                count = _list_edits(bench, size, i, shortest, size < most)
                best = _cheapest(bench, size, i, count, original_area) if count else -1
            if best < 0:
                i += 1
            else:
                size, i = _apply(bench, size, i, bench.edits[best])
                allowance -= 1
        if share == 1 and allowance == before:
            break
    return size


@leaf
def _list_edits(bench: _Bench, size: int, i: int, shortest: float, may_grow: bool) -> int:
    """List the edits for whatever is wrong with edge i or its first corner; return how many."""
    ring, limits = bench.ring[:size], bench.limits
    is_short, is_last_round = (
        wall_length(ring, i, shortest, limits) < shortest,
        shortest == limits.wall,
    )
    is_spike = is_last_round and may_grow and _is_spike(ring, i, limits)
    if not (
        is_short or is_spike or ((is_last_round or shortest == 0) and _is_kink(ring, i, limits))
    ):
        return 0
    for k in range(WINDOW):
        bench.window[k] = ring[(i + k - MIDDLE) % size, 0]
    if is_short:
        return wall_edits(bench.edits, bench.window, size, limits.wall)
    if is_spike:
        return spike_edits(bench.edits, bench.window, limits.wall)
    return kink_edits(bench.edits, bench.window)


@leaf
def _is_spike(ring: Outline, i: int, limits: Limits) -> bool:
    """Whether the corner is too sharp, or is the tip of a horn, which prints as thin as a spike."""
    bend = bend_at(ring, i).real
    flank = min(norm(ring[i, 1] - ring[i, 0]), norm(ring[i, 0] - ring[i - 1, 0]))
    return bend < limits.sharpest_turn or (bend < _HORN and flank < limits.wall)


@leaf
def _is_kink(ring: Outline, i: int, limits: Limits) -> bool:
    """Whether the vertex is a slight bend that is no part of a curve."""
    bend, gentle = bend_at(ring, i), limits.sharpest_bend
    if bend.real < gentle:
        return False
    is_curve = True
    for neighbour in (bend_at(ring, (i - 1) % len(ring)), bend_at(ring, (i + 1) % len(ring))):
        if neighbour.real >= gentle > (neighbour * bend).real:
            return False
        is_curve = is_curve and neighbour.real >= gentle and neighbour.imag * bend.imag > 0
    deviation = distance_to_segment(ring[i, 0], ring[i - 1, 0], ring[i, 1])
    return deviation < (FLAT if is_curve else _KINK * limits.wall)


@leaf
def _cheapest(bench: _Bench, size: int, at: int, count: int, original_area: float) -> int:
    """The best of the listed edits, or -1. The costly tests run only while they can matter."""
    edits, present_area = bench.edits, area(bench.ring[:size])
    for k in range(count):
        edits[k]["cost"] = _price(bench, size, edits[k], present_area, original_area)
    best, least = -1, bench.dearest
    while True:
        candidate, cost = -1, least
        for k in range(count):
            if edits[k]["cost"] < cost:
                candidate, cost = k, edits[k]["cost"]
        if candidate < 0:
            return best
        edits[candidate]["cost"] = np.inf
        cost += _harm(bench, size, at, edits[candidate])
        if cost < least:
            best, least = candidate, cost


@leaf
def _put_chain(bench: _Bench, edit: Record) -> int:
    """Write the corners that the edit leaves, with two kept ones at each end; return how many."""
    chain, count = bench.chain, edit["count"]
    chain[0], chain[1] = bench.window[edit["after"] - 1], bench.window[edit["after"]]
    for k in range(count):
        chain[2 + k] = edit["corners"][k]
    chain[count + 2], chain[count + 3] = (
        bench.window[edit["before"]],
        bench.window[edit["before"] + 1],
    )
    return count + 4


@leaf
def _survey(chain: Points, limits: Limits) -> tuple[float, float, int]:
    """For a run of corners: its signed area, its corners' ugliness, and its short edges."""
    swept, ugliness, short = 0.0, 0.0, 0
    for k in range(1, len(chain) - 1):
        bend = turn(chain[k] - chain[k - 1], chain[k + 1] - chain[k])
        ugliness += _SKEW_COST * min(0.5, 3 * abs(bend.real * bend.imag))
        ugliness += _SPIKE_COST * (bend.real < limits.sharpest_turn)
        if k < len(chain) - 2:
            swept += cross(chain[k] - chain[1], chain[k + 1] - chain[1]) / 2
            short += norm(chain[k + 1] - chain[k]) < limits.wall
    return swept, ugliness, short


@leaf
def _price(
    bench: _Bench, size: int, edit: Record, present_area: float, original_area: float
) -> float:
    removed = edit["before"] - edit["after"] - 1
    if removed > size - 2 or size - removed + edit["count"] < min(size, 4):
        return np.inf
    old_area, old_ugliness, old_short = _survey(
        bench.window[edit["after"] - 1 : edit["before"] + 2], bench.limits
    )
    new_area, new_ugliness, new_short = _survey(
        bench.chain[: _put_chain(bench, edit)], bench.limits
    )
    drift, change = present_area - original_area, new_area - old_area
    if (present_area + change) / present_area < 0.4:
        return np.inf
    cost = edit["cost"] + _AREA_DRIFT_COST * (abs(drift + change) - abs(drift))
    cost += max(0.0, new_ugliness - old_ugliness) * bench.limits.wall**2
    if old_ugliness < _SQUARE < new_ugliness:
        cost += _FIRST_SKEW_COST * bench.limits.wall**2
    # An edit that clears several short walls saves the edits that they would each need.
    return cost / np.sqrt(max(1, old_short - new_short))


@leaf
def _harm(bench: _Bench, size: int, at: int, edit: Record) -> float:
    """Infinite if the new walls meet an obstacle or an old wall; a cost if they come near one."""
    limits, least = bench.limits, np.inf
    chain = bench.chain[1 : _put_chain(bench, edit) - 1]
    first = (at + edit["before"] - MIDDLE) % size
    kept = size - (edit["before"] - edit["after"])
    # The walls just beyond each end are near by rights.
    ahead = _edges_within(bench.ring[:size], first, 1, kept, SHORT_WALK * limits.gap)
    behind = _edges_within(bench.ring[:size], first + kept - 1, -1, kept, SHORT_WALK * limits.gap)
    narrow = 0.999 * min(limits.gap, limits.neck)
    for k in range(len(chain) - 1):
        tail, head = chain[k], chain[k + 1]
        if tail == head or not is_clear(tail, head, bench.obstacles):
            return np.inf
        window = around(tail, head, narrow)
        for j in range(kept):
            i = first + j - (size if first + j >= size else 0)
            is_joined = (j == 0 and k == len(chain) - 2) or (j == kept - 1 and k == 0)
            if not (is_joined or is_outside(bench.ring[i, 0], bench.ring[i, 1], window)):
                distance = segment_distance(tail, head, bench.ring[i, 0], bench.ring[i, 1])
                if distance < _TOUCHING or ahead <= j < kept - behind:
                    least = min(least, distance)
        for i in bench.found[: query(bench.edge_index, window, bench.found)]:
            if i >= bench.first_other:
                least = min(
                    least, segment_distance(tail, head, bench.edges[i, 0], bench.edges[i, 1])
                )
        for j in range(k + 2, len(chain) - 1):
            if segment_distance(tail, head, chain[j], chain[j + 1]) < _TOUCHING:
                return np.inf
        if least < _TOUCHING:
            return np.inf
    return _NARROWING_COST * limits.wall**2 * (3 - 2 * least / narrow) if least < narrow else 0.0


@leaf
def _edges_within(ring: Outline, first: int, step: int, most: int, distance: float) -> int:
    count = 0
    while count < most and distance > 0:
        i = (first + step * count) % len(ring)
        count, distance = count + 1, distance - norm(ring[i, 1] - ring[i, 0])
    return count


@leaf
def _apply(bench: _Bench, size: int, at: int, edit: Record) -> tuple[int, int]:
    """Make the edit. Return the ring's new size, and the edge from which to carry on."""
    ring, spare = bench.ring, bench.spare
    chain = bench.chain[1 : _put_chain(bench, edit) - 1]
    start, end = at + edit["after"] - MIDDLE, at + edit["before"] - MIDDLE
    if start < 0 or end > size:
        # The edit spans the ring's seam, so the seam moves to the edit.
        put_edges(spare, put_edges(spare, 0, ring[start % size : size]), ring[: start % size])
        put_edges(ring, 0, spare[:size])
        start, end = 0, end - start
    rest = put_edges(spare, 0, ring[end:size])
    for k in range(len(chain) - 1):
        ring[start + k, 0], ring[start + k, 1] = chain[k], chain[k + 1]
    return put_edges(ring, start + len(chain) - 1, spare[:rest]), start
