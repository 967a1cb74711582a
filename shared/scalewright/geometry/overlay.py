"""Union and difference by winding numbers.

Coordinates are snapped to a fine lattice, on which every orientation test is exact. Edges are
split until none cross, a sweep finds the winding number beside each, and those that part inside
from outside are linked into rings.
"""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.outlines import new_outline, thinned
from scalewright.geometry.vectors import (
    Floats,
    Indices,
    Outline,
    Record,
    Records,
    ascending,
    cross,
    dot,
    lines_meet,
    precedes,
    segments_cross,
    turn,
)

LATTICE = 2.0**-14
# One integer carries both winding numbers: the cutters' counts in multiples of this.
_CUTTER = 1 << 24
_MOST_ROUNDS = 12

_SEGMENT = np.dtype([("west", "c16"), ("east", "c16"), ("weight", "i8"), ("is_new", "i8")])


@kernel
def overlay(curves: Outline, cutters: Outline) -> Outline:
    """The area that the curves wind round anticlockwise and the cutters do not.

    Either may overlap or cross itself, so with no cutters this is the union of the curves.
    """
    segments = np.empty(len(curves) + len(cutters), _SEGMENT)
    count = 0
    for edges, weight in ((curves, 1), (cutters, _CUTTER)):
        for i in range(len(edges)):
            tail, head = (
                _snapped(edges[i, 0] * (1 / LATTICE)),
                _snapped(edges[i, 1] * (1 / LATTICE)),
            )
            count = _put(segments, count, tail, head, weight, 1)
    segments = _in_sweep_order(segments[:count])
    for _ in range(_MOST_ROUNDS):
        splits = _find_splits(segments)
        if not splits:
            break
        segments = _in_sweep_order(_split(segments, splits))
    return thinned(_linked(_boundary(segments)), 2 * LATTICE)


@kernel
def union(curves: Outline) -> Outline:
    return overlay(curves, curves[:0])


@leaf
def _snapped(point: complex) -> complex:
    return complex(np.rint(point.real), np.rint(point.imag))


@leaf
def _put(segments: Records, at: int, tail: complex, head: complex, weight: int, is_new: int) -> int:
    if tail == head:
        return at
    segment, eastward = segments[at], precedes(tail, head)
    segment["west"], segment["east"] = (tail, head) if eastward else (head, tail)
    segment["weight"], segment["is_new"] = weight if eastward else -weight, is_new
    return at + 1


@kernel
def _in_sweep_order(segments: Records) -> Records:
    """Sorted by western end and then by slope, with coincident segments summed."""
    keys = np.empty(len(segments))
    for i in range(len(segments)):
        keys[i] = segments[i]["west"].real
    order = ascending(keys)
    for i in range(1, len(order)):
        while i and _sweeps_before(segments[order[i]], segments[order[i - 1]]):
            order[i], order[i - 1] = order[i - 1], order[i]
            i -= 1  # noqa: PLW2901
    result, count = np.empty(len(segments), _SEGMENT), 0
    for i in order:
        segment = segments[i]
        west, east, weight = segment["west"], segment["east"], segment["weight"]
        if count and result[count - 1]["west"] == west and result[count - 1]["east"] == east:
            count -= 1
            weight += result[count]["weight"]
        if weight:
            count = _put(result, count, west, east, weight, segment["is_new"])
    return result[:count]


@leaf
def _sweeps_before(first: Record, second: Record) -> bool:
    if first["west"] != second["west"]:
        return precedes(first["west"], second["west"])
    side = cross(first["east"] - first["west"], second["east"] - second["west"])
    return side > 0 or (side == 0 and precedes(first["east"], second["east"]))


@kernel
def _find_splits(segments: Records) -> list[tuple[int, complex]]:
    splits = [(0, 0j) for _ in range(0)]
    spans, near = np.empty((len(segments), 3)), np.empty(len(segments) + 1, np.int64)
    for i in range(len(segments)):
        west, east = segments[i]["west"], segments[i]["east"]
        spans[i, 0], spans[i, 1], spans[i, 2] = (
            west.real,
            min(west.imag, east.imag),
            max(west.imag, east.imag),
        )
    for i in range(len(segments)):
        a, b = segments[i]["west"], segments[i]["east"]
        for k in range(_list_near(segments, spans, i, near)):
            j = near[k]
            c, d, before = segments[j]["west"], segments[j]["east"], len(splits)
            for index, tail, head, point in (
                (i, a, b, c),
                (i, a, b, d),
                (j, c, d, a),
                (j, c, d, b),
            ):
                if _grazes(tail, head, point):
                    splits.append((index, point))
            if len(splits) == before and segments_cross(a, b, c, d):
                meeting = _snapped(lines_meet(a, b - a, c, d - c))
                splits.append((i, meeting))
                splits.append((j, meeting))
    return splits


