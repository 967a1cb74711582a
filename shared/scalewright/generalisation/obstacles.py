"""The roads and neighbours that a shape's walls must keep clear of."""

from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.index import query
from scalewright.geometry.outlines import approach_segment, contains, new_outline, put_ring
from scalewright.geometry.vectors import (
    Bounds,
    Floats,
    Outline,
    around,
    is_outside,
    segment_distance,
    turn,
    unit,
)
from scalewright.sheet import Sheet

# The tangent of 22.5 degrees: where a half octagon around a circle turns.
_CHAMFER = 0.4143


class Obstacles(NamedTuple):
    segments: Outline
    clearances: Floats
    roads: int  # so many come first; the rest are neighbours' walls


@kernel
def no_obstacles() -> Obstacles:
    return Obstacles(new_outline(0), np.empty(0), 0)


@kernel
def obstacles_within(sheet: Sheet, bounds: Bounds) -> Obstacles:
    roads = query(sheet.road_index, bounds, sheet.roads_found)
    window = around(bounds[0], bounds[1], sheet.limits.gap)
    neighbours = sheet.shapes_found[: query(sheet.shape_index, window, sheet.shapes_found)]
    most = roads
    for i in neighbours:
        most += sheet.shapes[i]["last"] - sheet.shapes[i]["first"]
    segments, clearances, count = new_outline(most), np.empty(most), 0
    for road in sheet.roads_found[:roads]:
        segments[count, 0], segments[count, 1] = sheet.roads[road, 0], sheet.roads[road, 1]
        clearances[count] = sheet.clearances[road]
        count += 1
    for i in neighbours:
        for edge in range(sheet.shapes[i]["first"], sheet.shapes[i]["last"]):
            tail, head = sheet.edges[edge, 0], sheet.edges[edge, 1]
            if not is_outside(tail, head, window):
                segments[count, 0], segments[count, 1] = tail, head
                clearances[count] = sheet.limits.gap
                count += 1
    return Obstacles(segments[:count], clearances[:count], roads)


@leaf
def is_clear(tail: complex, head: complex, obstacles: Obstacles) -> bool:
    for i in range(len(obstacles.segments)):
        a, b, clearance = (
            obstacles.segments[i, 0],
            obstacles.segments[i, 1],
            obstacles.clearances[i],
        )
        is_near = not is_outside(a, b, around(tail, head, clearance))
        if is_near and segment_distance(tail, head, a, b) < clearance:
            return False
    return True


@leaf
def is_all_clear(outline: Outline, obstacles: Obstacles) -> bool:
    for i in range(len(outline)):
        if not is_clear(outline[i, 0], outline[i, 1], obstacles):
            return False
    return not holds_obstacle(outline, obstacles)


@leaf
def holds_obstacle(outline: Outline, obstacles: Obstacles) -> bool:
    for i in range(len(obstacles.segments)):  # noqa: SIM110
        if contains(outline, obstacles.segments[i, 0]):
            return True
    return False


@kernel
def cutters_for(outline: Outline, obstacles: Obstacles, margin: float, slack: float) -> Outline:
    """Zones, a margin wider than needed, around the obstacles within some slack of the shape."""
    cutters, used = new_outline(8 * len(obstacles.segments)), 0
    corners = np.empty(8, np.complex128)
    for i in range(len(obstacles.segments)):
        tail, head = obstacles.segments[i, 0], obstacles.segments[i, 1]
        half = obstacles.clearances[i] + margin
        is_far = approach_segment(outline, tail, head, half + slack)[0] >= half + slack
        if is_far and not contains(outline, tail):
            continue
        count = 0
        for start, end in ((tail, head), (head, tail)):
            ahead = unit(end - start) * half
            overhang = _mitre_overhang(obstacles, i, start, end)
            if overhang <= 1:
                corners[count] = end + ahead * complex(overhang, -1)
                corners[count + 1] = end + ahead * complex(overhang, 1)
                count += 2
            else:
                for corner in (_CHAMFER - 1j, 1 - _CHAMFER * 1j, 1 + _CHAMFER * 1j, _CHAMFER + 1j):
                    corners[count] = end + ahead * corner
                    count += 1
        used = put_ring(cutters, used, corners[:count])
    return cutters[:used]


@leaf
def _mitre_overhang(obstacles: Obstacles, i: int, start: complex, end: complex) -> float:
    """How far, in half widths, a zone must pass its end to meet the zone that continues it."""
    straightest = -1.0
    for j in range(len(obstacles.segments)):
        for k in range(2):
            is_as_wide = obstacles.clearances[j] >= obstacles.clearances[i]
            if obstacles.segments[j, k] == end and j != i and is_as_wide:
                bend = turn(end - start, obstacles.segments[j, 1 - k] - end)
                straightest = max(straightest, bend.real)
    if straightest < -0.2:
        return np.inf
    # A little more, so that rounding leaves no crack between the two.
    return min(1.0, np.sqrt(max(0.0, 1 - straightest) / (1 + straightest)) + 0.005)
