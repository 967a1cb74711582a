"""Measuring a body: one footprint, or a cluster of them. Lengths are map millimetres."""

import math
from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.boxes import Box, box_around, box_bounds, half_extent
from scalewright.geometry.index import Index, query
from scalewright.geometry.outlines import (
    appended,
    approach_segment,
    area,
    bounds_of,
    centroid,
    new_outline,
)
from scalewright.geometry.sets import listed
from scalewright.geometry.vectors import (
    Floats,
    Indices,
    Outline,
    Record,
    Records,
    nearest_on_segment,
    norm,
    unit,
)

# Typical sizes of a map. They make the measures easier to learn from, and bind no style.
SIDE = 0.35
GAP = 0.2
ROAD_GAP = 0.1
# Roads further off than this count as absent.
ROAD_SIGHT = 1.5
_PUSHES = 4

BODY = np.dtype(
    [
        ("centre", "c16"),  # of its box
        ("axis", "c16"),
        ("length", "f8"),
        ("width", "f8"),
        ("area", "f8"),
        ("centroid", "c16"),
        ("count", "i8"),  # of footprints
        ("leader", "i8"),  # the largest of them
        ("road_gap", "f8"),  # from its outline to the nearest road's symbol
        ("road_width", "f8"),  # of that symbol
        ("from_road", "c16"),  # the direction away from it, or zero
        ("clear_area", "f8"),  # about how much of it is outside the roads' margins
        ("clear_moment", "c16"),  # that area times its centroid
        ("pressure", "c16"),  # over its footprints, the sum of area times depth in a road's margin
        ("push", "c16"),  # the move that takes its symbol off the roads
        ("squeeze", "f8"),  # how far it is still on one after that
    ],
    align=True,
)


class Roads(NamedTuple):
    segments: Outline
    half_widths: Floats
    segment_index: Index
    found: Indices  # result of the latest query


@kernel
def bodies_of(edges: Outline, starts: Indices, roads: Roads) -> Records:
    bodies = np.zeros(len(starts) - 1, BODY)
    for k in range(len(bodies)):
        outline, body = edges[starts[k] : starts[k + 1]], bodies[k]
        body["count"], body["leader"] = 1, k
        _find_road(body, outline, roads)
        _measure(body, outline, roads)
        _cut_back(body)
    return bodies


@kernel
def clusters_of(
    bodies: Records, parents: Indices, edges: Outline, starts: Indices, roads: Roads
) -> Records:
    """For each footprint, the body of all that are in its set. The largest come first."""
    clusters, (members, firsts) = bodies.copy(), listed(parents)
    outline = new_outline(0)
    for number in range(len(firsts) - 1):
        own, used = members[firsts[number] : firsts[number + 1]], 0
        if len(own) == 1:
            continue
        cluster = clusters[own[0]]
        cluster["count"] = len(own)
        for k in own:
            outline, used = appended(outline, used, edges[starts[k] : starts[k + 1]])
        for k in own[1:]:
            cluster["road_gap"] = min(cluster["road_gap"], bodies[k]["road_gap"])
            cluster["clear_area"] += bodies[k]["clear_area"]
            cluster["clear_moment"] += bodies[k]["clear_moment"]
            cluster["pressure"] += bodies[k]["pressure"]
        _measure(cluster, outline[:used], roads)
        for k in own[1:]:
            clusters[k] = clusters[own[0]]
    return clusters


@leaf
def box_of(body: Record) -> Box:
    return Box(body["centre"], body["axis"], body["length"], body["width"])


@leaf
def symbol_of(body: Record) -> Box:
    """A rectangle of the body's area but of legible size, moved off the roads."""
    shrink = math.sqrt(min(1.0, body["area"] / (body["length"] * body["width"])))
    length, width = max(SIDE, shrink * body["length"]), max(SIDE, shrink * body["width"])
    return Box(body["centre"] + body["push"], body["axis"], length, width)


@leaf
def _measure(body: Record, outline: Outline, roads: Roads) -> None:
    body["centre"], body["axis"], body["length"], body["width"] = box_around(outline)
    body["area"], body["centroid"], body["push"] = area(outline), centroid(outline), 0j
    for _ in range(_PUSHES):
        body["squeeze"], away = _deepest_road(symbol_of(body), roads)
        if body["squeeze"] == 0:
            break
        body["push"] += away * (body["squeeze"] + 0.004)


@leaf
def _cut_back(body: Record) -> None:
    depth, away = max(0.0, ROAD_GAP - body["road_gap"]), body["from_road"]
    lost = min(0.9, depth / (2 * half_extent(box_of(body), away))) if depth else 0.0
    body["clear_area"], body["pressure"] = body["area"] * (1 - lost), body["area"] * depth * away
    body["clear_moment"] = body["clear_area"] * (body["centroid"] + away * (depth / 2))


@leaf
def _find_road(body: Record, outline: Outline, roads: Roads) -> None:
    middle, body["road_gap"] = centroid(outline), ROAD_SIGHT
    found = query(roads.segment_index, bounds_of(outline, ROAD_SIGHT), roads.found)
    for road in roads.found[:found]:
        tail, head, half = roads.segments[road, 0], roads.segments[road, 1], roads.half_widths[road]
        gap = approach_segment(outline, tail, head, body["road_gap"] + half)[0] - half
        if gap < body["road_gap"] - 1e-6:
            body["road_gap"], body["road_width"] = gap, 2 * half
            body["from_road"] = unit(middle - nearest_on_segment(middle, tail, head))


@leaf
def _deepest_road(box: Box, roads: Roads) -> tuple[float, complex]:
    """How far a box is within a road's margin at worst, and the way out."""
    deepest, way_out = 0.0, 0j
    for road in roads.found[: query(roads.segment_index, box_bounds(box, ROAD_GAP), roads.found)]:
        tail, head = roads.segments[road, 0], roads.segments[road, 1]
        offset = box.centre - nearest_on_segment(box.centre, tail, head)
        away = unit(offset)
        depth = roads.half_widths[road] + ROAD_GAP + half_extent(box, away) - norm(offset)
        if depth > deepest:
            deepest, way_out = depth, away
    return deepest, way_out
