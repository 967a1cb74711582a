"""A block's graph: who is next to whom, and the measures of its nodes and edges."""

import math
from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel, leaf, view
from scalewright.geometry.boxes import distance_to_box, grain_of, separation
from scalewright.geometry.index import Index, query
from scalewright.geometry.outlines import approach, bounds_of, perimeter
from scalewright.geometry.sets import unite
from scalewright.geometry.vectors import Floats, Indices, Outline, Record, Records, dot, norm
from scalewright.operators.block.bodies import (
    GAP,
    SIDE,
    Roads,
    bodies_of,
    box_of,
    clusters_of,
    symbol_of,
)
from scalewright.operators.block.scene import NEIGHBOURS

_TOUCHING = 0.03
_SIGHT = 1.5
_RADII = (0.42, 0.84, 1.5)
_SHORT_WALL = 0.25
_OPEN_COUNTRY = 1e4  # square millimetres


class Graph(NamedTuple):
    edges: Outline
    starts: Indices
    bodies: Records
    touching: Records  # for each footprint, the cluster of those that touch
    crowded: Records  # and of those that are too close to be told apart
    neighbours: Indices  # the nearest, and last the leader of those that touch; or itself
    gaps: Floats  # to each of them
    surroundings: Floats  # within each radius: how many others, their area, that of the larger


@kernel
def graph_of(edges: Outline, starts: Indices, index: Index, roads: Roads) -> Graph:
    bodies, count = bodies_of(edges, starts, roads), len(starts) - 1
    neighbours, gaps = np.empty((count, NEIGHBOURS), np.int64), np.empty((count, NEIGHBOURS))
    graph = Graph(edges, starts, bodies, bodies, bodies, neighbours, gaps, np.zeros((count, 9)))
    touching, crowded, found = np.arange(count), np.arange(count), np.empty(count + 1, np.int64)
    for i in range(count):
        near = query(index, bounds_of(outline_at(graph, i), _SIGHT), found)
        _link(graph, i, found[:near], touching, crowded)
    clusters = clusters_of(bodies, touching, edges, starts, roads)
    for i in range(count):
        neighbours[i, -1], gaps[i, -1] = clusters[i]["leader"], 0.0
    wider = clusters_of(bodies, crowded, edges, starts, roads)
    return Graph(edges, starts, bodies, clusters, wider, neighbours, gaps, graph.surroundings)


@view
def outline_at(graph: Graph, i: int) -> Outline:
    return graph.edges[graph.starts[i] : graph.starts[i + 1]]


@leaf
def _link(graph: Graph, i: int, others: Indices, touching: Indices, crowded: Indices) -> None:
    body, nearest, keys = graph.bodies[i], graph.neighbours[i], graph.gaps[i]
    for k in range(NEIGHBOURS):
        nearest[k], keys[k] = i, _SIGHT
    for j in others:
        if j == i:
            continue
        other = graph.bodies[j]
        distance = norm(other["centroid"] - body["centroid"])
        for k in range(len(_RADII)):
            if distance < _RADII[k]:
                graph.surroundings[i, 3 * k] += 1
                graph.surroundings[i, 3 * k + 1] += min(other["area"], 1.0)
                graph.surroundings[i, 3 * k + 2] += min(other["area"], 1.0) * (j < i)
        key = max(0.0, separation(box_of(body), box_of(other))[0])
        if key < GAP and j > i:
            gap = approach(outline_at(graph, i), outline_at(graph, j), GAP)[0]
            if gap < GAP:
                unite(crowded, i, j)
            if gap < _TOUCHING:
                unite(touching, i, j)
        # Of those that are equally near, the ones with the nearest middles.
        key, slot = key + 0.05 * min(distance, 4.0), NEIGHBOURS - 1
        while slot > 0 and key < keys[slot - 1]:
            nearest[slot], keys[slot], slot = nearest[slot - 1], keys[slot - 1], slot - 1
        nearest[slot], keys[slot] = j, key
    for k in range(NEIGHBOURS - 1):
        if nearest[k] != i:
            keys[k] = approach(outline_at(graph, i), outline_at(graph, nearest[k]), _SIGHT)[0]


@leaf
def axes_of(graph: Graph, i: int) -> tuple[complex, complex]:
    """A building's own axes, pointing away from its road, or else from its nearest neighbour.

    All its measures are taken along these, so they do not change if the map is turned or mirrored.
    """
    body = graph.bodies[i]
    away = body["from_road"] or body["centre"] - graph.bodies[graph.neighbours[i, 0]]["centre"]
    along, across = body["axis"], body["axis"] * 1j
    if abs(dot(along, away)) > abs(dot(across, away)):
        along, across = across, along
    return along * math.copysign(1, dot(along, away)), across * math.copysign(1, dot(across, away))


@leaf
def block_features(bodies: Records, block_area: float) -> tuple[float, float, float, float]:
    built = needed = 0.0
    for body in bodies:
        side = math.sqrt(body["area"])
        built, needed = built + (side + GAP / 8) ** 2, needed + (max(side, SIDE) + GAP) ** 2
    size = min(block_area, _OPEN_COUNTRY)
    count = min(len(bodies), 200)
    return math.log(size), min(built / block_area, 1), min(needed / block_area, 6), math.log(count)


