"""Label sets: what became of one data set's buildings on one smaller map, under a name."""

from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

import sqlalchemy as sa
from pydantic import BaseModel

from scalewright.errors import NotFoundError, StateError
from scalewright_db import datasets
from scalewright_db.connection import Lock, hold
from scalewright_db.datasets import Dataset
from scalewright_db.naming import first_called
from scalewright_db.tables import corrections, label_roads, label_sets, labels


class LabelSet(BaseModel, frozen=True):
    id: UUID
    name: str
    dataset: Dataset  # the source buildings
    scale: int
    summary: dict[str, Any]  # of the labels as they were derived
    job_id: UUID  # which derived them
    revision: int
    corrected: int  # how many buildings
    created_at: datetime


def get(
    connection: sa.Connection, project_id: int, reference: UUID | str, *, lock: bool = False
) -> LabelSet:
    """By id or name. A lock keeps others from changing its labels until the transaction ends."""
    query = sa.select(label_sets).filter_by(project_id=project_id)
    query = first_called(query.with_for_update() if lock else query, label_sets, reference)
    if (row := connection.execute(query).first()) is None:
        raise NotFoundError(f"There is no label set {str(reference)!r}.")
    return _completed(connection, row)


def listed(
    connection: sa.Connection, project_id: int, *, limit: int, offset: int = 0
) -> list[LabelSet]:
    """Newest first."""
    query = sa.select(label_sets).filter_by(project_id=project_id).limit(limit).offset(offset)
    rows = connection.execute(query.order_by(label_sets.c.created_at.desc(), label_sets.c.id))
    return [_completed(connection, row) for row in rows.all()]


def replaceable(
    connection: sa.Connection, project_id: int, name: str, dataset_id: UUID, scale: int
) -> LabelSet | None:
    """The locked set of that name, if any. Its corrections must hold for the new labels too."""
    query = sa.select(label_sets).filter_by(project_id=project_id, name=name)
    if (row := connection.execute(query.with_for_update()).first()) is None:
        return None
    old = _completed(connection, row)
    if old.corrected and (old.dataset.id, old.scale) != (dataset_id, scale):
        raise StateError(
            f"The label set {name!r} has corrections to data set {old.dataset.id} at "
            f"1:{old.scale:,}, which would not hold for another. Choose another name."
        )
    return old


def begin(
    connection: sa.Connection, name: str, dataset: Dataset, scale: int, **values: Any
) -> LabelSet:
    """A set with no labels or roads yet. If the name is in use, its corrections stay."""
    project_id = dataset.project_id
    hold(connection, Lock.NAMES, project_id)
    values |= {"dataset_id": dataset.id, "scale": scale}
    if old := replaceable(connection, project_id, name, dataset.id, scale):
        _empty(connection, old)
        revise(connection, old, **values)
        return get(connection, project_id, old.id)
    values |= {"id": uuid4(), "project_id": project_id, "name": name}
    connection.execute(label_sets.insert().values(values))
    return get(connection, project_id, values["id"])


def revise(connection: sa.Connection, label_set: LabelSet, **values: Any) -> None:
    """Record that its labels have changed, so that no earlier file is served."""
    statement = label_sets.update().filter_by(id=label_set.id)
    connection.execute(statement.values(revision=label_sets.c.revision + 1, **values))


def delete(connection: sa.Connection, label_set: LabelSet) -> None:
    """With its corrections. Its downloads are the caller's to remove."""
    _empty(connection, label_set)
    connection.execute(label_sets.delete().filter_by(id=label_set.id))


def _empty(connection: sa.Connection, label_set: LabelSet) -> None:
    own = {"dataset_id": label_set.dataset.id, "label_set": label_set.name}
    connection.execute(labels.delete().filter_by(**own))
    connection.execute(label_roads.delete().filter_by(label_set_id=label_set.id))


def _completed(connection: sa.Connection, row: sa.Row[Any]) -> LabelSet:
    count = sa.select(sa.func.count()).where(corrections.c.label_set_id == row.id)
    dataset = datasets.get(connection, row.project_id, row.dataset_id)
    return LabelSet(**row._mapping, dataset=dataset, corrected=connection.scalar(count))
