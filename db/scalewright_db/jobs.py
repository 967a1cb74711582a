"""Jobs, as their project sees them."""

from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from scalewright.api import Status
from scalewright.errors import NotFoundError, OverloadError, StateError
from scalewright_db.connection import Lock, hold
from scalewright_db.tables import jobs

ACTIVE: tuple[Status, ...] = ("accepted", "running")
MOST_ACTIVE = 1_000


@dataclass(frozen=True)
class Job:
    id: UUID
    project_id: int
    process: str
    inputs: dict[str, Any]
    status: Status
    message: str
    progress: float  # from 0 to 1
    is_bad_input: bool  # whether it failed for a cause that the caller can remedy
    outputs: dict[str, Any] | None
    request_digest: str
    request_id: str
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    updated_at: datetime


_COLUMNS = [jobs.c[field.name] for field in fields(Job)]


def create(connection: sa.Connection, **values: Any) -> Job | None:
    """The new job, or None if its project has used the idempotency key before."""
    key = jobs.c["project_id", "idempotency_key"]
    statement = insert(jobs).values(values).on_conflict_do_nothing(index_elements=key)
    row = connection.execute(statement.returning(*_COLUMNS)).first()
    if row and count_active(connection, jobs.c.project_id == row.project_id) > MOST_ACTIVE:
        raise OverloadError(f"The project has {MOST_ACTIVE:,} unfinished jobs. Let some finish.")
    return Job(*row) if row else None


def get(connection: sa.Connection, project_id: int, job_id: UUID, *, lock: bool = False) -> Job:
    """The project's job. A lock keeps others from changing it until the transaction ends."""
    job = find(connection, jobs.c.project_id == project_id, jobs.c.id == job_id, lock=lock)
    if job is None:
        raise NotFoundError(f"There is no job {job_id}.")
    return job


def find(connection: sa.Connection, *where: Any, lock: bool = False) -> Job | None:
    query = sa.select(*_COLUMNS).where(*where)
    # The weaker lock does not wait for tasks that have written rows which refer to the job.
    row = connection.execute(query.with_for_update(key_share=True) if lock else query).first()
    return Job(*row) if row else None


def resent(connection: sa.Connection, project_id: int, key: str, request_digest: str) -> Job | None:
    """The job that was made for this idempotency key, if any."""
    job = find(connection, jobs.c.project_id == project_id, jobs.c.idempotency_key == key)
    if job and job.request_digest != request_digest:
        raise StateError(
            f"The idempotency key was used for a different request, job {job.id}. Use a new key."
        )
    return job


def reusable(connection: sa.Connection, project_id: int, recipe: str) -> Job | None:
    """The job that gives, or will give, what the recipe makes.

    Any other caller waits until this transaction ends, and so finds the job that it may create.
    """
    hold(connection, Lock.REUSE, project_id)
    is_sound = jobs.c.status.in_((*ACTIVE, "successful"))
    return find(connection, jobs.c.project_id == project_id, jobs.c.recipe == recipe, is_sound)


def listed(
    connection: sa.Connection,
    project_id: int,
    *where: Any,
    statuses: Collection[str] = (),
    processes: Collection[str] = (),
    limit: int,
    offset: int = 0,
) -> list[Job]:
    """Newest first."""
    query = sa.select(*_COLUMNS).where(jobs.c.project_id == project_id, jobs.c.is_listed, *where)
    for column, wanted in ((jobs.c.status, statuses), (jobs.c.process, processes)):
        if wanted:
            query = query.where(column.in_(wanted))
    query = query.order_by(jobs.c.created_at.desc(), jobs.c.id).limit(limit).offset(offset)
    return [Job(*row) for row in connection.execute(query)]


def count_active(connection: sa.Connection, *where: Any) -> int:
    query = sa.select(sa.func.count()).where(jobs.c.status.in_(ACTIVE), *where)
    return connection.execute(query).scalar_one()


def update(connection: sa.Connection, job_id: UUID, **values: Any) -> Job:
    now = sa.func.clock_timestamp()
    if values.get("status", "running") not in ACTIVE:
        values["finished_at"] = sa.func.coalesce(jobs.c.finished_at, now)
    statement = jobs.update().where(jobs.c.id == job_id).values(updated_at=now, **values)
    return Job(*connection.execute(statement.returning(*_COLUMNS)).one())
