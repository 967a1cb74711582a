"""The local edits that can remove a short wall or a spike, each with its cost.

They look at a window of corners, in which the wall runs from corner `MIDDLE` to the next. Edge i
runs from corner i to corner i + 1. An edit replaces the corners between two that it keeps.
"""

import numpy as np

from scalewright.compiling import leaf
from scalewright.geometry.vectors import (
    Points,
    Record,
    Records,
    cross,
    distance_to_segment,
    dot,
    lines_meet,
    norm,
    turn,
    unit,
)

# The most edges that one edit takes out from between two walls.
LONGEST_RUN = 4
MIDDLE = LONGEST_RUN + 2
WINDOW = 2 * MIDDLE + 2
MOST_EDITS = 48

EDIT = np.dtype(
    [
        ("after", "i8"),
        ("before", "i8"),
        ("count", "i8"),
        ("corners", "c16", 4),
        ("cost", "f8"),  # at first, the area that changes colour
    ]
)

# Sine of the smallest angle at which two walls may be extended to meet.
_MEETING = 0.3
# Cosine of the largest angle between walls that may become one.
_PARALLEL = 0.94
# Edits that turn a wall, or exaggerate a detail, cost so many times their area.
_TURNING_COST = 3.5
_EXAGGERATING_COST = 1.5
# Walls that are nearly parallel meet far away. No corner goes further than so many shortest walls.
_FURTHEST = 3.0


@leaf
def wall_edits(edits: Records, window: Points, size: int, wall: float) -> int:
    """List the ways to be rid of the middle edge of a ring of that size; return how many."""
    count = 0
    for run in range(1, min(LONGEST_RUN, size - 3) + 1):
        for a in range(MIDDLE - run, MIDDLE):
            b = a + run + 1
            bend = turn(window[a + 1] - window[a], window[b + 1] - window[b])
            if abs(bend.imag) > _MEETING:
                count = _extend_to_meet(edits, count, window, a, b, wall)
            if bend.real > _PARALLEL and size >= run + 5:
                count = _align(edits, count, window, a, b)
    count = _cut_across(edits, count, window, MIDDLE - 1, MIDDLE + 1)
    count = _cut_across(edits, count, window, MIDDLE, MIDDLE + 2)
    count = _cut_across(edits, count, window, MIDDLE - 1, MIDDLE + 2)
    count = _widen(edits, count, window, wall)
    along = unit(window[MIDDLE + 1] - window[MIDDLE])
    return _blunt(edits, count, window, MIDDLE + 1, along, wall)


@leaf
def spike_edits(edits: Records, window: Points, wall: float) -> int:
    """List the ways to be rid of a spike at the middle corner; return how many."""
    arriving = unit(window[MIDDLE] - window[MIDDLE - 1])
    leaving = unit(window[MIDDLE + 1] - window[MIDDLE])
    count = kink_edits(edits, window)
    side = 1j if cross(arriving, leaving) > 0 else -1j
    for across in (arriving * side, -leaving * side):
        count = _blunt(edits, count, window, MIDDLE, across, wall)
    return count


@leaf
def kink_edits(edits: Records, window: Points) -> int:
    """List the one way to be rid of the middle corner, which is to drop it."""
    return _cut_across(edits, 0, window, MIDDLE - 1, MIDDLE + 1)


@leaf
def _begin(edit: Record, after: int, before: int, count: int, cost: float) -> None:
    edit["after"], edit["before"], edit["count"], edit["cost"] = after, before, count, cost


@leaf
def _runs_forward(tail: complex, head: complex, direction: complex) -> bool:
    return dot(head - tail, unit(direction)) > 1e-4


@leaf
def _extend_to_meet(edits: Records, count: int, window: Points, a: int, b: int, wall: float) -> int:
    """Extend edges a and b until they meet."""
    first, second = window[a + 1] - window[a], window[b + 1] - window[b]
    corner = lines_meet(window[a], first, window[b], second)
    if not (
        _runs_forward(window[a], corner, first) and _runs_forward(corner, window[b + 1], second)
    ):
        return count
    swept, nearest = 0.0, np.inf
    for i in range(a + 1, b):
        swept += abs(cross(window[i] - corner, window[i + 1] - corner)) / 2
        nearest = min(nearest, distance_to_segment(corner, window[i], window[i + 1]))
    if nearest > _FURTHEST * wall:
        return count
    # A far-flung corner is more conspicuous than its area tells.
    _begin(edits[count], a, b + 1, 1, swept * max(1.0, nearest / wall) ** 2)
    edits[count]["corners"][0] = corner
    return count + 1


