"""What makes a single shape illegible, and where. The engine and `check` share these tests."""

from scalewright.compiling import kernel, leaf
from scalewright.geometry.index import edge_index, query
from scalewright.geometry.outlines import (
    area,
    bounds_of,
    contains,
    interior_point,
    least_width,
    perimeter,
    ring_end,
)
from scalewright.geometry.vectors import (
    Indices,
    Outline,
    around,
    nearest_on_segment,
    norm,
    turn,
    unit,
)
from scalewright.rules import Limits

FAULTS = ("too_small", "short_wall", "spike", "neck", "slit", "too_close", "on_road")
TOO_SMALL, SHORT_WALL, SPIKE, NECK, SLIT, TOO_CLOSE, ON_ROAD = range(len(FAULTS))

# Points of one ring that are less than so many gaps apart along it do not face each other.
SHORT_WALK = 1.6

# Its kind, the two points between which it lies, and the direction of the wall there.
Fault = tuple[int, complex, complex, complex]


@leaf
def is_too_small(polygon: Outline, limits: Limits) -> bool:
    low, high = bounds_of(polygon, 0.0)
    if area(polygon) < limits.area:
        return True
    return area(polygon) < limits.side * norm(high - low) and least_width(polygon) < limits.side


@leaf
def bend_at(ring: Outline, i: int) -> complex:
    """The turn on to edge i."""
    return turn(ring[i - 1, 1] - ring[i - 1, 0], ring[i, 1] - ring[i, 0])


@leaf
def wall_length(ring: Outline, edge: int, enough: float, limits: Limits) -> float:
    """The length of the edge's wall from corner to corner, through bends, up to `enough`."""
    size = len(ring)
    length, seen = norm(ring[edge, 1] - ring[edge, 0]), 1
    for step in (1, -1):
        i = edge
        while length < enough and seen < size:
            following = (i + step) % size
            if bend_at(ring, following if step > 0 else i).real < limits.sharpest_bend:
                break
            i, seen = following, seen + 1
            length += norm(ring[i, 1] - ring[i, 0])
    return length


@kernel
def outline_faults(outline: Outline, limits: Limits) -> list[Fault]:
    """Every short wall, spike, neck and slit."""
    faults = [(0, 0j, 0j, 0j) for _ in range(0)]
    start, narrow = 0, max(limits.neck, limits.gap)
    index, found = edge_index(outline, 4 * narrow)
    while start < len(outline):
        ring = outline[start : ring_end(outline, start)]
        for i in range(len(ring)):
            tail, head, bend = ring[i, 0], ring[i, 1], bend_at(ring, i).real
            if bend < limits.sharpest_turn:
                faults.append((SPIKE, tail, tail, unit(head - tail)))
            if (
                bend < limits.sharpest_bend
                and wall_length(ring, i, limits.wall, limits) < limits.wall
            ):
                faults.append((SHORT_WALL, tail, head, unit(head - tail)))
            near = found[: query(index, around(tail, tail, narrow), found)]
            narrowest = _narrowest_at(outline, start, start + len(ring), i, near, limits)
            if narrowest[0] >= 0:
                faults.append(narrowest)
        # A courtyard too small for its walls to count as facing each other.
        if 0 < -4 * area(ring) < limits.gap * perimeter(ring):
            middle = interior_point(ring)
            faults.append((SLIT, middle, middle, unit(ring[0, 1] - ring[0, 0])))
        start += len(ring)
    return faults


@leaf
def _narrowest_at(
    outline: Outline, start: int, end: int, vertex: int, near: Indices, limits: Limits
) -> Fault:
    """The neck or slit at a vertex of the ring from start to end. Its kind is -1 if none."""
    ring, point = outline[start:end], outline[start + vertex, 0]
    fault, least = (-1, point, point, 0j), max(limits.neck, limits.gap)
    for j in near:
        tail, head = outline[j, 0], outline[j, 1]
        foot = nearest_on_segment(point, tail, head)
        distance = norm(foot - point)
        if distance >= least:
            continue
        if start <= j < end and _is_just_along(ring, vertex, j - start, foot, limits):
            continue
        is_neck = distance == 0 or contains(outline, (point + foot) * 0.5)
        if distance < (limits.neck if is_neck else limits.gap):
            fault, least = (NECK if is_neck else SLIT, point, foot, unit(head - tail)), distance
    return fault


@leaf
def _is_just_along(ring: Outline, vertex: int, edge: int, foot: complex, limits: Limits) -> bool:
    """Whether a point of the edge is a short walk from the vertex, or on the next wall."""
    near = SHORT_WALK * max(limits.neck, limits.gap)
    corners_allowed = 1 if bend_at(ring, vertex).real >= limits.sharpest_bend else 0
    for step in (1, -1):
        i, walked, corners = vertex if step > 0 else (vertex - 1) % len(ring), 0.0, 0
        while i != edge and (walked < near or corners <= corners_allowed):
            walked += norm(ring[i, 1] - ring[i, 0])
            following = (i + step) % len(ring)
            corners += bend_at(ring, following if step > 0 else i).real < limits.sharpest_bend
            i = following
        if i == edge:
            walked += norm(foot - ring[i, 0 if step > 0 else 1])
            if walked < near or corners <= corners_allowed:
                return True
    return False
