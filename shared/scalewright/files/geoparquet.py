"""GeoParquet, which pyogrio's GDAL lacks, read and written in batches."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import geopandas as gpd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import shapely
from pydantic import BaseModel, ValidationError

from scalewright.errors import in_plain_words
from scalewright.files.crs_text import parse_crs
from scalewright.files.geometries import decode
from scalewright.files.parquet_batches import bounded_batches, check_unpacked_size, open_parquet
from scalewright.files.source import Source
from scalewright.files.table_stream import GEOMETRY, TableStream


class _Column(BaseModel):
    encoding: str
    crs: dict[str, Any] | str | None = "OGC:CRS84"
    covering: dict[str, dict[str, tuple[str, ...]]] = {}


class _Geo(BaseModel):
    primary_column: str
    columns: dict[str, _Column]


class _Pandas(BaseModel):
    index_columns: list[Any] = []


@contextmanager
def open_geoparquet(path: Path, batch_size: int, max_gb: float) -> Iterator[Source]:
    with open_parquet(path) as file:
        check_unpacked_size(file, path, max_gb)
        geo = _geo_metadata(file)
        primary = geo.columns[geo.primary_column]
        names = [*_attribute_names(file.schema_arrow, geo), geo.primary_column]
        signed = [name for name in names if _fits_int64(file, name)]

        def converted(table: pa.Table) -> pa.Table:
            columns = {name: table[name] for name in names}
            for name in signed:
                columns[name] = columns[name].cast(pa.int64())
            for name in geo.columns.keys() & names:
                wkb = _as_wkb(columns[name], geo.columns[name].encoding)
                columns[name] = wkb if name == geo.primary_column else _as_wkt(wkb)
            return pa.table(columns)

        batches = map(pa.table, bounded_batches(file, path, batch_size, max_gb))
        tables = chain([pa.Table.from_batches([], file.schema_arrow)], batches)
        text = json.dumps(primary.crs) if isinstance(primary.crs, dict) else primary.crs
        crs = parse_crs(text, f"The CRS of {path}") if text else None
        yield Source(map(converted, tables), crs, file.metadata.num_rows)


def write_geoparquet(table: TableStream, path: Path, metadata: Mapping[str, str] | None) -> None:
    """`metadata` is stored where pandas keeps a frame's `attrs`."""
    stored: dict[str, Any] = {"PANDAS_ATTRS": metadata} if metadata else {}
    if table.has_geometry:
        column = {
            "encoding": "WKB",
            "crs": table.crs.to_json_dict() if table.crs else None,
            "geometry_types": sorted(table.geometry_types),
        } | ({"bbox": table.bounds} if table.bounds else {})
        stored["geo"] = {
            "version": "1.0.0",
            "primary_column": GEOMETRY,
            "columns": {GEOMETRY: column},
        }
    schema = table.schema.with_metadata({key: json.dumps(value) for key, value in stored.items()})
    with pq.ParquetWriter(path.absolute(), schema, compression="zstd") as writer:
        for batch in table.batches:
            writer.write_table(batch)


def _geo_metadata(file: pq.ParquetFile) -> _Geo:
    text = (file.metadata.metadata or {}).get(b"geo")
    if text is None:
        raise ValueError("it is Parquet without geo metadata")
    try:
        geo = _Geo.model_validate_json(text)
    except ValidationError as error:
        raise ValueError(f"its geo metadata is malformed ({in_plain_words(error)})") from None
    names = file.schema_arrow.names
    if geo.primary_column not in geo.columns.keys() & names:
        raise ValueError(f"it lacks the column {geo.primary_column!r} that its geo metadata names")
    if len(set(names)) < len(names):
        raise ValueError("two of its columns have the same name")
    return geo


def _attribute_names(schema: pa.Schema, geo: _Geo) -> list[str]:
    """A named pandas index comes first. An unnamed one and the bounding boxes are no data."""
    index = _Pandas.model_validate(schema.pandas_metadata or {}).index_columns
    covering = geo.columns[geo.primary_column].covering.get("bbox", {})
    left_out = {geo.primary_column, *covering.get("xmin", ())[:1]}
    names = [name for name in schema.names if name not in left_out]
    named = [name for name in names if not name.startswith("__index_level_")]
    return sorted(named, key=lambda name: name not in index)


def _fits_int64(file: pq.ParquetFile, name: str) -> bool:
    """Whether a column of uint64, which would otherwise become text, can stay a number."""
    return file.schema_arrow.field(name).type == pa.uint64() and all(
        (pc.max(batch[name]).as_py() or 0) < 2**63 for batch in file.iter_batches(columns=[name])
    )


def _as_wkb(column: pa.ChunkedArray, encoding: str) -> pa.Array:
    if not len(column):
        return pa.array([], pa.binary())
    values = column.combine_chunks()
    if isinstance(values, pa.ExtensionArray):
        values = values.storage
    if encoding == "WKB":
        return values.cast(pa.binary())
    values.validate(full=True)
    field = pa.field(
        GEOMETRY, values.type, metadata={"ARROW:extension:name": f"geoarrow.{encoding}"}
    )
    try:
        shapes = gpd.GeoDataFrame.from_arrow(pa.table([values], schema=pa.schema([field])))
    except (TypeError, AttributeError, KeyError):
        raise ValueError(f"its geometry is not in the encoding {encoding!r}") from None
    return pa.array(shapely.to_wkb(shapes.geometry.to_numpy(), flavor="iso"), pa.binary())


def _as_wkt(wkb: pa.Array) -> pa.Array:
    return pa.array(shapely.to_wkt(decode(wkb).geometries, rounding_precision=-1), pa.string())
