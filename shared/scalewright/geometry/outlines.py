"""Building, measuring and taking apart outlines."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.vectors import (
    Bounds,
    Outline,
    Points,
    around,
    closest_points,
    cross,
    distance_to_segment,
    dot,
    highest,
    is_outside,
    lowest,
    nearest_on_segment,
    norm,
    precedes,
    unit,
)


@kernel
def new_outline(edges: int) -> Outline:
    return np.empty((edges, 2), np.complex128)


@leaf
def put_edges(target: Outline, at: int, edges: Outline) -> int:
    """Copy the edges into the target, and return where they end."""
    for i in range(len(edges)):
        target[at + i, 0], target[at + i, 1] = edges[i, 0], edges[i, 1]
    return at + len(edges)


@leaf
def put_ring(target: Outline, at: int, corners: Points) -> int:
    """Write the ring through the corners into the target, and return where it ends."""
    for i in range(len(corners)):
        target[at + i, 0] = corners[i]
        target[at + i, 1] = corners[i + 1 if i + 1 < len(corners) else 0]
    return at + len(corners)


@kernel
def ring_through(corners: Points) -> Outline:
    ring = new_outline(len(corners))
    put_ring(ring, 0, corners)
    return ring


@kernel
def joined(first: Outline, second: Outline) -> Outline:
    both = new_outline(len(first) + len(second))
    put_edges(both, put_edges(both, 0, first), second)
    return both


@kernel
def appended(buffer: Outline, used: int, edges: Outline) -> tuple[Outline, int]:
    """Add edges to a buffer that grows when it is full."""
    if used + len(edges) > len(buffer):
        larger = new_outline(2 * (used + len(edges)))
        put_edges(larger, 0, buffer[:used])
        buffer = larger
    return buffer, put_edges(buffer, used, edges)


@leaf
def ring_end(outline: Outline, start: int) -> int:
    """The index after the last edge of the ring that begins at `start`."""
    end = start + 1
    while end < len(outline) and outline[end - 1, 1] != outline[start, 0]:
        end += 1
    return end


@leaf
def area(outline: Outline) -> float:
    """Negative for a hole's ring."""
    total = 0.0
    for i in range(len(outline)):
        total += cross(outline[i, 0] - outline[0, 0], outline[i, 1] - outline[0, 0])
    return total / 2


@leaf
def perimeter(outline: Outline) -> float:
    total = 0.0
    for i in range(len(outline)):
        total += norm(outline[i, 1] - outline[i, 0])
    return total


@leaf
def centroid(outline: Outline) -> complex:
    origin, moment, weight = outline[0, 0], 0j, 0.0
    for i in range(len(outline)):
        tail, head = outline[i, 0] - origin, outline[i, 1] - origin
        moment += (tail + head) * cross(tail, head)
        weight += cross(tail, head)
    return origin + moment * (1 / (3 * weight)) if weight != 0 else origin


@leaf
def bounds_of(outline: Outline, margin: float) -> Bounds:
    low = high = outline[0, 0]
    for i in range(1, len(outline)):
        low, high = lowest(low, outline[i, 0]), highest(high, outline[i, 0])
    return around(low, high, margin)


@leaf
def _crossing_east_of(tail: complex, head: complex, point: complex) -> float:
    """How far east of the point the edge passes; negative if it does not."""
    if (tail.imag > point.imag) == (head.imag > point.imag):
        return -1.0
    return cross(tail - point, head - point) / (head.imag - tail.imag)


@leaf
def contains(outline: Outline, point: complex) -> bool:
    inside = False
    for i in range(len(outline)):
        inside ^= _crossing_east_of(outline[i, 0], outline[i, 1], point) > 0
    return inside


@leaf
def interior_point(outline: Outline) -> complex:
    """The centroid or, where that lies outside, the middle of the first wing beside it."""
    middle = centroid(outline)
    if contains(outline, middle):
        return middle
    low, high = bounds_of(outline, 0.0)
    west = complex(2 * low.real - high.real, middle.imag)
    first = second = np.inf
    for i in range(len(outline)):
        distance = _crossing_east_of(outline[i, 0], outline[i, 1], west)
        if distance > 0:
            first, second = min(first, distance), min(second, max(first, distance))
    return west + (first + second) / 2 if second < np.inf else outline[0, 0]


@leaf
def nearest_point(outline: Outline, point: complex) -> complex:
    """The point itself if it is inside, else the nearest point of the boundary."""
    if contains(outline, point):
        return point
    best, least = point, np.inf
    for i in range(len(outline)):
        foot = nearest_on_segment(point, outline[i, 0], outline[i, 1])
        if dot(foot - point, foot - point) < least:
            best, least = foot, dot(foot - point, foot - point)
    return best


