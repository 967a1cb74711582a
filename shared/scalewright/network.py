"""The drawn barriers as indexed segments, which kernels can search."""

from typing import NamedTuple

import numpy as np
import shapely
from pyproj import CRS

from scalewright.barriers import DrawnBarriers
from scalewright.compiling import kernel
from scalewright.footprints import Footprints
from scalewright.geometry.flat import flattened, points_of
from scalewright.geometry.index import Index, index_of, query
from scalewright.geometry.outlines import approach_segment, bounds_of
from scalewright.geometry.vectors import Floats, Indices, Outline, Points
from scalewright.ground import nominal_metres
from scalewright.specification import Legibility

_CELL_M = 60.0
_TOUCHING = 1e-12
_NEAR_M = 5_000.0


class Network(NamedTuple):
    segments: Outline  # in the CRS
    clearances: Floats  # in map millimetres from the centre line
    segment_index: Index


def network_of(barriers: DrawnBarriers, crs: CRS, rules: Legibility) -> Network:
    points = points_of(barriers.lines)
    line = np.repeat(np.arange(len(barriers.lines)), shapely.get_num_coordinates(barriers.lines))
    is_segment = (line[1:] == line[:-1]) & (points[1:] != points[:-1])
    # Sorting each pair of ends makes the direction of digitising irrelevant.
    segments = np.sort(np.stack([points[:-1], points[1:]], axis=1)[is_segment], axis=1)
    # Even a line with no width must part two blocks by a whole gap.
    clearances = np.maximum(barriers.widths_mm / 2 + rules.road_gap, rules.min_gap / 2)
    index = index_of(segments, np.zeros(len(segments)), _CELL_M / nominal_metres(crs))
    return Network(segments, clearances[line[1:][is_segment]], index)


def far_apart(buildings: Points, roads: Points, crs: CRS) -> list[str]:
    """A note if no road is anywhere near a building, as when one layer has the wrong CRS.

    Each is given as points, of which only the extent counts.
    """
    for axis in (np.real, np.imag) if len(buildings) and len(roads) else ():
        these, those = axis(buildings), axis(roads)
        if max(those.min() - these.max(), these.min() - those.max()) > _NEAR_M / nominal_metres(
            crs
        ):
            return ["No road lies near any building. Check that each layer has the right CRS."]
    return []


def crossings(network: Network, footprints: Footprints, which: Indices) -> Indices:
    """A row for each pair of one of those footprints and a segment that meets its outline."""
    pairs = _crossings(network, *flattened(footprints.polygons[which]))
    return np.stack([which[pairs[:, 0]], pairs[:, 1]], axis=1)


@kernel
def _crossings(network: Network, edges: Outline, starts: Indices) -> Indices:
    pairs, found = [], np.empty(len(network.segments) + 1, np.int64)
    for i in range(len(starts) - 1):
        outline = edges[starts[i] : starts[i + 1]]
        for road in found[: query(network.segment_index, bounds_of(outline, 0.0), found)]:
            tail, head = network.segments[road, 0], network.segments[road, 1]
            if approach_segment(outline, tail, head, _TOUCHING)[0] < _TOUCHING:
                pairs.append(i)
                pairs.append(road)
    return np.array(pairs, np.int64).reshape(-1, 2)
