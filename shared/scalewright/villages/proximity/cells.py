"""The ground that is nearest to each village."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from scalewright.villages.proximity.plane import Plane
from scalewright.villages.proximity.similarity import Matrix

MOST_REACH_M = 20_000.0
LONE_REACH_M = 500.0
_SAME_PLACE_M = 0.5
# A straight side is bent in another CRS, so a long one is cut into such steps first.
_STEP_M = 2_000.0
# Of a village's area. Less than this outside its cell is not worth the overlay.
_LEAST_STRAY = 0.01
_GRID_M = 0.01


def cells_of(villages: gpd.GeoSeries) -> gpd.GeoSeries:
    """Voronoi cells, with the villages' index. Of villages in one place, the first has the cell.

    A cell ends at `reach_of` its village. A village that is a polygon also keeps all of its own
    ground that no other village covers.
    """
    villages = villages[~(villages.isna() | villages.is_empty)]
    if villages.empty:
        return villages
    plane = Plane(villages)
    shapes = _mended(plane.onto(villages.to_numpy()))
    sites = shapely.get_coordinates(_middles(shapes))
    is_first = ~pd.DataFrame(np.round(sites / _SAME_PLACE_M)).duplicated().to_numpy()
    villages, shapes, sites = villages[is_first], shapes[is_first], sites[is_first]
    cells = shapely.segmentize(_with_own_ground(_voronoi(sites), shapes), _STEP_M)
    cells = _mended(plane.back(cells, villages.to_numpy()))
    return gpd.GeoSeries(cells, villages.index, villages.crs)


def reach_of(sites: Matrix) -> float:
    """Far enough to close the usual gaps between villages, and unmoved by a few remote ones."""
    if len(sites) < 2:
        return LONE_REACH_M
    rank = int(np.clip(len(sites) // 3, 1, 3))
    spacings = KDTree(sites).query(sites, [rank + 1])[0]
    return float(min(np.quantile(spacings, 0.9), 5 * np.median(spacings), MOST_REACH_M))


def _middles(shapes: np.ndarray) -> np.ndarray:
    middles = shapely.centroid(shapes)
    is_outside = ~shapely.intersects(shapes, middles)
    middles[is_outside] = shapely.point_on_surface(shapes[is_outside])
    return middles


def _voronoi(sites: Matrix) -> np.ndarray:
    reach = reach_of(sites)
    # Four far corners close every cell, also where the villages are few or all in a line.
    margin = 4 * reach + np.ptp(sites)
    (west, south), (east, north) = sites.min(axis=0) - margin, sites.max(axis=0) + margin
    corners = [(west, south), (east, south), (east, north), (west, north)]
    diagram = shapely.voronoi_polygons(shapely.multipoints([*sites, *corners]), ordered=True)
    # On a regular grid, rounding may twist a corner.
    cells = shapely.convex_hull(shapely.get_parts(diagram)[: len(sites)])
    points, owners = shapely.get_coordinates(cells, return_index=True)
    wide = np.unique(owners[np.hypot(*(points - sites[owners]).T) > reach])
    discs = shapely.buffer(shapely.points(sites[wide]), reach, quad_segs=8)
    cells[wide] = shapely.intersection(cells[wide], discs)
    return cells


def _with_own_ground(cells: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    areas = shapely.area(shapes)
    rows = np.flatnonzero((areas > 0) & ~shapely.covers(cells, shapes))
    inside = shapely.area(shapely.intersection(shapes[rows], cells[rows]))
    rows = rows[inside < (1 - _LEAST_STRAY) * areas[rows]]
    own = _less_others(shapes[rows], rows, shapes[areas > 0], np.flatnonzero(areas > 0))
    cells = _less_others(cells, np.arange(len(cells)), own, rows)
    cells[rows] = shapely.union(cells[rows], own)
    # Where villages touch, the overlay leaves hairlines, which snapping removes.
    return shapely.set_precision(cells, _GRID_M) if len(rows) else cells


def _less_others(
    shapes: np.ndarray, owners: np.ndarray, cutters: np.ndarray, cutters_owners: np.ndarray
) -> np.ndarray:
    cut, cutter = shapely.STRtree(cutters).query(shapes)
    pairs = pd.DataFrame({"cut": cut, "cutter": cutter})[owners[cut] != cutters_owners[cutter]]
    shapes = shapes.copy()
    for _, turn in pairs.groupby(pairs.groupby("cut").cumcount()):
        shapes[turn["cut"]] = shapely.difference(shapes[turn["cut"]], cutters[turn["cutter"]])
    return shapes


def _mended(shapes: np.ndarray) -> np.ndarray:
    is_invalid = ~shapely.is_valid(shapes)
    shapes[is_invalid] = shapely.make_valid(shapes[is_invalid], method="structure")
    return shapes
