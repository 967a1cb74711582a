"""A layer in batches, through GDAL's Arrow stream."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyogrio

from scalewright.errors import InputError
from scalewright.files.crs_text import parse_crs
from scalewright.files.formats import GEOJSON, SHAPEFILE, format_by_name, gdal_name
from scalewright.files.gdal_library import option, take_failure
from scalewright.files.geojson_text import count_features, mentions_id
from scalewright.files.isolation import isolated
from scalewright.files.source import Source
from scalewright.files.timestamps import TimeColumn

_OSM_BREAKS_OFF = "An error occurred during the parsing"
# At a row without geometry, that driver's own stream overwrites the geometry of earlier rows.
_GENERIC_FLATGEOBUF = b"OGR_FLATGEOBUF_STREAM_BASE_IMPL"


@contextmanager
def open_with_gdal(path: Path, layer: str, batch_size: int) -> Iterator[Source]:
    """The layer, with its feature ids as the first column if they are the data's own."""
    options: dict[str, Any] = {
        "layer": layer or None,
        "return_fids": True,
        "datetime_as_string": True,
    }
    is_geojson = format_by_name(path) is GEOJSON
    # GDAL would parse all of a GeoJSON file to describe it.
    info = {} if is_geojson else pyogrio.read_info(gdal_name(path), layer=layer)
    count = count_features(path) if is_geojson else info["features"]
    count = count if count >= 0 else None
    if format_by_name(path) is SHAPEFILE and info["encoding"] != "UTF-8":
        options["encoding"] = info["encoding"]

    with arrow_tables(path, count, batch_size=batch_size, **options) as (meta, tables):
        fields = list(meta["fields"])
        times = {
            name: TimeColumn()
            for name, kind in zip(fields, meta["ogr_types"], strict=True)
            if kind == "OFTDateTime"
        }
        fid_name = info.get("fid_column", "")
        # GeoJSON's whole-number ids arrive as feature ids without a column name.
        may_have_ids = is_geojson and "id" not in fields and mentions_id(path)
        if (times or may_have_ids) and _survey(path, times, options) and may_have_ids:
            fid_name = "id"
        checked = _refusing_skipped_features(tables, path, count or 0) if is_geojson else tables
        keeps_fid = bool(fid_name) and fid_name not in fields

        def typed(table: pa.Table) -> pa.Table:
            fids, *values, wkb = table.columns
            columns = [
                times[name].parse(column) if name in times else column
                for name, column in zip(fields, values, strict=False)
            ]
            table = pa.table([fids, *columns, wkb], [fid_name, *fields, "wkb"])
            return table if keeps_fid else table.remove_column(0)

        crs = parse_crs(meta["crs"], f"The CRS of {path}") if meta["crs"] else None
        yield Source(map(typed, checked), crs, count, keeps_fid)


@contextmanager
def arrow_tables(
    path: Path, count: int | None = None, **options: Any
) -> Iterator[tuple[dict[str, Any], Iterator[pa.Table]]]:
    """pyogrio's description of a layer, and its rows, which begin with a table of none."""
    with pyogrio.open_arrow(gdal_name(path), use_pyarrow=True, **options) as (meta, reader):
        yield meta, _to_the_end(reader, count)


def _to_the_end(reader: pa.RecordBatchReader, count: int | None) -> Iterator[pa.Table]:
    """GDAL's stream ends at damage as if all were well. Not every error costs rows, though."""
    yield pa.Table.from_batches([], reader.schema)
    rows, failure = 0, ""
    while True:
        take_failure()
        # In GeoJSON, each geometry may link to a CRS of its own.
        with isolated(), option(_GENERIC_FLATGEOBUF, b"YES"):
            batch = next(reader, None)
        failure = take_failure() or failure
        if _OSM_BREAKS_OFF in failure:
            raise ValueError(failure)
        if batch is None:
            break
        rows += len(batch)
        yield pa.table(batch)
    if failure and rows < (count or 0):
        raise ValueError(f"it breaks off after {rows:,} of {count:,} rows ({failure})")


def _refusing_skipped_features(
    tables: Iterator[pa.Table], path: Path, features: int
) -> Iterator[pa.Table]:
    rows = 0
    for table in tables:
        rows += len(table)
        yield table
    if features > rows:
        raise InputError(
            f'{features - rows:,} of the {features:,} features in {path} lack "type": "Feature", '
            "and would be lost. Add it, spelt exactly so."
        )


def _survey(path: Path, times: dict[str, TimeColumn], options: dict[str, Any]) -> bool:
    """Show the time columns their values. Tell whether the ids do more than count the rows."""
    count, has_own_fids = 0, False
    with arrow_tables(path, columns=list(times), read_geometry=False, **options) as (_, tables):
        for table in tables:
            fids, values = table.column(0).to_numpy(), table.remove_column(0)
            has_own_fids |= not np.array_equal(fids, count + np.arange(len(table)))
            count += len(table)
            for name, column in times.items():
                column.see(values[name])
    return has_own_fids
