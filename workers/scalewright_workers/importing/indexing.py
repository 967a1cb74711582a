"""Indexing loaded layers. A large one's spatial index is a task of its own, for a second core."""

from typing import Any

import sqlalchemy as sa
from pyproj import CRS

from scalewright_db import datasets, features, own_tables
from scalewright_db.tasks import Payload
from scalewright_workers.importing.loading import Loaded
from scalewright_workers.importing.naming import settle_ids
from scalewright_workers.stages import START, Work

STAGE = "index"
_LARGE = 100_000


def loaded_layers(work: Work) -> list[Loaded]:
    return [Loaded(**layer) for layer in work.output_of(START)]


def split(work: Work) -> list[Payload]:
    counts = [layer.contents.count for layer in loaded_layers(work)]
    if sum(counts) < _LARGE:
        return [{"geometry": True, "rest": True}] if counts else []
    return [{"geometry": it, "rest": not it} for it in (True, False)]


def index(work: Work) -> list[dict[str, Any]]:
    """Unless it indexes only geometry, return each layer's digest and how many ids were made."""
    connection, found = work.connection, []
    # The spatial index takes longest and can use one core, so the rest must not take that core.
    for setting in ("max_parallel_maintenance_workers", "max_parallel_workers_per_gather"):
        connection.execute(sa.text(f"SET LOCAL {setting} = 0"))
    for layer in loaded_layers(work):
        if work.task.payload["rest"]:
            found.append(index_rest(connection, layer))
        if work.task.payload["geometry"]:
            own_tables.index(connection, datasets.table_of(layer.id), "geom")
    return found


def index_rest(connection: sa.Connection, layer: Loaded) -> dict[str, Any]:
    table = datasets.table_of(layer.id)
    reader = features.Reader(connection, table, layer.contents.arrow_schema())
    for column in ("row", "cell", "id"):
        own_tables.index(connection, table, column)
    made = settle_ids(
        reader, CRS(layer.crs), layer.id_column, made=layer.made_ids, rows=layer.contents.count
    )
    return {"made": made, "digest": features.sum_up_cells(connection, layer.id)}
