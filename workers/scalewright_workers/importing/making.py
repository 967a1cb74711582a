"""Making a data set of what a job has worked out, within one task."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

import geopandas as gpd

from scalewright.api import Role
from scalewright.files import TableStream, open_layer, stream_of, write_stream
from scalewright_db import datasets, own_tables
from scalewright_db.datasets import Dataset
from scalewright_workers.importing.indexing import index_rest
from scalewright_workers.importing.loading import Loaded, load
from scalewright_workers.importing.recording import record_layer
from scalewright_workers.inputs import layer_ids
from scalewright_workers.stages import Work


def made_dataset(work: Work, frames: Iterable[gpd.GeoDataFrame], name: str, role: Role) -> Dataset:
    """From at least one frame, all with the same columns. The first column identifies a row."""
    layer = loaded(work, frames, layer_ids(work.job, 0)[0], role)
    found = index_rest(work.connection, layer)
    own_tables.index(work.connection, datasets.table_of(layer.id), "geom")
    return record_layer(work, layer, found, name)


def loaded(work: Work, frames: Iterable[gpd.GeoDataFrame], dataset_id: UUID, role: Role) -> Loaded:
    """By way of a file, so that slow frames hold up no table, and are read as any import is."""
    streams = map(stream_of, frames)
    first = next(streams)
    batches = (it.cast(first.schema) for stream in chain([first], streams) for it in stream.batches)
    id_column = first.schema.names[0]
    with TemporaryDirectory(prefix="scalewright-") as scratch:
        path = Path(scratch, f"{role}.parquet")
        write_stream(TableStream(first.schema, batches, first.crs, ()), path, layer=role)
        with open_layer(path, role) as stream:
            return load(work, stream, dataset_id, 0, id_column=id_column)