@leaf
def put_node(
    row: np.ndarray, graph: Graph, i: int, block: tuple[float, ...], ground_m2: float
) -> None:
    body, outline, (along, across) = graph.bodies[i], outline_at(graph, i), axes_of(graph, i)
    grain, short, length = 0j, 0.0, perimeter(outline)
    for k in range(len(outline)):
        wall = outline[k, 1] - outline[k, 0]
        grain += grain_of(wall) * norm(wall)
        short += norm(wall) * (norm(wall) < _SHORT_WALL)
    own = (
        math.log(min(max(ground_m2, 4.0), 4e3)),
        math.log(min(len(outline), 64)),
        norm(grain) / length,
        short / length,
        4 * math.sqrt(body["area"]) / length,
        body["road_width"],
        dot(body["from_road"], along),
        abs(dot(body["axis"], along)),
        math.log(min(graph.touching[i]["count"], 100)),
        math.log(min(graph.crowded[i]["count"], 100)),
        1.0 * (graph.touching[i]["leader"] == i),
        1.0 * (graph.crowded[i]["leader"] == i),
        math.sqrt(graph.gaps[i, 0]),
    )
    at = _put(row, _put(row, 0, own), block)
    for k in range(graph.surroundings.shape[1]):
        row[at + k] = math.sqrt(min(graph.surroundings[i, k], 100.0))
    at += graph.surroundings.shape[1]
    for whole in (body, graph.touching[i], graph.crowded[i]):
        at = _put(row, at, _body_features(whole, along, across))


@leaf
def _body_features(body: Record, along: complex, across: complex) -> tuple[float, ...]:
    symbol = symbol_of(body)
    move = symbol.centre - body["centroid"]
    return (
        _log(body["area"], 0.002, 50),
        _log(body["length"], 0.04, 20),
        _log(body["width"], 0.04, 20),
        min(body["width"], 2 * SIDE),
        min(body["area"] / (body["length"] * body["width"]), 1.0),
        _log(symbol.length * symbol.width / body["area"], 1, 2),
        body["road_gap"],
        min(body["road_gap"], GAP),
        _soft(dot(move, along), GAP),
        _soft(dot(move, across), GAP),
        _soft(norm(move), GAP / 2),
        _soft(body["squeeze"], GAP / 2),
        body["clear_area"] / body["area"],
        _soft(norm(body["clear_moment"] / body["clear_area"] - body["centroid"]), GAP / 2),
        _soft(norm(body["pressure"]) / body["area"], GAP / 2),
    )


@leaf
def put_edge(row: np.ndarray, graph: Graph, i: int, k: int) -> None:
    j, gap, (along, across) = graph.neighbours[i, k], graph.gaps[i, k], axes_of(graph, i)
    body, other, own, theirs = (
        graph.bodies[i],
        graph.bodies[j],
        graph.touching[i],
        graph.touching[j],
    )
    offset, is_apart = other["centre"] - body["centre"], own["leader"] != theirs["leader"]
    room, away = separation(symbol_of(own), symbol_of(theirs))
    lacking = min(max(GAP - room, 0.0), 3 * GAP) * is_apart / GAP
    features = (
        1.0,
        1.0 * (k == NEIGHBOURS - 1),
        1.0 * is_apart,
        1.0 * (graph.crowded[i]["leader"] == graph.crowded[j]["leader"]),
        2 * _soft(gap, GAP),
        math.exp(-gap / _TOUCHING),
        2 * _soft(dot(offset, along), 2 * SIDE),
        2 * _soft(dot(offset, across), 2 * SIDE),
        2 * _soft(abs(dot(offset, along)), 2 * SIDE),
        2 * _soft(abs(dot(offset, across)), 2 * SIDE),
        _log(other["area"] / body["area"], 0.1, 10),
        _log(theirs["area"] / own["area"], 0.1, 10),
        abs(_log(theirs["area"] / own["area"], 0.1, 10)),
        1.0 * (theirs["area"] > 1.000001 * own["area"]),
        dot(grain_of(own["axis"]), grain_of(theirs["axis"])),
        2 * _soft(room, GAP) * is_apart,
        lacking,
        lacking * dot(away, along),
        lacking * dot(away, across),
        2 * _soft(distance_to_box(symbol_of(theirs), body["centroid"]), 2 * SIDE),
    )
    _put(row, 0, features)


@leaf
def _put(row: np.ndarray, at: int, values: tuple[float, ...]) -> int:
    for k in range(len(values)):
        row[at + k] = values[k]
    return at + len(values)


@leaf
def _log(value: float, least: float, most: float) -> float:
    return math.log(min(max(value, least), most))


@leaf
def _soft(length: float, typical: float) -> float:
    """From -1 to 1, and finest below the typical length."""
    return length / (abs(length) + typical)
