"""A job is a list of stages. A stage's tasks run in any order, and all end before the next begins.

A task runs in one transaction, which also records that it is done. So its work is stored once,
however often its message arrives or its worker dies.
"""

import math
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import sqlalchemy as sa

from scalewright_db import jobs, tasks
from scalewright_db.connection import engine
from scalewright_db.jobs import Job
from scalewright_db.tasks import Payload, Task

# Every job begins with one task of the first stage. One that fails or is dismissed ends with one
# of the second.
START, DISCARD = "start", "discard"
ORDER = "order"  # whose output names the data sets of a job that is divided by ground
WAITING_FOR_GPU = "Waiting for a free worker of the gpu queue"
_REPORT_SECONDS = 0.5

# Named rather than imported, so that a service can enqueue a job without loading its code.
_PROCESSES = {
    "import": "scalewright_workers.importing:STAGES",
    "generalise": "scalewright_workers.generalising:STAGES",
    "label": "scalewright_workers.operators.labelling:STAGES",
    "train": "scalewright_workers.operators.training:STAGES",
    "predict": "scalewright_workers.operators.predicting:STAGES",
    "explain": "scalewright_workers.explaining:STAGES",
    "detect": "scalewright_workers.villages:DETECT",
    "extract": "scalewright_workers.villages:EXTRACT",
    "fit": "scalewright_workers.villages:FIT",
    "report": "scalewright_workers.villages:REPORT",
    "import-model": "scalewright_workers.models.importing:STAGES",
    "export": "scalewright_workers.exporting:STAGES",
}


class JobEndedError(Exception):
    """The job was dismissed, or has failed, while this task ran."""


@dataclass(frozen=True)
class Work:
    """A task in hand."""

    connection: sa.Connection
    job: Job
    task: Task

    def output_of(self, stage: str) -> Any:
        """What the only task of an earlier stage returned."""
        [output] = tasks.outputs(self.connection, self.job.id, stage)
        return output

    def hold_job(self, connection: sa.Connection | None = None) -> Job:
        """Keep the job from ending until the transaction does, or stop if it has ended."""
        job = jobs.get(connection or self.connection, self.job.project_id, self.job.id, lock=True)
        if job.status not in jobs.ACTIVE:
            raise JobEndedError
        return job

    def report(self, share: float, message: str | None = None) -> None:
        """Show how far a long task has come, and stop it if its job has ended."""
        with engine().begin() as connection:
            job = self.hold_job(connection)
            progress = max(progress_at(stages_of(job), self.task.stage, share), job.progress)
            jobs.update(connection, job.id, progress=progress, message=message or job.message)

    def allow(self, seconds: int) -> None:
        """From now, end a process that hangs, even in a kernel; and free a frozen one's task."""
        timeout = sa.func.set_config("idle_in_transaction_session_timeout", f"{6 * seconds}s", True)
        self.connection.execute(sa.select(timeout))
        signal.alarm(seconds)

    def pulse(self, silent_seconds: int) -> Callable[[float], None]:
        """A `report` to call at every step. The task may take any time, but no step so long."""
        reported_at = -math.inf

        def report(share: float) -> None:
            nonlocal reported_at
            if time.monotonic() - reported_at >= _REPORT_SECONDS:
                self.allow(silent_seconds)
                self.report(share)
                reported_at = time.monotonic()

        return report


@dataclass(frozen=True)
class Stage:
    name: str
    message: str  # shown in the job's status
    run: Callable[[Work], Any]  # returns JSON; that of the last stage becomes the job's outputs
    split: Callable[[Work], list[Payload]] = lambda _: [{}]  # with no payload, it is skipped
    weight: float = 1  # in the job's progress
    queue: Callable[[Work], str] = lambda _: "cpu"
    most_seconds: int = 6 * 3600


def stages_of(job: Job) -> list[Stage]:
    return resolve_name(_PROCESSES[job.process])


def load_all() -> None:
    for stages in _PROCESSES.values():
        resolve_name(stages)


def progress_at(stages: list[Stage], name: str, share: float) -> float:
    """The share of a job that is done when that share of a stage is."""
    position = [stage.name for stage in stages].index(name)
    before = sum(stage.weight for stage in stages[:position])
    return (before + share * stages[position].weight) / sum(stage.weight for stage in stages)
