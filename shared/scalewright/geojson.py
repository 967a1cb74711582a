"""GeoJSON in memory, as the REST API carries it: x before y, in any CRS, to the last digit."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from types import NoneType
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError

from scalewright.errors import InputError
from scalewright.files.attributes import plain, storable_names
from scalewright.files.crs_text import parse_crs
from scalewright.geometry.parts import Geometries

CRS84 = "OGC:CRS84"
MOST_COLUMNS = 1_000
MOST_CELLS = 20_000_000
_TEXT = pd.StringDtype("pyarrow", np.nan)

Dumps = Callable[[Any], bytes]


def _dumps(value: Any) -> bytes:
    return json.dumps(value, default=str, separators=(",", ":")).encode()


@lru_cache(maxsize=64)
def crs_named(text: str) -> CRS:
    try:
        crs = parse_crs(text, "The CRS")
    except CRSError:
        raise InputError(f"{text[:80]!r} is not a known CRS. Name it like EPSG:25832.") from None
    if len(crs.axis_info) < 2 or crs.is_geocentric:
        raise InputError(f"{crs.name} is not a CRS for maps. Name one like EPSG:25832.")
    return crs


@lru_cache(maxsize=64)
def name_of(crs_text: str) -> str:
    """An authority's code if one means exactly this CRS, and otherwise WKT."""
    crs = CRS(crs_text)
    authority = crs.to_authority(min_confidence=100)
    return ":".join(authority) if authority else crs.to_wkt()


def frame_from(
    collection: Mapping[str, Any], subject: str, crs: str | None = None, dumps: Dumps = _dumps
) -> gpd.GeoDataFrame:
    """The features of a collection. `crs` is for one that names none, and by default CRS84.

    >>> hut = {"id": 7, "properties": {"use": "shed"}, "geometry": None}
    >>> frame_from({"features": [hut]}, "buildings").to_dict("records")
    [{'id': 7, 'use': 'shed', 'geometry': None}]
    """
    features = collection["features"]
    try:
        shapes = [feature["geometry"] for feature in features]
        records = [feature.get("properties") or {} for feature in features]
        names = list({name: None for record in records for name in record.keys()})  # noqa: SIM118
    except (AttributeError, KeyError, TypeError):
        raise InputError(
            f"Each of the {subject} must be a GeoJSON Feature, with a geometry and properties."
        ) from None
    if len(names) > MOST_COLUMNS or len(names) * len(records) > MOST_CELLS:
        raise InputError(f"The {subject} have too many properties. Import them as a file.")
    columns = {name: [record.get(name) for record in records] for name in names}
    if not features and isinstance(collection.get("columns"), list):
        columns = {str(name): [] for name in collection["columns"][:MOST_COLUMNS]}
    ids = [feature.get("id") for feature in features]
    # As in a file, ids that merely count the features are none.
    if "id" not in columns and ids not in ([None] * len(ids), list(range(len(ids)))):
        columns = {"id": ids} | columns
    names = storable_names(list(columns), ["geometry"])
    typed = dict(zip(names, map(_column_of, columns.values()), strict=True))
    table = gpd.GeoDataFrame(typed, index=pd.RangeIndex(len(records)), copy=False)
    geometries = _geometries_of(shapes, subject, dumps)
    named = _crs_member(collection, subject) or crs
    if not named and (np.abs(shapely.bounds(geometries)[:, 1]) > 90).sum() > len(features) / 2:
        raise InputError(
            f"The {subject} are not in longitude and latitude. Name their CRS in the input `crs`, "
            "such as EPSG:25832."
        )
    # Twice as fast as handing the geometry to the constructor.
    table.insert(
        len(names), "geometry", gpd.array.GeometryArray(geometries, crs_named(named or CRS84))
    )
    table.set_geometry("geometry", inplace=True)
    return table


def collection_of(table: pd.DataFrame, dumps: Dumps = _dumps) -> bytes:
    """A table as a FeatureCollection, which names its CRS unless that is CRS84."""
    head: dict[str, Any] = {"type": "FeatureCollection"}
    shapes, geometry_name = [None] * len(table), None
    if isinstance(table, gpd.GeoDataFrame):
        geometry = table.geometry
        shapes, geometry_name = shapely.to_geojson(geometry.to_numpy()), geometry.name
        if geometry.crs and (name := name_of(geometry.crs.srs)) != CRS84:
            head["crs"] = {"type": "name", "properties": {"name": name}}
    columns = {str(name): _values_of(it) for name, it in table.items() if name != geometry_name}
    if not len(table):  # no feature is there to name them
        head["columns"] = list(columns)
    rows = zip(*columns.values(), strict=True) if columns else [()] * len(table)
    features = (
        b'{"type":"Feature","properties":%b,"geometry":%b}'
        % (dumps(dict(zip(columns, row, strict=True))), (shape or "null").encode())
        for row, shape in zip(rows, shapes, strict=True)
    )
    return b'%b,"features":[%b]}' % (dumps(head)[:-1], b",".join(features))


def _crs_member(collection: Mapping[str, Any], subject: str) -> str | None:
    match collection.get("crs"):
        case None:
            return None
        case {"type": "name", "properties": {"name": str(name)}}:
            return name
    raise InputError(
        f'The "crs" of the {subject} must be like {{"type": "name", "properties": {{"name": '
        '"EPSG:25832"}}. A link is not followed.'
    )


def _column_of(values: list[Any]) -> Any:
    """In the type that reading a file gives. Mixed and nested values become text."""
    kinds = set(map(type, values))
    has_gaps = NoneType in kinds
    kinds.discard(NoneType)
    with suppress(OverflowError, TypeError):
        if kinds in ({float}, {int, float}):
            return np.array(values, float)
        if kinds == {int}:
            return pd.array(values, "Int64") if has_gaps else np.array(values, np.int64)
        if kinds == {bool}:
            return pd.array(values, "boolean") if has_gaps else np.array(values)
    if kinds - {str}:
        values = [it if it is None or isinstance(it, str) else _as_text(it) for it in values]
    return pd.arrays.ArrowStringArray(pa.array(values, pa.large_string()), dtype=_TEXT)


def _as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _geometries_of(shapes: Sequence[Any], subject: str, dumps: Dumps) -> Geometries:
    texts = np.array([None if shape is None else dumps(shape) for shape in shapes], object)
    geometries = shapely.from_geojson(texts, on_invalid="ignore")
    for number in np.flatnonzero(shapely.is_missing(geometries) & texts.astype(bool))[:1]:
        raise InputError(
            f"Feature {number} of the {subject} has no valid GeoJSON geometry. Check its type and "
            "its coordinates, and that each ring ends where it begins."
        )
    return geometries


def _values_of(column: pd.Series) -> list[Any]:
    if column.dtype == object or isinstance(column.dtype, pd.CategoricalDtype):
        return plain(column.to_frame()).column(0).to_pylist()
    if column.dtype.kind == "f":  # JSON has no infinity
        column = column.where(np.isfinite(column))
    return pa.array(column.array, from_pandas=True).to_pylist()
