"""What is stored with a main table: further tables, and metadata."""

import json
from pathlib import Path

import pandas as pd
import pyogrio

from scalewright.files.formats import GEOJSON, GEOPACKAGE, GEOPARQUET, format_by_name, gdal_name
from scalewright.files.screening import screened_format


def companion(path: Path, table: str) -> Path:
    """The file that holds a further table: a GeoPackage itself, or else one beside the main one."""
    return (
        path if format_by_name(path) is GEOPACKAGE else path.with_suffix(f".{table}{path.suffix}")
    )


def has_companion(path: Path, table: str) -> bool:
    if screened_format(path) is not GEOPACKAGE:
        return companion(path, table).exists()
    return table in (name.casefold() for name, _ in pyogrio.list_layers(gdal_name(path)))


def read_metadata(path: Path) -> dict[str, str]:
    file_format = screened_format(path)
    if file_format is GEOPARQUET:
        return pd.read_parquet(path.absolute(), columns=[]).attrs
    metadata = pyogrio.read_info(gdal_name(path), layer=0)["layer_metadata"] or {}
    if file_format is GEOJSON and '"scalewright_version"' in metadata.get("DESCRIPTION", ""):
        return json.loads(metadata["DESCRIPTION"])
    return metadata
