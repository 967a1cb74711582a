"""Between shapely's polygons and outlines, many at a time."""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from scalewright.compiling import kernel, leaf
from scalewright.geometry.outlines import area, bounds_of, interior_point, new_outline, ring_end
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Floats, Indices, Outline, Points, cross, precedes


class Flat(NamedTuple):
    """Polygons in one array. Polygon i is `edges[starts[i] : starts[i + 1]]`."""

    edges: Outline
    starts: Indices


def points_of(geometries: Geometries) -> Points:
    return shapely.get_coordinates(geometries).view(np.complex128).ravel()


def coordinates(points: Points) -> Floats:
    return np.ascontiguousarray(points).view(np.float64).reshape(-1, 2)


def flattened(polygons: Geometries) -> Flat:
    """Valid polygons as outlines that do not depend on how their rings were digitised."""
    ring_counts = shapely.get_num_interior_rings(polygons).astype(np.int64) + 1
    ring_sizes = np.repeat(shapely.get_num_coordinates(polygons).astype(np.int64), ring_counts)
    has_holes = ring_counts > 1
    rings = shapely.get_rings(polygons[has_holes])
    ring_sizes[np.repeat(has_holes, ring_counts)] = shapely.get_num_coordinates(rings)
    return Flat(*_flatten(points_of(polygons), ring_sizes, ring_counts))


def as_polygons(flat: Flat) -> Geometries:
    if len(flat.starts) == 1:
        return np.empty(0, object)
    points, ring_starts, polygon_starts = _ragged(*flat)
    offsets = (ring_starts, polygon_starts)
    return shapely.from_ragged_array(shapely.GeometryType.POLYGON, coordinates(points), offsets)


@kernel
def measures(edges: Outline, starts: Indices) -> tuple[Floats, Points, Outline, NDArray[np.uint64]]:
    """Each polygon's area, a point inside it, its bounds, and a hash of its coordinates."""
    count = len(starts) - 1
    areas, anchors = np.empty(count), np.empty(count, np.complex128)
    bounds, hashes = new_outline(count), np.empty(count, np.uint64)
    bits = edges.view(np.uint64)
    for i in range(count):
        outline = edges[starts[i] : starts[i + 1]]
        areas[i], anchors[i] = area(outline), interior_point(outline)
        bounds[i, 0], bounds[i, 1] = bounds_of(outline, 0.0)
        digest = np.uint64(0)
        for edge in range(starts[i], starts[i + 1]):
            digest = _mixed(_mixed(digest + bits[edge, 0]) + bits[edge, 1])
        hashes[i] = digest
    return areas, anchors, bounds, hashes


@leaf
def _mixed(bits: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64. Stored ids derive from it, so it must never change."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def _flatten(points: Points, ring_sizes: Indices, ring_counts: Indices) -> tuple[Outline, Indices]:
    edges, starts = new_outline(len(points)), np.zeros(len(ring_counts) + 1, np.int64)
    used = at = ring = 0
    for polygon in range(len(ring_counts)):
        for k in range(ring_counts[polygon]):
            used = _put_normalised(edges, used, points[at : at + ring_sizes[ring] - 1], k == 0)
            at, ring = at + ring_sizes[ring], ring + 1
        starts[polygon + 1] = used
    return edges[:used], starts


@leaf
def _put_normalised(edges: Outline, used: int, corners: Points, is_shell: bool) -> int:
    """Write a ring from its westernmost corner, with the inside on its left."""
    first, doubled_area = 0, 0.0
    for i in range(1, len(corners)):
        doubled_area += cross(corners[i - 1] - corners[0], corners[i] - corners[0])
        if precedes(corners[i], corners[first]):
            first = i
    step = 1 if (doubled_area > 0) == is_shell else -1
    for i in range(len(corners)):
        tail = corners[(first + step * i) % len(corners)]
        head = corners[(first + step * (i + 1)) % len(corners)]
        if tail != head:
            edges[used, 0], edges[used, 1] = tail, head
            used += 1
    return used


@kernel
def _ragged(edges: Outline, starts: Indices) -> tuple[Points, Indices, Indices]:
    points = np.empty(2 * len(edges), np.complex128)
    ring_starts, polygon_starts = np.zeros(len(edges) + 1, np.int64), np.zeros_like(starts)
    used = rings = 0
    for polygon in range(len(starts) - 1):
        outline, start = edges[starts[polygon] : starts[polygon + 1]], 0
        while start < len(outline):
            end = ring_end(outline, start)
            points[used] = outline[start, 0]
            for i in range(start, end):
                points[used + 1 + i - start] = outline[i, 1]
            used, rings, start = used + 1 + end - start, rings + 1, end
            ring_starts[rings] = used
        polygon_starts[polygon + 1] = rings
    return points[:used], ring_starts[: rings + 1], polygon_starts
