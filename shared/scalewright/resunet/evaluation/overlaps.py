"""IoU and Boundary IoU of polygons, on north-up pixels that are square on the ground."""

import math
from itertools import product

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from scalewright.compiling import kernel
from scalewright.footprints import Footprints
from scalewright.geometry.flat import flattened
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Floats, Indices, Outline
from scalewright.ground import nominal_metres, stretch_at
from scalewright.resunet.scores import Mask, boundary

# The side of the pieces in which a vast polygon is drawn, in pixels.
TILE = 1_024


def most_overlapping(targets: Geometries, polygons: Geometries) -> Indices:
    """For each target the polygon that covers most of it, or -1."""
    these, those = shapely.STRtree(polygons).query(targets, "intersects")
    areas, has_rival = np.zeros(len(these)), np.bincount(these)[these] > 1
    shared = shapely.intersection(targets[these[has_rival]], polygons[those[has_rival]])
    areas[has_rival] = shapely.area(shared)
    winners = pd.Series(areas).groupby(these).idxmax().to_numpy(int)
    best = np.full(len(targets), -1)
    best[these[winners]] = those[winners]
    return best


def overlaps(targets: Footprints, polygons: Geometries, crs: CRS, pixel_m: float, d: int) -> Floats:
    """Each target's IoU and Boundary IoU with the polygon that covers most of it; with none, 0."""
    best = most_overlapping(targets.polygons, polygons)
    sides = flattened(targets.polygons), flattened(polygons)
    a, b = (it / pixel_m for it in stretch_at(crs, targets.anchors))
    # Pixels then have round coordinates where the CRS is true to scale, as a GIS would give them.
    step = pixel_m / nominal_metres(crs)
    origins = np.round(targets.anchors / step) * step
    scores = np.zeros((len(targets), 2))
    for k in np.flatnonzero(best >= 0):
        steps = (
            edges[starts[it] : starts[it + 1]] - origins[k]
            for (edges, starts), it in zip(sides, (k, best[k]), strict=True)
        )
        first, second = (a[k] * it + b[k] * it.conj() for it in steps)
        scores[k] = 1.0 if np.array_equal(first, second) else _scores(first, second, d)
    return scores


def _scores(first: Outline, second: Outline, d: int) -> Floats:
    corners = np.concatenate([first[:, 0], second[:, 0]])
    west, south = math.floor(corners.real.min()), math.floor(corners.imag.min())
    east, north = math.ceil(corners.real.max()), math.ceil(corners.imag.max())
    both, either = np.zeros((2, 2))
    for x, y in product(range(west, east, TILE), range(south, north, TILE)):
        rows, columns = (min(TILE, it) + 2 * d for it in (north - y, east - x))
        masks = [_inside(it - complex(x - d, y - d), rows, columns) for it in (first, second)]
        for k, pair in enumerate([masks, [boundary(it, d) for it in masks]]):
            mine, theirs = (it[d:-d, d:-d] for it in pair)
            both[k] += np.count_nonzero(mine & theirs)
            either[k] += np.count_nonzero(mine | theirs)
    return np.divide(both, either, out=np.ones(2), where=either > 0)


@kernel
def _inside(outline: Outline, rows: int, columns: int) -> Mask:
    """The pixels whose centres have an odd number of walls to their west."""
    mask = np.zeros((rows, columns), np.bool_)
    for k in range(len(outline)):
        tail, head = outline[k, 0] - (0.5 + 0.5j), outline[k, 1] - (0.5 + 0.5j)
        low, high = min(tail.imag, head.imag), max(tail.imag, head.imag)
        for row in range(max(0, math.ceil(low)), min(rows, math.ceil(high))):
            x = tail.real + (row - tail.imag) / (head.imag - tail.imag) * (head.real - tail.real)
            if x <= columns - 1:
                mask[row, max(0, math.ceil(x))] ^= True
    for row in range(rows):
        for column in range(1, columns):
            mask[row, column] ^= mask[row, column - 1]
    return mask
