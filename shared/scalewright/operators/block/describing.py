"""From sited footprints and roads to the network's inputs."""

from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel
from scalewright.footprints import Footprints
from scalewright.frames import area_factor, outlines_in_frame, roads_in_frame, to_crs
from scalewright.generalisation.survey import Survey
from scalewright.geometry.boxes import Box, box_around
from scalewright.geometry.flat import Flat, flattened
from scalewright.geometry.index import Index, index_of
from scalewright.geometry.outlines import bounds_of, new_outline
from scalewright.geometry.vectors import Floats, Indices, Outline, Points, Records
from scalewright.network import Network
from scalewright.operators.block.bodies import Roads
from scalewright.operators.block.graph import block_features, graph_of, put_edge, put_node
from scalewright.operators.block.raster import cut_windows, new_canvas, window_corners
from scalewright.operators.block.scene import (
    CHANNELS,
    EDGE_FEATURES,
    NEIGHBOURS,
    NODE_FEATURES,
    WINDOW_PIXELS,
    Scene,
)
from scalewright.units import Units

_CELL = 2.0


class Described(NamedTuple):
    scene: Scene
    footprints: Indices  # that each of the scene's rows describes
    order: Indices  # the scene's rows, unit by unit and within each by place
    corners: Points  # for each row, its `window_corners` in the CRS


def describe(survey: Survey, first: int, last: int, use_roads: bool) -> Described:
    """Describe a range of the survey's units."""
    units, road_gap = survey.plan.units, survey.brief.specification.legibility.road_gap
    starts = units.starts[first : last + 1]
    members, span = units.members[starts[0] : starts[-1]], slice(first, last)
    some = Units(members, starts - starts[0], units.frames[span], units.block_areas[span])
    return describe_units(survey.footprints, some, survey.network, road_gap, use_roads)


def describe_units(
    footprints: Footprints, units: Units, network: Network, road_gap: float, use_roads: bool
) -> Described:
    members, count = units.members, len(units.frames)
    unit = np.repeat(np.arange(count), np.diff(units.starts))
    members = members[np.lexsort((footprints.hashes[members], -footprints.areas[members], unit))]
    scene = Scene(
        np.zeros((len(members), NODE_FEATURES), np.float32),
        np.zeros((len(members), WINDOW_PIXELS, WINDOW_PIXELS, CHANNELS), np.uint8),
        np.zeros((len(members), NEIGHBOURS, EDGE_FEATURES), np.float32),
        np.zeros((len(members), NEIGHBOURS), np.int64),
    )
    corners = np.empty((len(members), 3), np.complex128)
    order = _describe_units(
        scene,
        corners,
        units.frames,
        units.block_areas if use_roads else np.full(count, np.inf),
        units.starts,
        flattened(footprints.polygons[members]),
        footprints.areas[members],
        network,
        road_gap,
        use_roads,
    )
    return Described(scene, members, order, corners)


@kernel
def _describe_units(
    scene: Scene,
    corners: Points,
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
        box = box_around(edges[: own[1]])
        index, roads = _squared(box, edges, own, segments[:count], clearances[:count] - road_gap)
        graph = graph_of(edges, own, index, roads)
        block = block_features(graph.bodies, block_areas[unit] * area_factor(frame))
        by_place = cut_windows(scene.windows[first:last], canvas, graph, index, roads)
        for i in range(last - first):
            order[first + i] = first + by_place[i]
            put_node(scene.nodes[first + i], graph, i, block, ground_areas[first + i])
            for k, corner in enumerate(window_corners(graph, i)):
                corners[first + i, k] = to_crs(frame, box.centre + corner * box.axis)
            for k in range(NEIGHBOURS):
                scene.neighbours[first + i, k] = first + graph.neighbours[i, k]
                if graph.neighbours[i, k] != i:
                    put_edge(scene.edges[first + i, k], graph, i, k)
    return order


@kernel
def _squared(
    box: Box, edges: Outline, starts: Indices, segments: Outline, half_widths: Floats
) -> tuple[Index, Roads]:
    """Turn all square to the largest one's box, so that pixels owe nothing to the CRS. Index it."""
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
