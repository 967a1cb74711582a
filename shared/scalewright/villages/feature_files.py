"""Features in one GeoParquet file: a row for each village, and the rest in its metadata."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel, ValidationError

from scalewright.errors import InputError, OutputError
from scalewright.files.archives import MAX_UNPACKED_GB
from scalewright.files.attributes import geo_frame
from scalewright.files.damage import explaining_damage
from scalewright.files.destination import staging
from scalewright.files.geometries import decode
from scalewright.files.geoparquet import open_geoparquet, write_geoparquet
from scalewright.files.table_stream import GEOMETRY, stream_of
from scalewright.villages.features import Features, Recipe, Vectors

FORMAT_VERSION = 1
_KEY = "scalewright_village_features"
_VECTORS = ("over_buildings", "over_image")
_EXCITING = {"channel": "int64", "value": "float32", "village_id": "str"}
_EXCITING |= dict.fromkeys(("west", "south", "east", "north"), "float64")
# Small groups of rows keep a second copy of the vectors out of memory.
_ROWS = 4_096


class _Version(BaseModel):
    format_version: int


class _Header(_Version):
    recipe: Recipe
    notes: tuple[str, ...]
    radius_m: float
    exciting: list[tuple[int, float, str, float, float, float, float]]


def check_features_name(path: Path) -> None:
    if path.suffix.lower() not in (".parquet", ".geoparquet"):
        raise OutputError(f"Features are stored as GeoParquet. Name {path.stem}.parquet instead.")


def write_features(
    features: Features, path: str | PathLike[str], *, overwrite: bool = False
) -> None:
    check_features_name(path := Path(path))
    header = _Header(
        format_version=FORMAT_VERSION,
        recipe=features.recipe,
        notes=features.notes,
        radius_m=features.radius_m,
        exciting=features.exciting[list(_EXCITING)].to_numpy(object).tolist(),
    )
    stream = stream_of(features.villages)
    table = pa.Table.from_batches(
        [it for part in stream.batches for it in part.to_batches()], stream.schema
    )
    for name in _VECTORS:
        vectors = np.ascontiguousarray(getattr(features, name), np.float32)
        column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
        table = table.add_column(table.num_columns - 1, name, column)
    batches = (table.slice(start, _ROWS) for start in range(0, len(table), _ROWS))
    stream = replace(stream, schema=table.schema, batches=batches)
    with staging([path], overwrite=overwrite) as folder:
        write_geoparquet(stream, folder / path.name, {_KEY: header.model_dump_json()})


def read_features(path: str | PathLike[str]) -> Features:
    if not (path := Path(path)).is_file():
        raise InputError(f"There is no file {path}. Make it with `scalewright villages extract`.")
    try:
        header = _header(path)
        with explaining_damage(path), open_geoparquet(path, _ROWS, MAX_UNPACKED_GB) as source:
            table, crs = pa.concat_tables(list(source.tables)), source.crs
            first, second = (_vectors(table[it], header.recipe.channels) for it in _VECTORS)
            geometries = decode(table[GEOMETRY].combine_chunks()).geometries
        villages = geo_frame(table.drop_columns([*_VECTORS, GEOMETRY]), geometries, crs)
        villages = villages.astype({"village_id": "str", "buildings": "Int64", "image": "str"})
    except (KeyError, ValidationError, pa.ArrowException, OSError):
        raise InputError(
            f"{path} is damaged, or does not hold features from `scalewright villages extract`."
        ) from None
    exciting = pd.DataFrame(header.exciting, columns=list(_EXCITING)).astype(_EXCITING)
    return Features(villages, first, second, exciting, header.recipe, header.notes, header.radius_m)


def _header(path: Path) -> _Header:
    text = pd.read_parquet(path.absolute(), columns=[]).attrs[_KEY]
    if (version := _Version.model_validate_json(text).format_version) > FORMAT_VERSION:
        raise InputError(
            f"{path} holds features of format {version}, from a later release. Upgrade."
        )
    return _Header.model_validate_json(text)


def _vectors(column: pa.ChunkedArray, channels: int) -> Vectors:
    values = [chunk.flatten().to_numpy() for chunk in column.chunks]
    return np.concatenate(values, dtype=np.float32).reshape(len(column), channels)
