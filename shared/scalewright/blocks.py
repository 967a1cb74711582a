"""Street blocks: the faces of the drawn network. All that no roads enclose is one more."""

from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np
import shapely
from pyproj import CRS

from scalewright.compiling import kernel
from scalewright.footprints import Footprints
from scalewright.geometry.flat import Geometries, coordinates, points_of, single_parts
from scalewright.geometry.index import Index, index_of, query
from scalewright.geometry.vectors import Floats, Indices, Points
from scalewright.ground import nominal_metres
from scalewright.network import Network, crossings
from scalewright.threads import chunks, gathered

OUTSIDE = -1
_CELL_M = 250.0
_CUT_M = 0.001
_SHARES = 8


def street_blocks(lines: Geometries) -> Geometries:
    """The polygons that the lines enclose."""
    return shapely.get_parts(shapely.polygonize([shapely.union_all(lines)]))


def block_of(blocks: Geometries, places: Points, crs: CRS, pool: Executor) -> Indices:
    """The block that holds each place."""
    bounds = shapely.bounds(blocks).view(np.complex128)
    index = index_of(bounds, np.zeros(len(blocks)), _CELL_M / nominal_metres(crs))
    place, block = np.concatenate(
        list(pool.map(partial(_candidates, index, places), chunks(len(places))))
    ).T
    owners = np.full(len(places), OUTSIDE)

    def locate(share: int) -> None:
        # A prepared polygon must not be used by two threads at once.
        mine = np.flatnonzero(block % _SHARES == share)
        points = places[place[mine]]
        shapely.prepare(blocks[share::_SHARES])
        mine = mine[shapely.contains_xy(blocks[block[mine]], points.real, points.imag)]
        owners[place[mine]] = block[mine]

    list(pool.map(locate, range(_SHARES)))
    return owners


def divided_by_roads(
    footprints: Footprints, network: Network, least_m2: Floats, crs: CRS, pool: Executor
) -> Footprints:
    """Settle the side of each building that lies across a road.

    One with at least its `least_m2` on several sides becomes a footprint on each. Any other stays
    whole, anchored on the side that has most of it.
    """
    pairs = np.concatenate(
        list(pool.map(partial(crossings, network, footprints), chunks(len(footprints))))
    )
    crossed, position = np.unique(pairs[:, 0], return_inverse=True)
    if not len(crossed):
        return footprints
    segments = shapely.linestrings(coordinates(network.segments[pairs[:, 1]]).reshape(-1, 2, 2))
    knives = shapely.multilinestrings(segments, indices=position)
    knives = shapely.buffer(knives, _CUT_M / nominal_metres(crs), quad_segs=1)
    polygons, owners = single_parts(shapely.difference(footprints.polygons[crossed], knives))
    owners = crossed[owners[shapely.area(polygons) > 0]]
    parts = Footprints.of(polygons[shapely.area(polygons) > 0], footprints.rows[owners], crs)
    by_size = np.argsort(parts.areas)
    anchors = footprints.anchors.copy()
    anchors[owners[by_size]] = points_of(shapely.point_on_surface(parts.polygons[by_size]))
    is_sizeable = parts.areas >= least_m2[owners]
    is_divided = np.bincount(owners[is_sizeable], minlength=len(footprints)) > 1
    whole = replace(footprints, anchors=anchors).select(~is_divided)
    return gathered([whole, parts.select(is_sizeable & is_divided[owners])])


@kernel
def _candidates(index: Index, places: Points, which: Indices) -> Indices:
    """A row for each pair of one of those places and a block whose bounds hold it."""
    pairs, found = [], np.empty(len(index.bounds) + 1, np.int64)
    for i in which:
        for block in found[: query(index, (places[i], places[i]), found)]:
            pairs.append(i)
            pairs.append(block)
    return np.array(pairs, np.int64).reshape(-1, 2)