@leaf
def _align(edits: Records, count: int, window: Points, a: int, b: int) -> int:
    """Make one wall of edges a and b: where it keeps the area, or in line with either."""
    first, second = window[a + 1] - window[a], window[b + 1] - window[b]
    along = unit(first + second)
    span, beneath = dot(window[b + 1] - window[a], along), 0.0
    if span <= 0:
        return count
    for i in range(a, b + 1):
        height = cross(along, (window[i] + window[i + 1]) * 0.5 - window[a])
        beneath += height * dot(window[i + 1] - window[i], along)
    balanced = window[a] + along * 1j * (beneath / span)
    for point, direction in ((balanced, along), (window[a], first), (window[b], second)):
        start = _slid(window[a - 1], window[a], point, direction)
        end = _slid(window[b + 2], window[b + 1], point, direction)
        if (
            _runs_forward(window[a - 1], start, window[a] - window[a - 1])
            and _runs_forward(end, window[b + 2], window[b + 2] - window[b + 1])
            and _runs_forward(start, end, along)
        ):
            is_turned = abs(turn(direction, end - start).imag) > 0.01
            cost = _area_beside(window, a, b + 1, start, end) * (_TURNING_COST if is_turned else 1)
            _begin(edits[count], a - 1, b + 2, 2, cost)
            edits[count]["corners"][0], edits[count]["corners"][1] = start, end
            count += 1
    return count


@leaf
def _slid(fixed: complex, corner: complex, point: complex, direction: complex) -> complex:
    """The corner, slid along its edge from `fixed` on to a line; unmoved if they are parallel."""
    if abs(turn(corner - fixed, direction).imag) < _MEETING:
        return corner
    return lines_meet(fixed, corner - fixed, point, direction)


@leaf
def _area_beside(window: Points, first: int, last: int, tail: complex, head: complex) -> float:
    """The area between a run of corners and a line, on both sides."""
    along, total = unit(head - tail), 0.0
    for i in range(first, last):
        near, far = cross(along, window[i] - tail), cross(along, window[i + 1] - tail)
        heights = abs(near + far) if near * far >= 0 else (near**2 + far**2) / abs(near - far)
        total += heights / 2 * abs(dot(window[i + 1] - window[i], along))
    return total


@leaf
def _cut_across(edits: Records, count: int, window: Points, after: int, before: int) -> int:
    """Join two corners directly."""
    cost = _area_beside(window, after, before, window[after], window[before])
    _begin(edits[count], after, before, 0, _TURNING_COST * cost)
    return count + 1


@leaf
def _widen(edits: Records, count: int, window: Points, wall: float) -> int:
    """Lengthen the end of a wing or an inlet by moving its sides apart."""
    start, end = window[MIDDLE], window[MIDDLE + 1]
    first, second = start - window[MIDDLE - 1], window[MIDDLE + 2] - end
    if turn(first, second).real > -0.7 or max(norm(first), norm(second)) < wall:
        return count
    lacking = unit(end - start) * (1.002 * wall - norm(end - start))
    outer, far_outer = window[MIDDLE - 2], window[MIDDLE + 3]
    for share in (0.5, 0.0, 1.0):
        new_start, new_end = start - lacking * share, end + lacking * (1 - share)
        root = _slid(outer, window[MIDDLE - 1], new_start, first)
        far_root = _slid(far_outer, window[MIDDLE + 2], new_end, second)
        if _stays_legible(outer, window[MIDDLE - 1], root, wall) and _stays_legible(
            far_outer, window[MIDDLE + 2], far_root, wall
        ):
            added = share * abs(cross(lacking, first)) + (1 - share) * abs(cross(lacking, second))
            _begin(edits[count], MIDDLE - 2, MIDDLE + 3, 4, _EXAGGERATING_COST * added)
            for k, corner in enumerate((root, new_start, new_end, far_root)):
                edits[count]["corners"][k] = corner
            count += 1
    return count


@leaf
def _stays_legible(fixed: complex, old: complex, new: complex, wall: float) -> bool:
    """Whether moving an edge's end leaves it long enough, or at least no shorter."""
    return dot(new - fixed, unit(old - fixed)) >= min(wall, norm(old - fixed) - 1e-9)


@leaf
def _blunt(
    edits: Records, count: int, window: Points, last: int, across: complex, wall: float
) -> int:
    """Cut a tapering tip, from the middle corner to `last`, back to where it is a wall wide."""
    root, far_root = window[MIDDLE - 1], window[last + 1]
    first, second = window[MIDDLE] - root, far_root - window[last]
    if abs(turn(first, second).imag) < 0.02:
        return count
    end = lines_meet(root + across * (1.002 * wall), first, far_root, second)
    start = end - across * (1.002 * wall)
    if not (_runs_forward(root, start, first) and _runs_forward(end, far_root, second)):
        return count
    if norm(start - window[MIDDLE]) > _FURTHEST * wall:
        return count
    swept = abs(cross(window[last] - start, end - window[MIDDLE])) / 2
    _begin(edits[count], MIDDLE - 1, last + 1, 2, _EXAGGERATING_COST * swept)
    edits[count]["corners"][0], edits[count]["corners"][1] = start, end
    return count + 1
