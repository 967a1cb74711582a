"""Attribute columns, in the names and types that every output format can hold."""

import json
from collections.abc import Iterable, Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyproj import CRS

_PLAIN_OBJECTS = {"string", "bytes", "boolean", "integer", "floating", "date", "datetime"}
_PLAIN_TYPES = {
    **dict.fromkeys([pa.uint8(), pa.uint16(), pa.uint32()], pa.int64()),
    **dict.fromkeys(
        [pa.null(), pa.uint64(), pa.string(), pa.large_string(), pa.string_view()], pa.string()
    ),
    **dict.fromkeys([pa.binary(), pa.large_binary(), pa.binary_view()], pa.binary()),
    **dict.fromkeys([pa.date32(), pa.date64()], pa.date32()),
    **dict.fromkeys([pa.float16(), pa.float32()], pa.float32()),
    **{kept: kept for kept in (pa.bool_(), pa.int8(), pa.int16(), pa.int32(), pa.int64())},
    pa.float64(): pa.float64(),
}
# By default a gap turns a column of integers into floats, which spoils long ids.
_WITH_GAPS = {
    pa.bool_(): pd.BooleanDtype(),
    pa.int8(): pd.Int8Dtype(),
    pa.int16(): pd.Int16Dtype(),
    pa.int32(): pd.Int32Dtype(),
    pa.int64(): pd.Int64Dtype(),
}
_DATES = {pa.date32(): pd.ArrowDtype(pa.date32())}


def plain(table: pa.Table | pd.DataFrame) -> pa.Table:
    """The attributes as booleans, signed integers, floats, text, bytes, dates and timestamps.

    Anything else becomes text, and NaN becomes null. The types that come of an Arrow table
    depend on its schema alone, so its uint64 is always text.

    >>> plain(pd.DataFrame({"uses": [["shop", "flat"]]})).to_pylist()
    [{'uses': '["shop", "flat"]'}]
    """
    if isinstance(table, pd.DataFrame):
        columns = [_column_of(values) for _, values in table.items()]
        names = list(map(str, table.columns))
    else:
        columns, names = table.columns, table.column_names
    return table_of(list(map(_plain_column, columns)), names, len(table))


def frame_of(attributes: pa.Table) -> pd.DataFrame:
    """Plain attributes in pandas, where `plain` finds the same values again."""
    columns = [
        column.to_pandas(types_mapper=(_WITH_GAPS | _DATES if column.null_count else _DATES).get)
        for column in attributes.columns
    ]
    frame = pd.DataFrame(dict(enumerate(columns)), pd.RangeIndex(len(attributes)), copy=False)
    return frame.set_axis(pd.Index(attributes.column_names, dtype="str"), axis=1)


def geo_frame(attributes: pa.Table, geometries: np.ndarray, crs: CRS | None) -> gpd.GeoDataFrame:
    table = frame_of(attributes) if attributes.num_columns else pd.DataFrame()
    name = unused_name("geometry", table.columns) if "geometry" in table.columns else "geometry"
    table[name] = gpd.GeoSeries(gpd.array.GeometryArray(geometries, crs))
    return gpd.GeoDataFrame(table, geometry=name)


def table_of(columns: Sequence[pa.ChunkedArray], names: Sequence[str], rows: int) -> pa.Table:
    """A table that has its rows even if it has no columns."""
    if not columns:
        return pa.table([pa.nulls(rows)], [""]).select([])
    return pa.table(list(columns), list(names))


def storable_names(names: Sequence[str], reserved: Sequence[str] = ()) -> list[str]:
    """Names that differ by more than case, from each other and from the reserved ones.

    >>> storable_names(["name", "NAME", "geometry"], reserved=["geometry"])
    ['name', 'NAME_1', 'geometry_1']
    """
    given = list(reserved)
    for name in names:
        is_taken = name.casefold() in map(str.casefold, given)
        given.append(unused_name(name, [*given, *names]) if is_taken else name)
    return given[len(reserved) :]


def unused_name(name: str, taken: Iterable[object]) -> str:
    """The name, numbered if it is taken in any letter case.

    >>> unused_name("fid", ["FID", "fid_1"])
    'fid_2'
    """
    folded = {str(other).casefold() for other in taken}
    candidates = (f"{name}_{number}" if number else name for number in range(len(folded) + 1))
    return next(candidate for candidate in candidates if candidate.casefold() not in folded)


def _column_of(values: pd.Series) -> pa.ChunkedArray:
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = values.cat.codes.to_numpy()
        return _column_of(pd.Series(values.cat.categories)).take(pa.array(codes, mask=codes < 0))
    if values.dtype.kind == "u":  # GDAL has no unsigned integers, and would round long ones
        values = values.astype("string" if (values >= 2**63).any() else "Int64")
    elif values.dtype.kind not in "ibfM" and not isinstance(values.dtype, pd.StringDtype):
        values = pd.Series(values, dtype=object)
        if pd.api.types.infer_dtype(values) in _PLAIN_OBJECTS:
            values = values.where(values.notna(), None)
        else:
            values = values.map(_as_text, na_action="ignore").astype("string")
    column = pa.array(values, from_pandas=True)
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def _plain_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    kind = column.type
    if pa.types.is_dictionary(kind):
        values = [chunk.dictionary_decode() for chunk in column.chunks]
        return _plain_column(pa.chunked_array(values, kind.value_type))
    if pa.types.is_timestamp(kind):
        return column
    if pa.types.is_fixed_size_binary(kind):
        return column.cast(pa.binary())
    if isinstance(kind, pa.BaseExtensionType) or kind not in _PLAIN_TYPES:
        as_text = _json_as_text if isinstance(kind, pa.JsonType) else _as_text
        texts = [None if value is None else as_text(value) for value in column.to_pylist()]
        return pa.chunked_array([texts], pa.string())
    column = column.cast(_PLAIN_TYPES[kind])
    if pa.types.is_floating(kind):
        return pc.if_else(pc.is_nan(column), None, column)
    return column


def _json_as_text(text: str) -> str:
    """GDAL marks a column of mixed types as JSON too, and leaves its text unquoted."""
    try:
        return _as_text(json.loads(text)) if text.startswith(("{", "[", '"')) else text
    except (ValueError, RecursionError):
        return text


def _as_text(value: object) -> str:
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value, ensure_ascii=False, default=_as_json)
    return str(value)


def _as_json(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
