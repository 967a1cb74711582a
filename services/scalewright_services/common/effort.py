"""Whether features are so few and so simple that the answer will come at once."""

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import shapely
from pyproj.exceptions import ProjError

from scalewright.errors import InputError
from scalewright.geometry.parts import Geometries, single_parts
from scalewright.ground import nominal_metres
from scalewright.resunet.architecture import PIXEL_MM
from scalewright.resunet.card import Card
from scalewright_services.common import limits
from scalewright_workers.models.costs import cost_of

# An edge meets its neighbours, and those of any building or road that it touches.
_USUAL_MEETINGS = 8
_EDGES_AT_ONCE = 100


def is_slight(buildings: gpd.GeoDataFrame, lines: Sequence[gpd.GeoDataFrame]) -> bool:
    if len(buildings) > limits.IMMEDIATE_BUILDINGS:
        return False
    layers = [frame.geometry.array for frame in (buildings, *lines)]
    vertices = sum(len(it) + shapely.get_num_coordinates(it).sum() for it in layers)
    if vertices > limits.IMMEDIATE_VERTICES:
        return False
    crs = layers[0].crs
    try:
        return not _is_tangled(
            np.concatenate([it if it.crs is crs else it.to_crs(crs) for it in layers])
        )
    except ProjError:
        raise InputError(
            f"The roads or barriers cannot be transformed to {crs.name}. Check each CRS."
        ) from None


def is_slight_for(card: Card, buildings: gpd.GeoDataFrame) -> bool:
    """A ResU-Net's work grows with its width, and with the area of each footprint."""
    west, south, east, north = shapely.bounds(single_parts(buildings.geometry.to_numpy())[0]).T
    metres = np.hypot(east - west, north - south) * nominal_metres(buildings.crs)
    extents = metres[np.isfinite(metres)] / (PIXEL_MM * card.scale / 1000)
    # A larger extent is over the limit too, and its square could overflow.
    costs = (cost_of(card.architecture, it) for it in extents.clip(max=1e6))
    return sum(costs) <= limits.IMMEDIATE_SHAPES


def _is_tangled(geometries: Geometries) -> bool:
    """A few edges that all cross or overlap cost as much as a great many that do not."""
    points, owners = shapely.get_coordinates(geometries, return_index=True)
    is_edge = owners[1:] == owners[:-1]
    starts, ends = points[:-1][is_edge], points[1:][is_edge]
    low, high = np.minimum(starts, ends), np.maximum(starts, ends)
    most = limits.IMMEDIATE_CROSSINGS + _USUAL_MEETINGS * len(low)
    # Pairs that overlap from west to east are quicker to count, and mostly few enough.
    reached = np.searchsorted(np.sort(low[:, 0]), high[:, 0], side="right")
    if reached.sum() - len(low) * (len(low) + 1) // 2 <= most:
        return False
    boxes = shapely.box(*low.T, *high.T)
    tree, pairs = shapely.STRtree(boxes), 0.0
    for first in range(0, len(boxes), _EDGES_AT_ONCE):
        if (pairs := pairs + tree.query(boxes[first : first + _EDGES_AT_ONCE]).shape[1] / 2) > most:
            return True
    return False
