"""A block's raster, at a fixed size on the map, and each building's window on it.

It is painted in tiles, and only where there are buildings, so a block may be of any size.
"""

import math
from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.index import Index, query
from scalewright.geometry.outlines import bounds_of
from scalewright.geometry.vectors import (
    Bounds,
    Indices,
    Outline,
    around,
    ascending,
    dot,
    highest,
    lowest,
    nearest_on_segment,
)
from scalewright.operators.block.bodies import Roads
from scalewright.operators.block.graph import Graph, axes_of, outline_at
from scalewright.operators.block.scene import WINDOW_PIXELS

_PIXEL = 0.06
# A window's pixel is the count of two by two samples, this far apart.
_SAMPLE = 0.075
_TILE = 12.0
_MARGIN = 2**0.5 * WINDOW_PIXELS * _SAMPLE + _PIXEL
_MOST_PIXELS = int((_TILE + 2 * _MARGIN) / _PIXEL) + 3
_OWN, _OTHERS, _ROADS = range(3)


class Canvas(NamedTuple):
    clusters: np.ndarray  # the leader of the buildings there, or -1
    is_road: np.ndarray
    crossings: np.ndarray  # of one outline, while it is painted


@kernel
def new_canvas() -> Canvas:
    shape = (_MOST_PIXELS, _MOST_PIXELS)
    return Canvas(np.empty(shape, np.int32), np.empty(shape, np.uint8), np.zeros(shape, np.uint8))


@kernel
def cut_windows(
    windows: np.ndarray, canvas: Canvas, graph: Graph, index: Index, roads: Roads
) -> Indices:
    """Fill in each building's window. Return the buildings, tile by tile."""
    tiles, found = np.empty(len(windows)), np.empty(len(windows) + 1, np.int64)
    for i in range(len(windows)):
        place = graph.bodies[i]["centre"] * (1 / _TILE) + (0.5 + 0.5j)
        tiles[i] = math.floor(place.real) * 2.0**26 + math.floor(place.imag)
    order, first = ascending(tiles), 0
    while first < len(order):
        last, low = first, graph.bodies[order[first]]["centre"]
        high = low
        while last < len(order) and tiles[order[last]] == tiles[order[first]]:
            centre = graph.bodies[order[last]]["centre"]
            last, low, high = last + 1, lowest(low, centre), highest(high, centre)
        low, high = around(low, high, _MARGIN)
        # On whole pixels, so that a window does not depend on the extent of its tile.
        low = complex(math.floor(low.real / _PIXEL), math.floor(low.imag / _PIXEL)) * _PIXEL
        _paint(canvas, (low, high), graph, found[: query(index, (low, high), found)], roads)
        for i in order[first:last]:
            _cut(windows[i], canvas, low, graph, i)
        first = last
    return order


@leaf
def window_corners(graph: Graph, i: int) -> tuple[complex, complex, complex]:
    """Where a building's window begins, and where its first row and its first column end."""
    (along, across), half = axes_of(graph, i), WINDOW_PIXELS * _SAMPLE
    centre = graph.bodies[i]["centre"]
    return (
        centre - (along + across) * half,
        centre + (along - across) * half,
        centre + (across - along) * half,
    )


@leaf
def _paint(canvas: Canvas, tile: Bounds, graph: Graph, buildings: Indices, roads: Roads) -> None:
    _, east, _, north = _pixels(tile, tile)
    for y in range(north):
        for x in range(east):
            canvas.clusters[y, x], canvas.is_road[y, x] = -1, 0
    for i in buildings:
        _paint_outline(canvas, tile, outline_at(graph, i), graph.touching[i]["leader"])
    for road in roads.found[: query(roads.segment_index, tile, roads.found)]:
        tail, head, half = roads.segments[road, 0], roads.segments[road, 1], roads.half_widths[road]
        west, east, south, north = _pixels(around(tail, head, half), tile)
        for y in range(south, north):
            for x in range(west, east):
                point = tile[0] + complex(x + 0.5, y + 0.5) * _PIXEL
                offset = point - nearest_on_segment(point, tail, head)
                canvas.is_road[y, x] |= dot(offset, offset) < half * half


@leaf
def _paint_outline(canvas: Canvas, tile: Bounds, outline: Outline, value: int) -> None:
    west, east, south, north = _pixels(bounds_of(outline, 0.0), tile)
    for k in range(len(outline)):
        tail, head = (outline[k, 0] - tile[0]) / _PIXEL, (outline[k, 1] - tile[0]) / _PIXEL
        first, last = min(tail.imag, head.imag), max(tail.imag, head.imag)
        for y in range(max(south, math.ceil(first - 0.5)), min(north, math.ceil(last - 0.5))):
            share = (y + 0.5 - tail.imag) / (head.imag - tail.imag)
            x = max(west, math.ceil(tail.real + share * (head.real - tail.real) - 0.5))
            if x < east:
                canvas.crossings[y, x] ^= 1
    for y in range(south, north):
        is_inside = 0
        for x in range(west, east):
            is_inside ^= canvas.crossings[y, x]
            canvas.crossings[y, x] = 0
            if is_inside:
                canvas.clusters[y, x] = value


@leaf
def _pixels(bounds: Bounds, tile: Bounds) -> tuple[int, int, int, int]:
    """The range of columns, and of rows, that the bounds cover within the tile."""
    low = (highest(bounds[0], tile[0]) - tile[0]) / _PIXEL
    high = (lowest(bounds[1], tile[1]) - tile[0]) / _PIXEL
    return int(low.real), math.ceil(high.real), int(low.imag), math.ceil(high.imag)


@leaf
def _cut(window: np.ndarray, canvas: Canvas, origin: complex, graph: Graph, i: int) -> None:
    along, across = axes_of(graph, i)
    along, across = along * (_SAMPLE / _PIXEL), across * (_SAMPLE / _PIXEL)
    middle, own = (graph.bodies[i]["centre"] - origin) / _PIXEL, graph.touching[i]["leader"]
    corner = middle - (along + across) * (WINDOW_PIXELS - 0.5)
    for row in range(2 * WINDOW_PIXELS):
        for column in range(2 * WINDOW_PIXELS):
            point = corner + across * row + along * column
            x, y = np.uint32(point.real), np.uint32(point.imag)
            cluster, pixel = canvas.clusters[y, x], window[row >> 1, column >> 1]
            pixel[_OWN] += cluster == own
            pixel[_OTHERS] += (cluster >= 0) & (cluster != own)
            pixel[_ROADS] += canvas.is_road[y, x]
