"""The truth about each task. One is running exactly while a transaction holds its lock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from datetime import timedelta
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY

from scalewright_db import jobs, tables
from scalewright_db.connection import LOCK_NUMBERS, Lock, try_to_hold
from scalewright_db.tables import tasks

Payload = dict[str, Any]

_SECOND = timedelta(seconds=1)
_LONGEST_PAUSE_SECONDS = 30


@dataclass(frozen=True)
class Task:
    id: int
    stage: str
    number: int
    queue: str
    payload: Payload
    attempts: int
    is_sent: bool


_COLUMNS = [tasks.c[field.name] for field in fields(Task)]
_IS_OPEN = tasks.c.done_at.is_(None)


def add(
    connection: sa.Connection, job_id: UUID, stage: str, queue: str, payloads: Sequence[Payload]
) -> list[Task]:
    """Begin a stage."""
    jobs.update(connection, job_id, open_tasks=len(payloads), stage_tasks=len(payloads))
    statement = tasks.insert().values(job_id=job_id, stage=stage, queue=queue).returning(*_COLUMNS)
    rows = [{"number": number, "payload": payload} for number, payload in enumerate(payloads)]
    return [Task(*row) for row in connection.execute(statement, rows)]


def claim(connection: sa.Connection, task_id: int) -> bool:
    """Take the task until the transaction ends, unless another has it."""
    return try_to_hold(connection, Lock.TASK, task_id)


def lock_job_of(connection: sa.Connection, task_id: int) -> jobs.Job | None:
    """Whoever writes to both a job and its tasks locks the job first, so none can deadlock."""
    owner = sa.select(tasks.c.job_id).where(tasks.c.id == task_id, _IS_OPEN).scalar_subquery()
    return jobs.find(connection, tables.jobs.c.id == owner, lock=True)


def begin_attempt(connection: sa.Connection, task_id: int) -> Task | None:
    """The task, if it is still to be done. Each attempt doubles the pause before the next."""
    pause = sa.func.least(
        sa.func.power(2, sa.func.least(tasks.c.attempts, 9)), _LONGEST_PAUSE_SECONDS
    )
    statement = tasks.update().where(tasks.c.id == task_id, _IS_OPEN).returning(*_COLUMNS)
    row = connection.execute(
        statement.values(
            attempts=tasks.c.attempts + 1,
            is_sent=False,
            due_at=sa.func.now() + sa.literal(_SECOND, sa.Interval).op("*")(pause),
        )
    ).first()
    return Task(*row) if row else None


def finish(connection: sa.Connection, task_id: int, output: Any) -> float:
    """Record the output, and return the share of the stage's tasks that are done."""
    done = tasks.update().where(tasks.c.id == task_id).returning(tasks.c.job_id)
    job_id = connection.scalar(done.values(done_at=sa.func.clock_timestamp(), output=output))
    job = tables.jobs.c
    count_down = tables.jobs.update().where(job.id == job_id).values(open_tasks=job.open_tasks - 1)
    left, total = connection.execute(count_down.returning(job.open_tasks, job.stage_tasks)).one()
    return 1 - left / total


def outputs(connection: sa.Connection, job_id: UUID, stage: str) -> Iterator[Any]:
    query = sa.select(tasks.c.output).filter_by(job_id=job_id, stage=stage)
    yield from connection.scalars(query.order_by(tasks.c.number).execution_options(yield_per=64))


def remove_all(connection: sa.Connection, job_id: UUID) -> None:
    connection.execute(tasks.delete().filter_by(job_id=job_id))


def mark_sent(connection: sa.Connection, sent: Sequence[Task]) -> None:
    """Unless a worker has been quicker, and has taken one up already."""
    for attempts in {task.attempts for task in sent}:
        ids = sa.literal([it.id for it in sent if it.attempts == attempts], ARRAY(sa.BigInteger))
        untouched = sa.select(tasks.c.id).where(
            tasks.c.id == sa.any_(ids), tasks.c.attempts == attempts
        )
        statement = tasks.update().where(
            tasks.c.id.in_(untouched.with_for_update(skip_locked=True))
        )
        connection.execute(statement.values(is_sent=True, due_at=sa.func.now()))


def waiting(connection: sa.Connection, queue: str) -> list[Task]:
    """The tasks that are neither done nor running, but for those only just on their way."""
    running = sa.text(
        "SELECT objid::bigint FROM pg_locks JOIN pg_database ON database = pg_database.oid "
        f"WHERE locktype = 'advisory' AND classid = {Lock.TASK:d} AND datname = current_database()"
    ).columns(sa.column("objid"))
    query = sa.select(*_COLUMNS).where(
        _IS_OPEN,
        tasks.c.queue == queue,
        tasks.c.due_at < sa.func.now() - _SECOND,
        (tasks.c.id % LOCK_NUMBERS).not_in(running),
    )
    return [Task(*row) for row in connection.execute(query.order_by(tasks.c.id))]


def untried(connection: sa.Connection, queue: str) -> int | None:
    """The id of the task that should run next, of those that no worker has begun."""
    query = sa.select(tasks.c.id).where(_IS_OPEN).filter_by(queue=queue, attempts=0)
    return connection.scalar(query.order_by(tasks.c.number, tasks.c.id).limit(1))


def backlog(connection: sa.Connection) -> dict[str, int]:
    """How many tasks are waiting or running, for each queue that has any."""
    query = sa.select(tasks.c.queue, sa.func.count()).where(_IS_OPEN).group_by(tasks.c.queue)
    return dict(connection.execute(query).tuples().all())
