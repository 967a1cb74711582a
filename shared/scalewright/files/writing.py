"""Writing one table, in any output format."""

import json
from collections.abc import Mapping
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio
from pyproj import CRS

from scalewright.errors import OutputError
from scalewright.files.attributes import storable, unused_name
from scalewright.files.destination import staging
from scalewright.files.formats import FLATGEOBUF, GEOJSON, GEOPACKAGE, GEOPARQUET, output_format


def write_layer(
    features: gpd.GeoDataFrame, path: str | Path, *, layer: str, overwrite: bool = False
) -> None:
    """Write a file of one layer, atomically."""
    path = Path(path)
    check_crs_fits(path, features.crs)
    with staging([path], overwrite=overwrite) as folder:
        write_table(features, folder / path.name, layer)


def check_crs_fits(path: Path, crs: CRS | None) -> None:
    """Raise `OutputError` if the file's format would lose the CRS."""
    if output_format(path) is not GEOJSON or crs is None:
        return
    if crs.to_epsg() is None and not crs.equals("EPSG:4326", ignore_axis_order=True):
        raise OutputError(
            f"GeoJSON cannot record the input's CRS ({crs.name}), which has no EPSG code. "
            f"Write {path.with_suffix('.gpkg')} instead."
        )


def write_table(
    table: pd.DataFrame,
    path: Path,
    layer: str,
    *,
    metadata: Mapping[str, str] | None = None,
    geometry_type: str | None = None,
) -> None:
    """Write a table in place. In a GeoPackage it joins the layers already there."""
    file_format = output_format(path)
    table = storable(table)
    if file_format is GEOPARQUET:
        table.attrs = dict(metadata or {})
        table.to_parquet(path, index=False, compression="zstd")
        return

    options, file_options = {}, {}
    if file_format is GEOPACKAGE:
        # Else an attribute named fid would be taken for the primary key.
        options["FID"] = unused_name("fid", table.columns)
        options["GEOMETRY_NAME"] = unused_name("geom", table.columns)
        # GIS installations with an older GDAL warn about anything newer.
        file_options["VERSION"] = "1.3"
    elif file_format is FLATGEOBUF and isinstance(table, gpd.GeoDataFrame):
        # The format cannot mix 2D with 3D, nor index a row without geometry.
        table = table.set_geometry(table.force_2d().rename(table.active_geometry_name))
        is_unlocated = table.geometry.isna() | table.is_empty
        options["SPATIAL_INDEX"] = "NO" if is_unlocated.any() else "YES"
    elif file_format is FLATGEOBUF:
        options["SPATIAL_INDEX"] = "NO"
    elif metadata:
        # The only metadata that GeoJSON's driver reads back.
        options["DESCRIPTION"] = json.dumps(metadata)
    pyogrio.write_dataframe(
        table,
        path,
        layer=layer,
        driver=file_format.driver,
        geometry_type=geometry_type,
        promote_to_multi=False,
        layer_metadata=metadata,
        layer_options=options,
        dataset_options=file_options,
        use_arrow=True,
    )
