"""Settling which street block each footprint is in. That of one owes nothing to any other."""

from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from scalewright.blocks import Blocks, blocks_at
from scalewright.footprints import Footprints
from scalewright.generalisation.brief import Brief
from scalewright.geometry.flat import coordinates, points_of
from scalewright.geometry.parts import single_parts
from scalewright.geometry.vectors import Floats, Indices
from scalewright.ground import nominal_metres
from scalewright.network import Network, crossings
from scalewright.threads import chunks, gathered
from scalewright.units import Units, units_of

# A road divides a building that has so many minimum squares on both sides of it.
_LEAST_PART = 3
_CUT_M = 0.001


@dataclass(frozen=True)
class Sited(Footprints):
    wholes: NDArray[np.uint64]  # the hash of each before a road divided it
    blocks: Indices
    block_areas: Floats

    def units(self, brief: Brief) -> Units:
        return units_of(
            self, self.blocks, self.block_areas, brief.radius_mm, brief.crs, brief.scale
        )


def site(
    footprints: Footprints,
    is_fixed: NDArray[np.bool_],
    network: Network,
    blocks: Blocks,
    brief: Brief,
    pool: Executor,
) -> Sited:
    """The footprints of a row that `is_fixed` are never divided."""
    may_divide = ~is_fixed[footprints.rows] & (
        brief.settings.displacement and brief.settings.simplification
    )
    least_m2 = np.where(may_divide, _LEAST_PART * brief.square_m2, np.inf)
    parts, origins = _divided_by_roads(footprints, network, least_m2, brief.crs, pool)
    names, areas = blocks_at(blocks, parts.anchors, brief.crs, pool)
    return Sited(**vars(parts), wholes=footprints.hashes[origins], blocks=names, block_areas=areas)


def _divided_by_roads(
    footprints: Footprints, network: Network, least_m2: Floats, crs: CRS, pool: Executor
) -> tuple[Footprints, Indices]:
    """Settle the side of each building that lies across a road. Also return where each came from.

    One with at least its `least_m2` on several sides becomes a footprint on each. Any other stays
    whole, anchored on the side that has most of it.
    """
    pairs = np.concatenate(
        list(pool.map(partial(crossings, network, footprints), chunks(len(footprints))))
    )
    if not len(pairs):
        return footprints, np.arange(len(footprints))
    # The order in which roads are found depends on which others are in the index.
    pairs = pairs[np.lexsort((*network.segments[pairs[:, 1]].T, pairs[:, 0]))]
    crossed, position = np.unique(pairs[:, 0], return_inverse=True)
    segments = shapely.linestrings(coordinates(network.segments[pairs[:, 1]]).reshape(-1, 2, 2))
    knives = shapely.multilinestrings(segments, indices=position)
    knives = shapely.buffer(knives, _CUT_M / nominal_metres(crs), quad_segs=1)
    polygons, owners = single_parts(shapely.difference(footprints.polygons[crossed], knives))
    owners = crossed[owners[shapely.area(polygons) > 0]]
    parts = Footprints.of(polygons[shapely.area(polygons) > 0], footprints.rows[owners], crs)
    by_size = np.lexsort((parts.hashes, parts.areas))
    anchors = footprints.anchors.copy()
    anchors[owners[by_size]] = points_of(shapely.point_on_surface(parts.polygons[by_size]))
    is_sizeable = parts.areas >= least_m2[owners]
    is_divided = np.bincount(owners[is_sizeable], minlength=len(footprints)) > 1
    whole = replace(footprints, anchors=anchors).select(~is_divided)
    is_kept = is_sizeable & is_divided[owners]
    origins = np.append(np.flatnonzero(~is_divided), owners[is_kept])
    return gathered([whole, parts.select(is_kept)]), origins
