"""Running every kernel once, so that no real job waits for it to compile or load."""

import geopandas as gpd
import numpy as np
import shapely

from scalewright.barriers import drawn_barriers
from scalewright.blocks import street_blocks
from scalewright.footprints import read_footprints
from scalewright.generalisation.brief import Brief
from scalewright.generalisation.job import generalise
from scalewright.generalisation.parcels import parcels_of
from scalewright.generalisation.siting import site
from scalewright.network import network_of
from scalewright.parameters import OPERATORS
from scalewright.specification import Specification
from scalewright.threads import thread_pool

_SCALE = 25_000


def rehearse() -> None:
    buildings = gpd.GeoDataFrame(geometry=[shapely.box(20, -20, 60, 20)], crs=3857)
    roads = gpd.GeoDataFrame(geometry=[shapely.box(0, 0, 100, 100).exterior], crs=3857)
    generalise(buildings, roads=roads, scale=_SCALE)

    crs, specification = buildings.crs, Specification.default()
    brief = Brief.of(crs, _SCALE, specification, OPERATORS)
    drawn = drawn_barriers(roads, (), crs=crs, scale=_SCALE, specification=specification)
    network = network_of(drawn, crs, specification.legibility)
    with thread_pool(1) as pool:
        blocks = street_blocks(drawn.lines, crs, pool, most_vertices=1)
        footprints, _ = read_footprints(buildings.geometry.to_numpy(), crs, pool)
        sited = site(footprints, np.zeros(1, bool), network, blocks, brief, pool)
    parcels = parcels_of(sited, 1, brief)
    parcels.road_ranges()
    parcels.fingerprints(np.zeros(1, np.uint64), network)
