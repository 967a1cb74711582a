"""From sited footprints and roads to the network's inputs."""

from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel
from scalewright.frames import area_factor, outlines_in_frame, roads_in_frame
from scalewright.generalisation.survey import Survey
from scalewright.geometry.boxes import box_around
from scalewright.geometry.flat import Flat, flattened
from scalewright.geometry.index import Index, index_of
from scalewright.geometry.outlines import bounds_of, new_outline
from scalewright.geometry.vectors import Floats, Indices, Outline, Records
from scalewright.network import Network
from scalewright.operators.block.bodies import Roads
from scalewright.operators.block.graph import block_features, graph_of, put_edge, put_node
from scalewright.operators.block.raster import cut_windows, new_canvas
from scalewright.operators.block.scene import (
    CHANNELS,
    EDGE_FEATURES,
    NEIGHBOURS,
    NODE_FEATURES,
    WINDOW_PIXELS,
    Scene,
)

_CELL = 2.0


class Described(NamedTuple):
    scene: Scene
    footprints: Indices  # that each of the scene's rows describes
    order: Indices  # the scene's rows, unit by unit and within each by place


def describe(survey: Survey, first: int, last: int, use_roads: bool) -> Described:
    """Describe a range of the survey's units."""
    footprints, units = survey.footprints, survey.plan.units
    starts = units.starts[first : last + 1]
    members = units.members[starts[0] : starts[-1]]
    unit = np.repeat(np.arange(last - first), np.diff(starts))
    members = members[np.lexsort((footprints.hashes[members], -footprints.areas[members], unit))]
    scene = Scene(
        np.zeros((len(members), NODE_FEATURES), np.float32),
        np.zeros((len(members), WINDOW_PIXELS, WINDOW_PIXELS, CHANNELS), np.uint8),
        np.zeros((len(members), NEIGHBOURS, EDGE_FEATURES), np.float32),
        np.zeros((len(members), NEIGHBOURS), np.int64),
    )
    order = _describe_units(
        scene,
        units.frames[first:last],
        units.block_areas[first:last] if use_roads else np.full(last - first, np.inf),
        starts - starts[0],
        flattened(footprints.polygons[members]),
        footprints.areas[members],
        survey.network,
        survey.brief.specification.legibility.road_gap,
        use_roads,
    )
    return Described(scene, members, order)


@kernel
def _describe_units(
    scene: Scene,
    frames: Records,
    block_areas: Floats,
    starts: Indices,
    outlines: Flat,
    ground_areas: Floats,
    network: Network,
    road_gap: float,
    use_roads: bool,
) -> Indices:
    order, canvas = np.empty(len(ground_areas), np.int64), new_canvas()
    found = np.empty(len(network.segments) + 1, np.int64)
    for unit in range(len(frames)):
        frame, first, last = frames[unit], starts[unit], starts[unit + 1]
        edges, own, _ = outlines_in_frame(frame, outlines.edges, outlines.starts[first : last + 1])
        segments, clearances = roads_in_frame(frame, network, found)
        count = len(segments) * use_roads
        index, roads = _squared(edges, own, segments[:count], clearances[:count] - road_gap)
        graph = graph_of(edges, own, index, roads)
        block = block_features(graph.bodies, block_areas[unit] * area_factor(frame))
        by_place = cut_windows(scene.windows[first:last], canvas, graph, index, roads)
        for i in range(last - first):
            order[first + i] = first + by_place[i]
            put_node(scene.nodes[first + i], graph, i, block, ground_areas[first + i])
            for k in range(NEIGHBOURS):
                scene.neighbours[first + i, k] = first + graph.neighbours[i, k]
                if graph.neighbours[i, k] != i:
                    put_edge(scene.edges[first + i, k], graph, i, k)
    return order


@kernel
def _squared(
    edges: Outline, starts: Indices, segments: Outline, half_widths: Floats
) -> tuple[Index, Roads]:
    """Turn all square to the largest building, so that pixels owe nothing to the CRS. Index it."""
    box = box_around(edges[: starts[1]])
    for lines in (edges, segments):
        for i in range(len(lines)):
            for end in range(2):
                lines[i, end] = (lines[i, end] - box.centre) * box.axis.conjugate()
    bounds = new_outline(len(starts) - 1)
    for k in range(len(bounds)):
        bounds[k, 0], bounds[k, 1] = bounds_of(edges[starts[k] : starts[k + 1]], 0.0)
    found = np.empty(len(segments) + 1, np.int64)
    roads = Roads(segments, half_widths, index_of(segments, half_widths, _CELL), found)
    return index_of(bounds, np.zeros(len(bounds)), _CELL), roads
