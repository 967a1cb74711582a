"""Storing a result, and opening it again."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pyogrio

from scalewright import __version__
from scalewright.errors import InputError
from scalewright.files.attributes import frame_of, plain
from scalewright.files.companions import companion, has_companion, read_metadata
from scalewright.files.damage import explaining_damage
from scalewright.files.destination import staging
from scalewright.files.formats import (
    GEOPACKAGE,
    GEOPARQUET,
    WRITABLE,
    format_by_name,
    gdal_name,
    output_format,
)
from scalewright.files.isolation import isolated
from scalewright.files.reading import read_layer
from scalewright.files.screening import screened_format
from scalewright.files.styles import layer_styles
from scalewright.files.table_stream import TableStream, stream_of
from scalewright.files.writing import check_crs_fits, write_in_place
from scalewright.result import Result
from scalewright.specification import Specification

FORMAT_VERSION = 1

_COLUMNS = {
    "buildings": ["building_id", "kind", "operators", "source_count"],
    "lineage": ["source_id", "building_id", "operators"],
    "eliminated": ["source_id", "reason"],
    "conflicts": ["building_id", "other_id", "fault", "cause"],
}
_USUAL_GEOMETRY = {"buildings": "Polygon", "eliminated": "Polygon", "conflicts": "Point"}


def result_paths(path: str | Path) -> list[Path]:
    """Every file that `write_result` writes, beginning with `path`.

    >>> [file.name for file in result_paths("town.fgb")]
    ['town.fgb', 'town.lineage.fgb', 'town.eliminated.fgb', 'town.conflicts.fgb']
    """
    output_format(Path(path))
    return list(dict.fromkeys(_file_of(table, Path(path)) for table in _COLUMNS))


def write_result(result: Result, path: str | Path, *, overwrite: bool = False) -> list[Path]:
    """Write the four tables atomically, in the format that the extension names."""
    return write_result_tables(
        {name: stream_of(getattr(result, name)) for name in _COLUMNS},
        path,
        scale=result.scale,
        specification=result.specification,
        notes=result.notes,
        overwrite=overwrite,
    )


def write_result_tables(
    tables: Mapping[str, TableStream],
    path: str | Path,
    *,
    scale: int,
    specification: Specification,
    notes: Sequence[str],
    software_version: str = __version__,
    overwrite: bool = False,
) -> list[Path]:
    """Write `buildings`, `lineage`, `eliminated` and `conflicts`, one after another."""
    path = Path(path)
    check_crs_fits(path, tables["buildings"].crs)
    paths = result_paths(path)
    metadata = {
        "scalewright_format": str(FORMAT_VERSION),
        "scalewright_version": software_version,
        "scale": str(scale),
        "specification": specification.model_dump_json(),
        "notes": json.dumps(list(notes)),
    }
    with staging(paths, overwrite=overwrite) as folder:
        staged = folder / path.name
        for name in _COLUMNS:
            write_in_place(
                tables[name],
                _file_of(name, staged),
                name,
                metadata=metadata if name == "buildings" else None,
                type_if_empty=_USUAL_GEOMETRY.get(name, "Unknown"),
            )
        if output_format(path) is GEOPACKAGE:
            _add_styles(staged)
    return paths


def is_result(path: Path) -> bool:
    """Whether the file says that it is a result, and has its other tables with it."""
    if format_by_name(path) not in WRITABLE:
        return False
    with explaining_damage(path), isolated():
        return "scalewright_format" in read_metadata(path) and all(
            has_companion(path, name) for name in _COLUMNS if name != "buildings"
        )


def read_result(path: str | Path) -> Result:
    """Open what `write_result` stored."""
    path = Path(path)
    with explaining_damage(path), isolated():
        metadata = read_metadata(path)
        version = metadata.get("scalewright_format")
        if version is None:
            raise InputError(f"{path} is not a result of `scalewright generalise`.")
        if version != str(FORMAT_VERSION):
            raise InputError(
                f"{path} has format version {version}, and Scalewright {__version__} reads "
                f"version {FORMAT_VERSION}. Upgrade Scalewright, or generalise the data again."
            )
        return Result(
            **{name: _read_table(name, _file_of(name, path)) for name in _COLUMNS},
            scale=int(metadata["scale"]),
            specification=Specification.model_validate_json(metadata["specification"]),
            notes=tuple(json.loads(metadata["notes"])),
        )


def _file_of(table: str, path: Path) -> Path:
    return path if table == "buildings" else companion(path, table)


def _add_styles(path: Path) -> None:
    columns = {name: pyogrio.read_info(path, name)["geometry_name"] for name in _USUAL_GEOMETRY}
    write_in_place(stream_of(layer_styles(columns)), path, "layer_styles")


def _read_table(name: str, path: Path) -> pd.DataFrame:
    if screened_format(path) is GEOPARQUET:
        if name == "lineage":
            return frame_of(plain(pq.read_table(path.absolute())))
        return read_layer(path, "buildings")
    table = _read_with_gdal(path, name)
    if name == "lineage":
        return pd.DataFrame(table).reindex(columns=_COLUMNS[name])
    # An empty GeoJSON file has no columns.
    return table.reindex(columns=list(dict.fromkeys([*_COLUMNS[name], *table.columns])))


def _read_with_gdal(path: Path, layer: str) -> pd.DataFrame:
    name = gdal_name(path)
    info, table = pyogrio.read_info(name, layer=layer), pyogrio.read_dataframe(name, layer=layer)
    # A gap turns a column of integers into floats, which spoils long ids.
    widened = [
        column
        for column, declared in zip(info["fields"], info["dtypes"], strict=True)
        if declared.startswith(("int", "bool")) and table[column].hasnans
    ]
    if widened:
        _, exact = pyogrio.read_arrow(name, layer=layer, columns=widened, read_geometry=False)
        table[widened] = frame_of(exact)[widened]
    return table
