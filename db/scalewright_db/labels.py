"""Labels on a data set's features, in named sets. Each records where it came from."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from scalewright_db.datasets import Dataset
from scalewright_db.tables import labels


class Label(NamedTuple):
    feature_id: str
    value: Any
    origin: str


def put(
    connection: sa.Connection,
    dataset: Dataset,
    label_set: str,
    values: Mapping[str, Any],
    *,
    origin: str,
) -> None:
    """Label features by their ids, replacing any label that they have in the set."""
    statement = insert(labels).values(dataset_id=dataset.id, label_set=label_set, origin=origin)
    replaced = {name: statement.excluded[name] for name in ("value", "origin", "created_at")}
    if rows := [{"feature_id": key, "value": value} for key, value in values.items()]:
        upsert = statement.on_conflict_do_update(constraint=labels.primary_key, set_=replaced)
        connection.execute(upsert, rows)


def read(connection: sa.Connection, dataset: Dataset, label_set: str) -> Iterator[Label]:
    query = sa.select(*labels.c[Label._fields]).filter_by(
        dataset_id=dataset.id, label_set=label_set
    )
    for row in connection.execute(query.order_by(labels.c.feature_id)):
        yield Label(*row)
