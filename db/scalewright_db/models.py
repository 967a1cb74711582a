"""Versions of a project's models. The weights are in storage, and are checked when read."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

import sqlalchemy as sa
from pydantic import BaseModel

from scalewright.errors import NotFoundError, StateError
from scalewright_db import storage
from scalewright_db.connection import Lock, hold
from scalewright_db.tables import model_versions


class ModelVersion(BaseModel, frozen=True):
    id: UUID
    name: str
    version: int
    kind: str
    sha256: str
    card: dict[str, Any]
    created_at: datetime


def register(
    connection: sa.Connection,
    project_id: int,
    name: str,
    *,
    kind: str,
    weights: Path,
    card: dict[str, Any],
) -> ModelVersion:
    """Store the next version of a name."""
    model_id = uuid4()
    with weights.open("rb") as source, storage.writing(_key(model_id)) as target:
        shutil.copyfileobj(source, target)
    hold(connection, Lock.NAMES, project_id)
    own = {"project_id": project_id, "name": name}
    latest = connection.scalar(sa.select(sa.func.max(model_versions.c.version)).filter_by(**own))
    statement = model_versions.insert().values(
        id=model_id, version=(latest or 0) + 1, kind=kind, sha256=_sha256(weights), card=card, **own
    )
    return ModelVersion(**connection.execute(statement.returning(model_versions)).one()._mapping)


def listed(connection: sa.Connection, project_id: int) -> list[ModelVersion]:
    query = sa.select(model_versions).filter_by(project_id=project_id)
    rows = connection.execute(query.order_by(model_versions.c.name, model_versions.c.version))
    return [ModelVersion(**row._mapping) for row in rows]


@contextmanager
def weights_of(connection: sa.Connection, project_id: int, model_id: UUID) -> Iterator[Path]:
    query = sa.select(model_versions.c.sha256).filter_by(project_id=project_id, id=model_id)
    if (sha256 := connection.scalar(query)) is None:
        raise NotFoundError(f"There is no model {model_id}.")
    with storage.local_copy(_key(model_id), "weights") as path:
        if _sha256(path) != sha256:
            raise StateError(f"The weights of model {model_id} are damaged. Restore them.")
        yield path


def _key(model_id: UUID) -> str:
    return f"models/{model_id}"


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
