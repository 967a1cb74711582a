"""The matcher's kernels: how near shapes lie, and how much they overlap."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.frames import to_crs, to_map
from scalewright.geometry.boxes import box_around
from scalewright.geometry.flat import Flat
from scalewright.geometry.index import Index, query
from scalewright.geometry.outlines import (
    approach,
    area,
    bounds_of,
    centroid,
    nearest_point,
    new_outline,
)
from scalewright.geometry.vectors import (
    Floats,
    Indices,
    Outline,
    Points,
    Record,
    Records,
    around,
    distance_to_segment,
    norm,
    segments_cross,
)
from scalewright.network import Network


@kernel
def centroids_and_fullness(flat: Flat, frames: Records) -> tuple[Points, Floats]:
    centroids, fullness = np.empty(len(frames), np.complex128), np.empty(len(frames))
    room = _room_for(flat)
    for i in range(len(frames)):
        outline = room[: _put_in_frame(room, flat, i, frames[i])]
        box = box_around(outline)
        centroids[i] = to_crs(frames[i], centroid(outline))
        fullness[i] = area(outline) / (box.length * box.width)
    return centroids, fullness


@kernel
def near_bounds(bounds: Outline, margins: Floats, others: Index) -> Indices:
    """A row for each of the bounds with each other that its margin meets."""
    pairs, found = [], np.empty(len(others.bounds) + 1, np.int64)
    for i in range(len(bounds)):
        for other in found[: query(others, around(bounds[i, 0], bounds[i, 1], margins[i]), found)]:
            pairs.append(i)
            pairs.append(other)
    return np.array(pairs, np.int64).reshape(-1, 2)


@kernel
def measured(
    pairs: Indices, these: Flat, those: Flat, frames: Records, anchors: Points, limit: float
) -> tuple[Floats, Floats, Points]:
    """For each pair the gap, up to the limit, and the overlap; and the point of the second that
    is nearest to the anchor of the first.
    """
    gaps, overlaps = np.empty(len(pairs)), np.zeros(len(pairs))
    feet = np.empty(len(pairs), np.complex128)
    room, other_room = _room_for(these), _room_for(those)
    for k in range(len(pairs)):
        frame = frames[pairs[k, 0]]
        this = room[: _put_in_frame(room, these, pairs[k, 0], frame)]
        that = other_room[: _put_in_frame(other_room, those, pairs[k, 1], frame)]
        gaps[k] = approach(this, that, limit)[0]
        anchor = anchors[pairs[k, 0]]
        foot = nearest_point(that, to_map(frame, anchor))
        feet[k] = anchor if norm(foot - to_map(frame, anchor)) == 0 else to_crs(frame, foot)
        if gaps[k] == 0:
            overlaps[k] = overlap(this, that)
    return gaps, overlaps, feet


@kernel
def crosses_road(network: Network, tails: Points, heads: Points) -> np.ndarray:
    crosses, found = np.zeros(len(tails), np.bool_), np.empty(len(network.segments) + 1, np.int64)
    for k in range(len(tails)):
        if tails[k] != heads[k]:
            count = query(network.segment_index, around(tails[k], heads[k], 0.0), found)
            for road in found[:count]:
                ends = network.segments[road]
                crosses[k] |= segments_cross(tails[k], heads[k], ends[0], ends[1])
    return crosses


@kernel
def near_road(network: Network, places: Points, frames: Records, within: float) -> np.ndarray:
    """Which places are within so many millimetres of the ground that a road keeps clear."""
    is_near, found = np.zeros(len(places), np.bool_), np.empty(len(network.segments) + 1, np.int64)
    widest = 0.0
    for clearance in network.clearances:
        widest = max(widest, clearance)
    for k in range(len(places)):
        frame, place = frames[k], places[k]
        window = around(place, place, (widest + within) / (frame["a"] - norm(frame["b"])))
        for road in found[: query(network.segment_index, window, found)]:
            tail, head = network.segments[road, 0], network.segments[road, 1]
            away = distance_to_segment(
                to_map(frame, place), to_map(frame, tail), to_map(frame, head)
            )
            is_near[k] |= away < network.clearances[road] + within
    return is_near


@kernel
def one_to_one(
    firsts: Indices, seconds: Indices, first_is_taken: np.ndarray, second_is_taken: np.ndarray
) -> np.ndarray:
    """Which pairs are kept, if each is whose two members are still free. It marks them taken."""
    is_kept = np.zeros(len(firsts), np.bool_)
    for k in range(len(firsts)):
        if not (first_is_taken[firsts[k]] or second_is_taken[seconds[k]]):
            is_kept[k] = first_is_taken[firsts[k]] = second_is_taken[seconds[k]] = True
    return is_kept


@leaf
def overlap(first: Outline, second: Outline) -> float:
    """The area that two polygons share.

    A polygon is the signed sum of the trapezoids under its edges, so what two share is the signed
    sum of what their trapezoids share. That needs no topology, and so cannot fail.
    """
    floor, total = bounds_of(first, 0.0)[0].imag, 0.0
    for i in range(len(first)):
        a, b = first[i, 0], first[i, 1]
        for j in range(len(second)):
            c, d = second[j, 0], second[j, 1]
            west = max(min(a.real, b.real), min(c.real, d.real))
            east = min(max(a.real, b.real), max(c.real, d.real))
            if west < east:
                this_west, this_east = _height(a, b, west), _height(a, b, east)
                excess = _mean_above_zero(
                    this_west - _height(c, d, west), this_east - _height(c, d, east)
                )
                shared = (east - west) * ((this_west + this_east) / 2 - excess - floor)
                total += shared if (a.real < b.real) == (c.real < d.real) else -shared
    return max(total, 0.0)


@leaf
def _height(tail: complex, head: complex, x: float) -> float:
    return tail.imag + (head.imag - tail.imag) * ((x - tail.real) / (head.real - tail.real))


@leaf
def _mean_above_zero(start: float, end: float) -> float:
    """The mean of a linear function's positive part."""
    high, low = max(start, end), min(start, end)
    if low >= 0:
        return (high + low) / 2
    return high * high / (2 * (high - low)) if high > 0 else 0.0


@kernel
def _room_for(flat: Flat) -> Outline:
    most = 0
    for i in range(len(flat.starts) - 1):
        most = max(most, flat.starts[i + 1] - flat.starts[i])
    return new_outline(most)


@leaf
def _put_in_frame(room: Outline, flat: Flat, number: int, frame: Record) -> int:
    first, count = flat.starts[number], flat.starts[number + 1] - flat.starts[number]
    for i in range(count):
        for end in range(2):
            room[i, end] = to_map(frame, flat.edges[first + i, end])
    return count