@leaf
def approach_segment(
    outline: Outline, tail: complex, head: complex, limit: float
) -> tuple[float, complex, complex]:
    """The distance from the boundary to a segment, up to the limit, and the two points."""
    here = there = tail
    window = around(tail, head, limit)
    for i in range(len(outline)):
        if not is_outside(outline[i, 0], outline[i, 1], window):
            mine, theirs = closest_points(outline[i, 0], outline[i, 1], tail, head)
            if norm(mine - theirs) < limit:
                limit, here, there = norm(mine - theirs), mine, theirs
    return limit, here, there


@leaf
def approach(first: Outline, second: Outline, limit: float) -> tuple[float, complex, complex]:
    """The distance between two shapes, up to the limit, and the nearest point of each."""
    here = there = first[0, 0]
    window = bounds_of(first, limit)
    for i in range(len(second)):
        if not is_outside(second[i, 0], second[i, 1], window):
            distance, mine, theirs = approach_segment(first, second[i, 0], second[i, 1], limit)
            if distance < limit:
                limit, here, there = distance, mine, theirs
                if distance == 0:
                    return 0.0, here, there
    if contains(second, first[0, 0]):
        return 0.0, first[0, 0], first[0, 0]
    if contains(first, second[0, 0]):
        return 0.0, second[0, 0], second[0, 0]
    return limit, here, there


@leaf
def least_width(outline: Outline) -> float:
    """The width of the narrowest strip that holds the shape, found by wrapping its hull."""
    start = outline[0, 0]
    for i in range(len(outline)):
        if precedes(outline[i, 0], start):
            start = outline[i, 0]
    corner, least = start, np.inf
    for _ in range(len(outline)):
        following = corner
        for i in range(len(outline)):
            ahead, other = following - corner, outline[i, 0] - corner
            side = cross(ahead, other)
            if side < 0 or (side == 0 and dot(other, other) > dot(ahead, ahead)):
                following = outline[i, 0]
        along, width = unit(following - corner), 0.0
        for i in range(len(outline)):
            width = max(width, abs(cross(along, outline[i, 0] - corner)))
        corner, least = following, min(least, width)
        if corner == start:
            break
    return least


@kernel
def polygons_of(outline: Outline) -> list[Outline]:
    """Each outer ring, followed by its holes."""
    rings, start = [], 0
    while start < len(outline):
        rings.append(outline[start : ring_end(outline, start)])
        start += len(rings[-1])
    shells = [ring for ring in rings if area(ring) > 0]
    areas, polygons, sizes = (
        [area(shell) for shell in shells],
        shells.copy(),
        [len(shell) for shell in shells],
    )
    for hole in rings:
        if area(hole) < 0:
            owner, least = -1, np.inf
            for i, shell in enumerate(shells):
                if areas[i] < least and contains(shell, (hole[0, 0] + hole[0, 1]) * 0.5):
                    owner, least = i, areas[i]
            if owner >= 0:
                polygons[owner], sizes[owner] = appended(polygons[owner], sizes[owner], hole)
    return [polygons[i][: sizes[i]] for i in range(len(polygons))]


@kernel
def thinned(outline: Outline, tolerance: float) -> Outline:
    """Without the vertices that lie within the tolerance of a straight line.

    A ring that is thinner than the tolerance disappears.
    """
    result, used, start = new_outline(len(outline)), 0, 0
    corners = np.empty(len(outline) + 1, np.complex128)
    pending = np.empty(len(outline) + 1, np.int64)
    while start < len(outline):
        ring = outline[start : ring_end(outline, start)]
        start += len(ring)
        count = _douglas_peucker(ring, tolerance, corners, pending)
        if count >= 3:
            used = put_ring(result, used, corners[:count])
    return result[:used]


@leaf
def _douglas_peucker(ring: Outline, tolerance: float, corners: Points, pending: np.ndarray) -> int:
    size = len(ring)
    here, depth, count = 0, 1, 0
    pending[0] = size
    while depth:
        there = pending[depth - 1]
        tail, head = ring[here, 0], ring[there - 1, 1]
        furthest, most = -1, tolerance
        for i in range(here + 1, there):
            distance = distance_to_segment(ring[i, 0], tail, head)
            if distance > most:
                furthest, most = i, distance
        if furthest >= 0:
            pending[depth] = furthest
            depth += 1
            continue
        # The method keeps its splitting points even where they turn out to be in line.
        if count == 0 or distance_to_segment(tail, corners[count - 1], head) > tolerance:
            corners[count] = tail
            count += 1
        here, depth = there, depth - 1
    if count > 3 and distance_to_segment(corners[0], corners[count - 1], corners[1]) <= tolerance:
        count -= 1
        corners[0] = corners[count]
    return count
