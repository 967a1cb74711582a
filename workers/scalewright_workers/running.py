"""Running one task: claiming it, recording its outcome, and moving its job on."""

import logging
import os
import signal
import socket
import time
import zlib
from typing import Any

import sqlalchemy as sa

from scalewright.errors import ScalewrightError
from scalewright_db import jobs, storage, tasks
from scalewright_db.connection import Lock, engine, is_outage, try_to_hold
from scalewright_db.jobs import Job
from scalewright_db.tasks import Task
from scalewright_workers import broker, logs
from scalewright_workers.ending import clear_files, discard, end_early
from scalewright_workers.stages import DISCARD, JobEndedError, Stage, Work, progress_at, stages_of

# A task is given up after so many attempts that ended in an outage or a lost worker, or so many
# that ended in an error of our own.
MOST_ATTEMPTS = 10
MOST_ERRORS = 3

log = logging.getLogger(__name__)


def run_task(task_id: int, queue: str) -> None:
    """Run a task of the queue, unless it is done or another worker has it."""
    try:
        next_id: int | None = task_id
        while next_id is not None and (made := _attempt(next_id, queue)) is not None:
            # A lone task does not go to the back of the queue, so a small job waits only once.
            if [task.queue for task in made] == [queue]:
                next_id = made[0].id
            else:
                broker.send(made)
                next_id = _next_for_device() if queue == "gpu" else None
    except Exception as error:
        if not is_outage(error):
            raise
        log.warning("the database is away", extra={"task_id": task_id})


def _next_for_device() -> int | None:
    """The worker's other processes have dropped those messages, and this one has the models."""
    with engine().begin() as connection:
        return tasks.untried(connection, "gpu")


def _attempt(task_id: int, queue: str) -> list[Task] | None:
    """Return the tasks that follow from it, or None if it is not this process's to run."""
    with engine().connect() as connection:
        if queue == "gpu" and not _takes_device(connection):
            return None
        if not tasks.claim(connection, task_id) or not (begun := _begin(task_id)):
            return None
        work, started = Work(connection, *begun), time.perf_counter()
        job, task = begun
        ids = {"job_id": str(job.id), "request_id": job.request_id, "task_id": task.id}
        with logs.context(**ids, stage=task.stage, attempt=task.attempts):
            try:
                made = _run(work)
                connection.commit()
            except Exception as error:
                # Closing, unlike rolling back, works in the middle of a COPY.
                connection.invalidate()
                return _after_error(job, task, error)
            log.info("task done", extra={"seconds": round(time.perf_counter() - started, 3)})
    if not made and task.stage == stages_of(job)[-1].name:
        storage.remove(storage.uploads_of(job.id))
    return made


def _begin(task_id: int) -> tuple[Job, Task] | None:
    """Count the attempt, in a transaction of its own that outlasts a crash."""
    with engine().begin() as connection:
        if (job := tasks.lock_job_of(connection, task_id)) is None:
            return None
        if (task := tasks.begin_attempt(connection, task_id)) is None:
            return None
        if job.status == "accepted":
            message = stages_of(job)[0].message
            jobs.update(
                connection, job.id, status="running", message=message, started_at=sa.func.now()
            )
    return job, task


def _run(work: Work) -> list[Task]:
    if work.task.stage == DISCARD:
        discard(work)
        tasks.finish(work.connection, work.task.id, None)
        return []
    if work.task.attempts > MOST_ATTEMPTS:
        raise RuntimeError("every attempt was cut short")
    stages = stages_of(work.job)
    position = [stage.name for stage in stages].index(work.task.stage)
    work.allow(stages[position].most_seconds)
    try:
        output = stages[position].run(work)
    finally:
        signal.alarm(0)
    return _move_on(work, output, stages, stages[position + 1 :])


def _move_on(work: Work, output: Any, stages: list[Stage], later: list[Stage]) -> list[Task]:
    """Record the task as done. The last of a stage makes the next one's tasks, or ends the job."""
    connection, job = work.connection, work.job
    # Under this lock, tasks that end together are counted one by one.
    work.hold_job()
    if (share := tasks.finish(connection, work.task.id, output)) < 1:
        jobs.update(connection, job.id, progress=progress_at(stages, work.task.stage, share))
        return []
    for stage in later:
        if payloads := stage.split(work):
            progress = progress_at(stages, stage.name, 0)
            jobs.update(connection, job.id, progress=progress, message=stage.message)
            return tasks.add(connection, job.id, stage.name, stage.queue(work), payloads)
    jobs.update(connection, job.id, status="successful", message="Done", progress=1, outputs=output)
    return []


def _after_error(job: Job, task: Task, error: Exception) -> list[Task]:
    """Fail the job, or leave the task for the sweep to send again."""
    if isinstance(error, JobEndedError):
        # The task may have stored a file since its job was cleared away.
        with engine().begin() as connection:
            clear_files(connection, job)
        return []
    is_bad_input = isinstance(error, ScalewrightError)
    is_passing = is_outage(error) or isinstance(error, OSError)
    log.warning("task failed", exc_info=None if is_bad_input else error)
    may_retry = task.attempts < (MOST_ATTEMPTS if is_passing else MOST_ERRORS)
    if task.stage == DISCARD or (may_retry and not is_bad_input):
        return []
    message = (
        str(error)
        if is_bad_input
        else f"A task failed {task.attempts} times. The workers' logs have the cause, under the "
        "id of this job."
    )
    with engine().begin() as connection:
        if jobs.get(connection, job.project_id, job.id, lock=True).status not in jobs.ACTIVE:
            return []
        return end_early(connection, job, "failed", message, is_bad_input=is_bad_input)


def _takes_device(connection: sa.Connection) -> bool:
    """A worker runs one task of the gpu queue at a time. The sweep sends any other again.

    Two would share one device, and could keep every other job waiting for hours.
    """
    worker = zlib.crc32(f"{os.getppid()}@{socket.gethostname()}".encode())
    return try_to_hold(connection, Lock.DEVICE, worker)
