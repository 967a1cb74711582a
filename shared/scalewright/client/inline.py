"""GeoDataFrames to the body of a request, and the answer to a result."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import geopandas as gpd
import pandas as pd

from scalewright.api import RESULT_TABLES
from scalewright.barriers import Barrier
from scalewright.geojson import collection_of, frame_from
from scalewright.ground import require_crs
from scalewright.identity import USUAL_ID_COLUMNS
from scalewright.result import Result
from scalewright.specification import Specification


def data_inputs(
    buildings: gpd.GeoDataFrame,
    roads: gpd.GeoDataFrame | None,
    barriers: Iterable[Barrier],
    id_column: str | None,
) -> dict[str, Any]:
    # The library takes ids from the index too, which GeoJSON would drop.
    name = buildings.index.name
    if name and name in (id_column, *USUAL_ID_COLUMNS) and name not in buildings.columns:
        buildings = buildings.reset_index()
    return {
        "buildings": _collection(buildings, "buildings"),
        "roads": None if roads is None else _collection(roads, "roads"),
        "barriers": [
            {"features": _collection(it.features, "barriers"), "width_mm": it.width_mm}
            for it in barriers
        ],
        "id_column": id_column,
    }


def result_of(answer: Mapping[str, Any], specification: Specification) -> Result:
    tables = {name: frame_from(answer[name], name) for name in RESULT_TABLES}
    tables["lineage"] = pd.DataFrame(tables["lineage"].drop(columns="geometry"))
    summary = answer["summary"]
    notes = tuple(summary["notes"])
    return Result(**tables, scale=summary["scale"], specification=specification, notes=notes)


def _collection(features: gpd.GeoDataFrame, name: str) -> Any:
    require_crs(features, name)
    return json.loads(collection_of(features))
