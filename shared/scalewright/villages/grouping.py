"""Villages, where only their footprints are known."""

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from scalewright.footprints import Footprints, read_footprints
from scalewright.geometry.sets import components
from scalewright.geometry.vectors import Indices
from scalewright.ground import require_crs
from scalewright.identity import hex_ids
from scalewright.threads import chunks, thread_pool
from scalewright.villages.parameters import GAP_M, LEAST_BUILDINGS, ExtractParameters

# Its scale is the same in every direction, which that of degrees is not.
_MERCATOR = CRS(3395)


def villages_of(
    footprints: gpd.GeoDataFrame, *, gap_m: float = GAP_M, least_buildings: int = LEAST_BUILDINGS
) -> gpd.GeoDataFrame:
    """Each group of buildings with no wider gap between them, and the ground within half a gap.

    A village's id derives from its footprints.
    """
    asked = ExtractParameters.parse(gap_m=gap_m, least_buildings=least_buildings)
    crs = require_crs(footprints, "footprints")
    plane = _MERCATOR if crs.is_geographic else crs
    with thread_pool(1) as pool:
        usable, _ = read_footprints(footprints.geometry.to_crs(plane).to_numpy(), plane, pool)
    labels = _labels(usable, asked.gap_m)
    order = np.argsort(labels, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    groups = [it for it in groups if len(it) >= asked.least_buildings]
    ids = hex_ids("v", np.array([usable.hashes[it].sum() for it in groups], np.uint64))
    areas = gpd.GeoSeries([_area(usable.select(it), asked.gap_m) for it in groups], crs=plane)
    villages = gpd.GeoDataFrame({"village_id": ids}, geometry=areas.to_crs(crs))
    return villages.sort_values("village_id", ignore_index=True)


def _labels(footprints: Footprints, gap_m: float) -> Indices:
    polygons, bounds = footprints.polygons, footprints.bounds.view(np.float64)
    tree, labels = shapely.STRtree(polygons), np.arange(len(polygons))
    # The nearest are joined first, after which few of the many pairs are left to be measured.
    for reach in (gap_m / 4 / footprints.metres, gap_m / footprints.metres):
        for rows in chunks(len(polygons)):
            around = bounds[rows] + reach[rows, None] * [-1, -1, 1, 1]
            first, second = tree.query(shapely.box(*around.T))
            first = rows[first]
            is_open = (first < second) & (labels[first] != labels[second])
            first, second = first[is_open], second[is_open]
            is_near = shapely.dwithin(polygons[first], polygons[second], reach[first])
            labels = components(len(labels), labels[first[is_near]], labels[second[is_near]])[
                labels
            ]
    return labels


def _area(footprints: Footprints, gap_m: float) -> shapely.Geometry:
    reach = gap_m / 2 / footprints.metres
    return shapely.union_all(shapely.buffer(footprints.polygons, reach, quad_segs=2))
