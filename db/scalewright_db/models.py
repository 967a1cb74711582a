"""Versions of a project's models. The weights are in storage, and are checked when read."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.dialects.postgresql import insert

from scalewright.api import Family
from scalewright.errors import NotFoundError, StateError
from scalewright_db import storage
from scalewright_db.connection import Lock, hold
from scalewright_db.naming import first_called
from scalewright_db.tables import job_models, model_versions


class ModelVersion(BaseModel, frozen=True):
    id: UUID
    name: str
    version: int
    kind: Family
    sha256: str
    card: dict[str, Any]
    created_at: datetime


def register(
    connection: sa.Connection,
    project_id: int,
    name: str,
    *,
    kind: Family,
    weights: Path,
    card: dict[str, Any],
    model_id: UUID | None = None,
) -> ModelVersion:
    """Store the next version of a name."""
    model_id = model_id or uuid4()
    storage.put(weights, key_of(model_id))
    hold(connection, Lock.NAMES, project_id)
    own = {"project_id": project_id, "name": name}
    latest = connection.scalar(sa.select(sa.func.max(model_versions.c.version)).filter_by(**own))
    statement = model_versions.insert().values(
        id=model_id,
        version=(latest or 0) + 1,
        kind=kind,
        sha256=sha256_of(weights),
        card=card,
        **own,
    )
    return ModelVersion(**connection.execute(statement.returning(model_versions)).one()._mapping)


def get(connection: sa.Connection, project_id: int, reference: UUID | str) -> ModelVersion:
    """By id, by NAME@VERSION, or by a name alone for its latest version."""
    query, name = sa.select(model_versions).filter_by(project_id=project_id), reference
    if match := re.fullmatch(r"(.+)@([0-9]{1,9})", str(reference)):
        query, name = query.filter_by(version=int(match[2])), match[1]
    query = first_called(query, model_versions, name, model_versions.c.version.desc())
    if (row := connection.execute(query).first()) is None:
        raise NotFoundError(f"There is no model {str(reference)!r}. /models lists them.")
    return ModelVersion(**row._mapping)


def listed(connection: sa.Connection, project_id: int, **wanted: Any) -> list[ModelVersion]:
    query = sa.select(model_versions).filter_by(project_id=project_id, **wanted)
    rows = connection.execute(query.order_by(model_versions.c.name, model_versions.c.version))
    return [ModelVersion(**row._mapping) for row in rows]


@contextmanager
def weights_of(connection: sa.Connection, project_id: int, model_id: UUID) -> Iterator[Path]:
    query = sa.select(model_versions.c.sha256).filter_by(project_id=project_id, id=model_id)
    if (sha256 := connection.scalar(query)) is None:
        raise NotFoundError(f"There is no model {model_id}.")
    with storage.local_copy(key_of(model_id), "weights") as path:
        if sha256_of(path) != sha256:
            raise StateError(f"The weights of model {model_id} are damaged. Restore them.")
        yield path


def use(connection: sa.Connection, job_id: UUID, model_id: UUID) -> None:
    """Keep the version from being deleted until the job releases it."""
    lock = sa.select(model_versions.c.id).filter_by(id=model_id)
    if connection.scalar(lock.with_for_update(read=True, key_share=True)) is None:
        raise NotFoundError(f"The model {model_id} has been deleted.")
    statement = insert(job_models).values(job_id=job_id, model_id=model_id)
    connection.execute(statement.on_conflict_do_nothing())


def release(connection: sa.Connection, job_id: UUID) -> None:
    connection.execute(job_models.delete().filter_by(job_id=job_id))


def delete(connection: sa.Connection, model: ModelVersion) -> None:
    """Delete it, unless a job still needs it. Its weights are the caller's to remove."""
    connection.execute(sa.select(model_versions.c.id).filter_by(id=model.id).with_for_update())
    if job := connection.scalar(sa.select(job_models.c.job_id).filter_by(model_id=model.id)):
        raise StateError(
            f"Job {job} uses the model {model.name}@{model.version}. Delete that job first."
        )
    connection.execute(model_versions.delete().filter_by(id=model.id))


def drop_if_unrecorded(connection: sa.Connection, model_id: UUID) -> None:
    """Remove any weights of a version whose transaction was rolled back."""
    if not connection.scalar(sa.select(model_versions.c.id).filter_by(id=model_id)):
        storage.remove(key_of(model_id))


def key_of(model_id: UUID) -> str:
    return f"models/{model_id}"


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