@leaf
def _list_near(segments: Records, spans: Floats, i: int, near: Indices) -> int:
    """List the later segments that may split this one or be split by it; return how many.

    This is the engine's hottest loop, so it counts where it could branch.
    """
    a, b, is_new = segments[i]["west"], segments[i]["east"], segments[i]["is_new"]
    south, north, count, j = spans[i, 1], spans[i, 2], 0, i + 1
    while j < len(segments) and spans[j, 0] <= b.real:
        near[count] = j
        count += (spans[j, 1] <= north) & (spans[j, 2] >= south)
        j += 1
    along, kept = b - a, 0
    half_cell = (abs(along.real) + abs(along.imag)) / 2
    for k in range(count):
        other = segments[near[k]]
        c, d = other["west"], other["east"]
        side_c, side_d = cross(along, c - a), cross(along, d - a)
        is_aside = (min(side_c, side_d) > 3 * half_cell) | (max(side_c, side_d) < -3 * half_cell)
        # Segments that share an end matter only if one doubles back along the other.
        is_onward = (c == b) & (dot(along, d - c) >= 0)
        near[kept] = near[k]
        kept += ((is_new | other["is_new"]) != 0) & ~is_aside & ~is_onward
    return kept


@leaf
def _grazes(tail: complex, head: complex, point: complex) -> bool:
    """Whether the segment passes through the point's lattice cell, between its own ends."""
    along = head - tail
    if 2 * abs(cross(along, point - tail)) > abs(along.real) + abs(along.imag):
        return False
    return 0 < dot(along, point - tail) < dot(along, along)


@kernel
def _split(segments: Records, splits: list[tuple[int, complex]]) -> Records:
    keys = np.empty(len(splits))
    for k, (index, point) in enumerate(splits):
        west, along = segments[index]["west"], segments[index]["east"] - segments[index]["west"]
        keys[k] = index + min(max(dot(point - west, along) / dot(along, along), 0.0), 1.0) / 2
    order = ascending(keys)
    result, count, k = np.empty(len(segments) + len(splits), _SEGMENT), 0, 0
    for i in range(len(segments)):
        tail, weight, is_new = segments[i]["west"], segments[i]["weight"], 0
        while k < len(order) and splits[order[k]][0] == i:
            count = _put(result, count, tail, splits[order[k]][1], weight, 1)
            tail, is_new, k = splits[order[k]][1], 1, k + 1
        count = _put(result, count, tail, segments[i]["east"], weight, is_new)
    return result[:count]


@kernel
def _boundary(segments: Records) -> Outline:
    """The segments with the inside on one side only, directed to have it on their left."""
    edges, count = new_outline(len(segments)), 0
    active, active_count = np.empty(len(segments), np.int64), 0
    for i in range(len(segments)):
        west, east = segments[i]["west"], segments[i]["east"]
        below, kept = 0, 0
        for k in range(active_count):
            other = segments[active[k]]
            is_open = precedes(west, other["east"])
            is_below = cross(other["east"] - other["west"], west - other["west"]) >= 0
            active[kept] = active[k]
            kept, below = kept + is_open, below + other["weight"] * (is_open & is_below)
        active[kept] = i
        active_count = kept + 1
        is_inside_above = 0 < below + segments[i]["weight"] < _CUTTER // 2
        if is_inside_above != (0 < below < _CUTTER // 2):
            edges[count, 0], edges[count, 1] = (west, east) if is_inside_above else (east, west)
            count += 1
    return edges[:count]


@kernel
def _linked(edges: Outline) -> Outline:
    """The edges in rings, off the lattice again."""
    eastings = np.empty(len(edges))
    for i in range(len(edges)):
        eastings[i] = edges[i, 0].real
    order = ascending(eastings)
    is_used = np.zeros(len(edges), np.bool_)
    rings, count = new_outline(len(edges)), 0
    for first in order:
        edge, start = first, count
        while edge >= 0 and not is_used[edge]:
            is_used[edge] = True
            rings[count, 0], rings[count, 1] = edges[edge, 0] * LATTICE, edges[edge, 1] * LATTICE
            count += 1
            edge = _leftmost_exit(edges, eastings, order, edge)
        if edge != first:
            count = start
    return rings[:count]


@leaf
def _leftmost_exit(edges: Outline, eastings: Floats, order: Indices, edge: int) -> int:
    tail, head = edges[edge, 0], edges[edge, 1]
    low, high = 0, len(order)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if eastings[order[middle]] < head.real else (low, middle)
    best, leftmost = -1, -np.inf
    for other in order[low:]:
        if eastings[other] > head.real:
            break
        if edges[other, 0] == head:
            bend = turn(head - tail, edges[other, 1] - head)
            leftward = 1 - bend.real if bend.imag > 0 else bend.real - 1
            if leftward > leftmost:
                best, leftmost = other, leftward
    return best
