"""Data sets: one layer each, which never changes. Importing a name again makes a new edition."""

from datetime import datetime
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.dialects.postgresql import insert

from scalewright.api import Role
from scalewright.errors import NotFoundError, StateError
from scalewright_db import own_tables, village_labels
from scalewright_db.connection import Lock, hold
from scalewright_db.contents import Contents, Field
from scalewright_db.naming import first_called
from scalewright_db.tables import cells, datasets, features, job_datasets, label_sets


class Dataset(BaseModel, frozen=True):
    id: UUID
    project_id: int
    name: str
    edition: int
    role: Role
    crs: str  # as the file gave it, which pyproj reads as the very same
    srid: int | None  # by which PostGIS knows the CRS, if it can transform it
    contents: Contents
    id_field: Field  # the type that the features' ids have outside the database
    digest: int  # of the features, whatever their order
    notes: tuple[str, ...]
    roads_id: UUID | None  # the roads that go with these buildings unless a job names others
    job_id: UUID
    created_at: datetime

    @property
    def has_integer_ids(self) -> bool:
        return self.id_field.type.startswith("int")

    @property
    def has_villages(self) -> bool:
        """Each chip of imagery that has no place on the ground is a village too."""
        return self.role == "villages" or (self.role == "imagery" and not self.contents.extent)


def table_of(dataset_id: UUID) -> sa.TableClause:
    return own_tables.named(features, dataset_id.hex)


def create(connection: sa.Connection, project_id: int, name: str, **values: Any) -> Dataset:
    """Record the next edition of a name."""
    hold(connection, Lock.NAMES, project_id)
    latest = sa.select(sa.func.max(datasets.c.edition)).filter_by(project_id=project_id, name=name)
    edition = (connection.scalar(latest) or 0) + 1
    statement = datasets.insert().values(
        project_id=project_id, name=name, edition=edition, **values
    )
    return Dataset(**connection.execute(statement.returning(datasets)).one()._mapping)


def get(connection: sa.Connection, project_id: int, reference: UUID | str) -> Dataset:
    """The project's data set of that id, or else the latest edition of that name."""
    query = sa.select(datasets).filter_by(project_id=project_id)
    query = first_called(query, datasets, reference, datasets.c.edition.desc())
    row = connection.execute(query).first()
    if row is None:
        raise NotFoundError(f"There is no data set {str(reference)!r}.")
    return Dataset(**row._mapping)


def listed(
    connection: sa.Connection, project_id: int, *, limit: int, offset: int = 0
) -> list[Dataset]:
    """Newest first."""
    query = sa.select(datasets).filter_by(project_id=project_id).limit(limit).offset(offset)
    rows = connection.execute(query.order_by(datasets.c.created_at.desc(), datasets.c.id))
    return [Dataset(**row._mapping) for row in rows]


def made_by(connection: sa.Connection, job_id: UUID) -> list[Dataset]:
    """Newest first, so that buildings come before the roads that they refer to."""
    query = sa.select(datasets).filter_by(job_id=job_id).order_by(datasets.c.created_at.desc())
    return [Dataset(**row._mapping) for row in connection.execute(query)]


def ids_of(connection: sa.Connection, dataset_id: UUID) -> list[str]:
    """Its features', in the file's order."""
    column = table_of(dataset_id).c
    return list(connection.scalars(sa.select(column.id).order_by(column.row)))


def keep(connection: sa.Connection, dataset_id: UUID) -> None:
    """Keep the data set from being deleted until the transaction ends."""
    lock = sa.select(datasets.c.id).filter_by(id=dataset_id)
    if connection.scalar(lock.with_for_update(read=True, key_share=True)) is None:
        raise NotFoundError(f"The data set {dataset_id} has been deleted.")


def use(connection: sa.Connection, job_id: UUID, dataset_id: UUID) -> None:
    """Keep the data set from being deleted until the job releases it."""
    keep(connection, dataset_id)
    statement = insert(job_datasets).values(job_id=job_id, dataset_id=dataset_id)
    connection.execute(statement.on_conflict_do_nothing())


def release(connection: sa.Connection, job_id: UUID) -> None:
    connection.execute(job_datasets.delete().filter_by(job_id=job_id))


def delete(connection: sa.Connection, dataset: Dataset) -> None:
    """Delete it, unless something still needs it. Its downloads are the caller's to remove."""
    lock = sa.select(datasets.c.id).filter_by(id=dataset.id).with_for_update()
    if connection.scalar(lock) is None:
        return
    if job := connection.scalar(sa.select(job_datasets.c.job_id).filter_by(dataset_id=dataset.id)):
        raise StateError(f"Job {job} uses the data set {dataset.name!r}. Delete that job first.")
    if other := connection.scalar(sa.select(datasets.c.id).filter_by(roads_id=dataset.id)):
        raise StateError(
            f"{dataset.name!r} holds the roads of data set {other}. Delete that first."
        )
    if name := connection.scalar(sa.select(label_sets.c.name).filter_by(dataset_id=dataset.id)):
        raise StateError(f"The label set {name!r} labels {dataset.name!r}. Delete that set first.")
    if village_labels.counts(connection, dataset.id):
        raise StateError(
            f"The villages of {dataset.name!r} have labels. Download those to keep them, and "
            f"delete them first, at /villages/labels/{dataset.id}."
        )
    connection.execute(datasets.delete().filter_by(id=dataset.id))
    drop_if_unrecorded(connection, dataset.id)


def drop_if_unrecorded(connection: sa.Connection, dataset_id: UUID) -> bool:
    """Remove any features of a data set that was deleted, or whose import did not finish."""
    if connection.scalar(sa.select(datasets.c.id).filter_by(id=dataset_id)):
        return False
    own_tables.drop(connection, table_of(dataset_id))
    connection.execute(cells.delete().filter_by(dataset_id=dataset_id))
    return True
