"""The tables and files of a job about villages, and reading its features back."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import sqlalchemy as sa
from pyproj import CRS

from scalewright.api import FEATURE_TABLE, FEATURES_FILE
from scalewright.errors import NotFoundError
from scalewright.files.attributes import geo_frame
from scalewright.villages.features import Features, Recipe, Vectors
from scalewright_db import bulk, jobs, layers, parts, properties, results, storage
from scalewright_db.contents import VECTOR, Contents
from scalewright_db.datasets import Dataset
from scalewright_workers.generalising.storing import add_table, outline_of
from scalewright_workers.stages import Work

_POOLINGS = ["over_buildings", "over_image"]
_SIDES = ["west", "south", "east", "north"]
_ROWS_IN_A_PART = 5_000


def add_layers(
    work: Work, villages: Dataset, tables: Mapping[str, gpd.GeoDataFrame], **vectors: Vectors
) -> None:
    """Add to the job's result, in the villages' CRS. Any vectors are columns of the table."""
    connection, job_id, crs = work.connection, work.job.id, CRS(villages.crs)
    results.create_plain(connection, job_id, villages.id)
    described = {name: it.contents for name, it in layers.of_result(connection, job_id).items()}
    for name, table in tables.items():
        shares = []
        for rows in np.array_split(np.arange(len(table)), len(table) // _ROWS_IN_A_PART + 1):
            some = table.iloc[rows].to_crs(crs) if table.crs else table.iloc[rows]
            part_id, bounds = parts.new_id(connection), some.bounds.to_numpy()
            lists = {column: _as_lists(it[rows]) for column, it in vectors.items()}
            shares.append(add_table(work, part_id, name, some, rows, rows, bounds, **lists))
            extent = outline_of(bounds, crs)
            part = parts.Part(part_id, "", 0, 0, {name: shares[-1]}, {}, extent, extent)
            parts.create(connection, job_id, part, rows[:0])
        described[name] = Contents.total(shares)
    results.complete(connection, job_id, described)


def add_features(work: Work, villages: Dataset, features: Features) -> None:
    vectors = {name: getattr(features, name) for name in _POOLINGS}
    table = features.villages.drop(columns=_POOLINGS, errors="ignore")
    add_layers(work, villages, {FEATURE_TABLE: table}, **vectors)


def file_key(job_id: UUID, name: str) -> str:
    return f"{storage.exports_of(job_id)}/{name}"


def all_features(job_id: UUID) -> Features:
    """From their file, which reads many times as fast as their rows."""
    return features_at(file_key(job_id, FEATURES_FILE))


def features_at(key: str) -> Features:
    with storage.local_copy(key, FEATURES_FILE) as path:
        return Features.load(path)


def put_features(features: Features, key: str) -> None:
    with TemporaryDirectory(prefix="scalewright-") as scratch:
        features.save(path := Path(scratch, FEATURES_FILE))
        storage.put(path, key)


def features_of(connection: sa.Connection, project_id: int, job_id: UUID, village: str) -> Features:
    """Of one village, without the buildings that excite each channel."""
    layer = layers.of_result(connection, job_id).get(FEATURE_TABLE)
    job = jobs.get(connection, project_id, job_id)
    if not (layer and job.outputs):
        raise NotFoundError(f"The features of job {job_id} have been deleted.")
    rows, recipe = layer.rows().subquery(), Recipe(**job.outputs["recipe"])
    query = sa.select(sa.cast(rows.c.properties, sa.Text), bulk.wkb(rows.c.geom))
    texts, wkbs = bulk.fetch(connection, query.where(rows.c.id == village))
    if not texts:
        raise NotFoundError(f"Job {job_id} has no village {village!r}.")
    table = properties.decoded(texts, layer.contents.arrow_schema())
    crs = None if layer.dataset.role == "imagery" else CRS(layer.dataset.crs)
    vectors = (
        np.array([table[it][0].as_py() or [np.nan] * recipe.channels], np.float32)
        for it in _POOLINGS
    )
    villages = geo_frame(table.drop_columns(_POOLINGS), bulk.geometries_of(wkbs), crs)
    exciting = pd.DataFrame(columns=["channel", "value", "village_id", *_SIDES])
    radius_m = job.inputs["extraction"]["parameters"]["radius_m"]
    return Features(villages, next(vectors), next(vectors), exciting, recipe, radius_m=radius_m)


def _as_lists(vectors: Vectors) -> pa.Array:
    """Null where a village has none."""
    offsets = np.arange(len(vectors) + 1, dtype=np.int32) * vectors.shape[1]
    is_missing = pa.array(~np.isfinite(vectors).all(axis=1))
    return pa.ListArray.from_arrays(offsets, vectors.ravel(), VECTOR, mask=is_missing)
