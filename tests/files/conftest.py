import geopandas as gpd
import pandas as pd
import pytest
import shapely

from scalewright.result import Result
from scalewright.specification import Specification

X, Y = 385_000, 6_672_000


@pytest.fixture
def houses():
    return gpd.GeoDataFrame(
        {"name": ["Pääposti", "Église", "東京駅"], "floors": [1, 2, 3]},
        geometry=[shapely.box(X + 40 * i, Y, X + 40 * i + 20, Y + 10) for i in range(3)],
        crs=3067,
    )


@pytest.fixture
def streets():
    line = shapely.LineString([(X, Y - 20), (X + 100, Y - 20)])
    return gpd.GeoDataFrame({"highway": ["residential"]}, geometry=[line], crs=3067)


@pytest.fixture
def result(houses):
    ids = ["a", "b", "c"]
    buildings = houses.assign(
        building_id=ids,
        kind=["building", "building", "built_up"],
        operators=["", "enlargement,displacement", "aggregation"],
        source_count=[1, 1, 2],
    )
    lineage = pd.DataFrame(
        {"source_id": [1, 2, 3, 4], "building_id": [*ids, "c"], "operators": "aggregation"}
    )
    eliminated = gpd.GeoDataFrame(
        {"source_id": [5, 6, 7, 8], "reason": ["small", "null", "point", "empty"]},
        geometry=[
            shapely.force_3d(shapely.box(X, Y + 20, X + 3, Y + 23), 7),
            None,
            shapely.Point(X, Y),
            shapely.Polygon(),
        ],
        crs=3067,
    )
    conflicts = gpd.GeoDataFrame(
        {"building_id": ["a"], "other_id": [None], "fault": ["on_road"], "cause": ["protected"]},
        geometry=[shapely.Point(X + 10, Y)],
        crs=3067,
    )
    specification = Specification.default(legibility={"min_wall": 0.3})
    return Result(buildings, lineage, eliminated, conflicts, 25_000, specification, ("Ä note",))
