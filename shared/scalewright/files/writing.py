"""Writing one table, in any output format."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import pyarrow as pa
import pyogrio
import shapely
from pyproj import CRS

from scalewright.errors import OutputError
from scalewright.files.attributes import storable_names, unused_name
from scalewright.files.destination import staging
from scalewright.files.formats import FLATGEOBUF, GEOJSON, GEOPACKAGE, GEOPARQUET, output_format
from scalewright.files.geoparquet import write_geoparquet
from scalewright.files.table_stream import GEOMETRY, TableStream, stream_of


def write_layer(
    features: gpd.GeoDataFrame, path: str | Path, *, layer: str, overwrite: bool = False
) -> None:
    """Write a file of one layer, atomically."""
    write_stream(stream_of(features), path, layer=layer, overwrite=overwrite)


def write_stream(
    table: TableStream, path: str | Path, *, layer: str, overwrite: bool = False
) -> None:
    """Write a file of one layer, atomically and a batch at a time."""
    path = Path(path)
    check_crs_fits(path, table.crs)
    with staging([path], overwrite=overwrite) as folder:
        write_in_place(table, folder / path.name, layer)


def check_crs_fits(path: Path, crs: CRS | None) -> None:
    """Raise `OutputError` if the file's format would lose the CRS."""
    if output_format(path) is not GEOJSON or crs is None:
        return
    if crs.to_epsg() is None and not crs.equals("EPSG:4326", ignore_axis_order=True):
        raise OutputError(
            f"GeoJSON cannot record the input's CRS ({crs.name}), which has no EPSG code. "
            f"Write {path.with_suffix('.gpkg')} instead."
        )


def write_in_place(
    table: TableStream,
    path: Path,
    layer: str,
    *,
    metadata: Mapping[str, str] | None = None,
    type_if_empty: str = "Unknown",
    keeps_order: bool = False,
) -> None:
    """Write a table in place. In a GeoPackage it joins the layers already there."""
    file_format = output_format(path)
    table = _with_storable_names(table)
    if file_format is GEOPARQUET:
        write_geoparquet(table, path, metadata)
        return

    options, file_options = {}, {}
    if file_format is GEOPACKAGE:
        # Else an attribute named fid would be taken for the primary key.
        options["FID"] = unused_name("fid", table.schema.names)
        options["GEOMETRY_NAME"] = unused_name("geom", table.schema.names)
        # GIS installations with an older GDAL warn about anything newer.
        file_options["VERSION"] = "1.3"
    elif file_format is FLATGEOBUF:
        # The format cannot mix 2D with 3D, nor index a row without geometry. Its index
        # sorts the rows.
        table = _in_2d(table)
        can_index = table.has_geometry and not (table.has_unlocated or keeps_order)
        options["SPATIAL_INDEX"] = "YES" if can_index else "NO"
    elif metadata:
        # The only metadata that GeoJSON's driver reads back.
        options["DESCRIPTION"] = json.dumps(metadata)

    failures: list[BaseException] = []
    try:
        pyogrio.write_arrow(
            _reader_for_gdal(table, failures),
            path,
            layer=layer,
            driver=file_format.driver,
            geometry_name=GEOMETRY if table.has_geometry else None,
            geometry_type=_declared_type(table, type_if_empty) if table.has_geometry else None,
            crs=_crs_for_gdal(table.crs) if table.crs else None,
            layer_metadata=metadata,
            layer_options=options,
            dataset_options=file_options,
        )
    finally:
        # pyogrio reports only that the stream broke off, and the caller needs to know why.
        if failures:
            raise failures[0]


def _with_storable_names(table: TableStream) -> TableStream:
    last = [GEOMETRY] if table.has_geometry else []
    attributes = table.schema.names[:-1] if last else table.schema.names
    names = [*storable_names(attributes, reserved=last), *last]
    schema = pa.schema(zip(names, table.schema.types, strict=True))
    batches = (pa.table(batch.columns, schema=schema) for batch in table.batches)
    return replace(table, schema=schema, batches=batches)


def _in_2d(table: TableStream) -> TableStream:
    types = {name.removesuffix(" Z") for name in table.geometry_types}
    if types == set(table.geometry_types):
        return table

    def flattened(batch: pa.Table) -> pa.Table:
        wkb = shapely.to_wkb(shapely.from_wkb(batch[GEOMETRY].to_numpy()), output_dimension=2)
        return batch.set_column(batch.num_columns - 1, GEOMETRY, pa.array(wkb, pa.binary()))

    return replace(table, batches=map(flattened, table.batches), geometry_types=types)


def _declared_type(table: TableStream, type_if_empty: str) -> str:
    if not table.geometry_types and not table.has_unlocated:
        return type_if_empty
    if len({name.removesuffix(" Z") for name in table.geometry_types}) != 1:
        return "Unknown"
    return max(table.geometry_types, key=len)


def _crs_for_gdal(crs: CRS) -> str:
    code = crs.to_epsg()
    return f"EPSG:{code}" if code else crs.to_wkt("WKT1_GDAL")


def _reader_for_gdal(table: TableStream, failures: list[BaseException]) -> pa.RecordBatchReader:
    """The batches, with local times as text, since GDAL knows offsets but not named zones."""
    local = {
        field.name
        for field in table.schema
        if pa.types.is_timestamp(field.type) and field.type.tz not in (None, "UTC")
    }
    schema = pa.schema(
        pa.field(field.name, pa.string(), metadata={"GDAL:OGR:type": "DateTime"})
        if field.name in local
        else field
        for field in table.schema
    )

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for batch in table.batches:
                columns = [
                    pa.array(column.to_pandas().astype("string")) if name in local else column
                    for name, column in zip(schema.names, batch.columns, strict=True)
                ]
                yield from pa.table(columns, schema=schema).to_batches()
        except GeneratorExit:
            raise
        except BaseException as failure:
            failures.append(failure)
            raise

    return pa.RecordBatchReader.from_batches(schema, batches())
