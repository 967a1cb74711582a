"""Ending a job that has failed or is dismissed, and removing what it stored."""

from contextlib import suppress
from typing import Literal

import sqlalchemy as sa

from scalewright.errors import StateError
from scalewright_db import datasets, jobs, models, results, storage, tasks
from scalewright_db.jobs import Job
from scalewright_db.tasks import Task
from scalewright_workers.inputs import files_of, layer_ids, model_id_of
from scalewright_workers.stages import DISCARD, Work


def end_early(
    connection: sa.Connection,
    job: Job,
    status: Literal["failed", "dismissed"],
    message: str,
    *,
    is_bad_input: bool = False,
) -> list[Task]:
    """End a locked job. Its running tasks will store nothing. Return the task that clears up."""
    jobs.update(
        connection, job.id, status=status, message=message, is_bad_input=is_bad_input, outputs=None
    )
    datasets.release(connection, job.id)
    models.release(connection, job.id)
    tasks.remove_all(connection, job.id)
    return tasks.add(connection, job.id, DISCARD, "cpu", [{}])


def discard(work: Work) -> None:
    connection, job = work.connection, work.job
    results.delete(connection, job.project_id, job.id)
    # What the user has named stays: a data set, labels or a model. A job's own inputs go, unless
    # another has taken them up.
    is_named = job.process in ("import", "detect")
    for dataset in () if is_named else datasets.made_by(connection, job.id):
        with suppress(StateError):
            datasets.delete(connection, dataset)
            storage.remove(storage.exports_of(dataset.id))
    clear_files(connection, job)


def clear_files(connection: sa.Connection, job: Job) -> None:
    """All that an ended job has stored, but for what belongs to a data set or a model."""
    for file in range(len(files_of(job))):
        for dataset_id in layer_ids(job, file):
            if datasets.drop_if_unrecorded(connection, dataset_id):
                storage.remove(storage.exports_of(dataset_id))
    models.drop_if_unrecorded(connection, model_id_of(job))
    storage.remove(storage.uploads_of(job.id))
    storage.remove(storage.exports_of(job.id))
