"""Each unit of work has a frame of its own: true map millimetres around its middle."""

import numpy as np
from pyproj import CRS

from scalewright.compiling import kernel, leaf
from scalewright.geometry.index import Index, insert, new_index, query
from scalewright.geometry.outlines import bounds_of, new_outline
from scalewright.geometry.vectors import (
    Bounds,
    Floats,
    Indices,
    Outline,
    Record,
    Records,
    around,
    ascending,
    dot,
    norm,
)
from scalewright.ground import stretch_at
from scalewright.network import Network

FRAME = np.dtype([("origin", "c16"), ("half_size", "c16"), ("a", "f8"), ("b", "c16")])

# Roads further than this from a unit, in millimetres, cannot affect it.
_ROAD_RANGE = 6.0
_CELL = 1.0


def frames_of(bounds: Outline, starts: Indices, crs: CRS, scale: int) -> Records:
    """A frame for each run of bounds."""
    corners = bounds.view(np.float64)
    low = np.minimum.reduceat(corners[:, :2], starts[:-1]).copy().view(np.complex128).ravel()
    high = np.maximum.reduceat(corners[:, 2:], starts[:-1]).copy().view(np.complex128).ravel()
    frames = np.empty(len(low), FRAME)
    frames["origin"], frames["half_size"] = (low + high) / 2, (high - low) / 2
    frames["a"], frames["b"] = (it * (1000 / scale) for it in stretch_at(crs, frames["origin"]))
    return frames


@leaf
def to_map(frame: Record, point: complex) -> complex:
    offset = point - frame["origin"]
    return offset * frame["a"] + offset.conjugate() * frame["b"]


@leaf
def to_crs(frame: Record, point: complex) -> complex:
    offset = point * frame["a"] - point.conjugate() * frame["b"]
    return frame["origin"] + offset * (1 / area_factor(frame))


@leaf
def area_factor(frame: Record) -> float:
    """The square millimetres in a square unit of the CRS."""
    return frame["a"] ** 2 - dot(frame["b"], frame["b"])


@kernel
def outlines_in_frame(
    frame: Record, edges: Outline, starts: Indices
) -> tuple[Outline, Indices, Index]:
    """A run of flat polygons in the frame: their edges, their starts among those, and an index."""
    outlines, own_starts = new_outline(starts[-1] - starts[0]), starts - starts[0]
    for i in range(len(outlines)):
        for end in range(2):
            outlines[i, end] = to_map(frame, edges[starts[0] + i, end])
    index = new_index(len(starts) - 1, _CELL)
    for k in range(len(starts) - 1):
        insert(index, bounds_of(outlines[own_starts[k] : own_starts[k + 1]], 0.0))
    return outlines, own_starts, index


@leaf
def road_range(frame: Record) -> Bounds:
    """In the CRS, the bounds that a road must meet to affect the unit."""
    margin = _ROAD_RANGE / (frame["a"] - norm(frame["b"]))
    return around(
        frame["origin"] - frame["half_size"], frame["origin"] + frame["half_size"], margin
    )


@kernel
def roads_in_frame(frame: Record, network: Network, found: Indices) -> tuple[Outline, Floats]:
    """The segments around a unit and their clearances, in an order of their own."""
    count = query(network.segment_index, road_range(frame), found)
    keys = np.empty(count)
    for k in range(count):
        tail, head = network.segments[found[k], 0], network.segments[found[k], 1]
        keys[k] = (
            dot(to_map(frame, tail), 0.61 + 0.37j)
            + dot(to_map(frame, head), 0.29 + 0.83j)
            + network.clearances[found[k]]
        )
    segments, clearances = new_outline(count), np.empty(count)
    for k, position in enumerate(ascending(keys)):
        for end in range(2):
            segments[k, end] = to_map(frame, network.segments[found[position], end])
        clearances[k] = network.clearances[found[position]]
    return segments, clearances
