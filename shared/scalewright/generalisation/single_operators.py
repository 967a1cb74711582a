"""Each operator on its own.

Each takes the arguments of `generalise`, and returns the `buildings` table of its result. For the
lineage as well, call `generalise` with `operators=`.
"""

from typing import Any

import geopandas as gpd

from scalewright.generalisation.job import generalise


def simplify(buildings: gpd.GeoDataFrame, *, scale: int, **options: Any) -> gpd.GeoDataFrame:
    """Remove walls too short to see, keeping right angles, area, courtyards and round buildings."""
    return generalise(buildings, scale=scale, operators="simplification", **options).buildings


def eliminate(buildings: gpd.GeoDataFrame, *, scale: int, **options: Any) -> gpd.GeoDataFrame:
    """Drop the buildings too small to show, unless they are isolated, important or protected."""
    return generalise(buildings, scale=scale, operators="elimination", **options).buildings


def enlarge(buildings: gpd.GeoDataFrame, *, scale: int, **options: Any) -> gpd.GeoDataFrame:
    """Draw the buildings too small to show at the least legible size, turned as they are."""
    return generalise(buildings, scale=scale, operators="enlargement", **options).buildings


def aggregate(buildings: gpd.GeoDataFrame, *, scale: int, **options: Any) -> gpd.GeoDataFrame:
    """Merge the buildings that touch, or that are within the specification's merge distance."""
    return generalise(buildings, scale=scale, operators="aggregation", **options).buildings


def typify(buildings: gpd.GeoDataFrame, *, scale: int, **options: Any) -> gpd.GeoDataFrame:
    """Redraw each crowded row as fewer houses, evenly spaced between the same ends."""
    return generalise(buildings, scale=scale, operators="typification", **options).buildings


def displace(buildings: gpd.GeoDataFrame, *, scale: int, **options: Any) -> gpd.GeoDataFrame:
    """Move buildings off the road symbols and apart, never across a road."""
    return generalise(buildings, scale=scale, operators="displacement", **options).buildings
