"""A town whose labels follow rules that a test can state."""

from dataclasses import replace
from functools import cache

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from scalewright.operators import Labels, train
from tests.support import CRS, box, houses

# Sixteen blocks. Those in the west are small and dense, and those in the east large and sparse.
STREETS_X, STREETS_Y = (0, 100, 210, 510, 910), (0, 100, 201, 303, 406)
PER_BLOCK = 16


@cache
def estate(seed=0):
    """Small houses are enlarged, the smallest eliminated, and those near a street displaced."""
    random, shapes = np.random.default_rng(seed), []
    for west in STREETS_X[:-1]:
        for south in STREETS_Y[:-1]:
            for k in range(PER_BLOCK):
                side, (dx, dy) = random.uniform(4, 18), random.uniform(0, 3, 2)
                shapes.append(
                    box(west + 4 + k % 4 * 22 + dx, south + 4 + k // 4 * 22 + dy, side, side)
                )
    lines = [shapely.LineString([(x, y) for y in STREETS_Y]) for x in STREETS_X]
    lines += [shapely.LineString([(x, y) for x in STREETS_X]) for y in STREETS_Y]
    roads = gpd.GeoDataFrame({"width_mm": [0.5] * len(lines)}, geometry=lines, crs=CRS)
    buildings = houses(*shapes).rename(columns={"id": "source_id"})
    stays = buildings.area >= 30
    buildings = buildings.assign(
        enlargement=stays & (buildings.area < 100),
        aggregation=stays & (random.random(len(shapes)) < buildings.area / 350),
        typification=stays & (random.random(len(shapes)) < 0.2),
        displacement=stays & (buildings.distance(roads.union_all()) < 9),
        elimination=~stays,
        origin="engine",
    )
    return Labels(buildings, roads, 25_000)


def relabelled(labels, **columns):
    """None makes a label unknown."""
    count = len(labels.buildings)
    unknown = pd.array([None] * count, "boolean")
    columns = {name: unknown if it is None else it for name, it in columns.items()}
    return replace(labels, buildings=labels.buildings.assign(**columns))


def reprojected(labels, crs):
    return replace(labels, buildings=labels.buildings.to_crs(crs), roads=labels.roads.to_crs(crs))


@cache
def trees(use_roads=True, covers_elimination=True):
    """A model of an estate with one house fewer, so that it is not taken for `estate()`."""
    labels = estate(1) if covers_elimination else relabelled(estate(1), elimination=None)
    labels = replace(labels, buildings=labels.buildings[1:])
    return train({"north": labels}, kind="xgboost", epochs=40, use_roads=use_roads)
