"""What the services ask of the queue. Importing this loads no engine."""

import re
from typing import Any, get_args
from uuid import UUID, uuid4

import sqlalchemy as sa

from scalewright.api import Extension, Role
from scalewright.errors import InputError, NotFoundError, StateError
from scalewright_db import datasets, jobs, layers, storage, tables, tasks
from scalewright_db.connection import engine
from scalewright_db.jobs import Job
from scalewright_workers import broker
from scalewright_workers.ending import end_early
from scalewright_workers.fetching import check_fetchable
from scalewright_workers.inputs import (
    ExportInputs,
    GeneraliseInputs,
    ImportInputs,
    Inputs,
    Link,
)
from scalewright_workers.stages import START

_EXTENSIONS = "|".join(get_args(Extension))
_DOWNLOAD = re.compile(
    rf"(data|changes|map)\.({_EXTENSIONS})|(map)\.(?:lineage|eliminated|conflicts)"
    rf"\.((?!gpkg)(?:{_EXTENSIONS}))"
)


def submit(
    project_id: int,
    inputs: Inputs,
    *,
    job_id: UUID | None = None,
    idempotency_key: str | None = None,
    request_digest: str = "",
    request_id: str = "",
) -> Job:
    """Make a job, or return the one that was made for the same idempotency key."""
    with engine().begin() as connection:
        job = jobs.create(
            connection,
            id=job_id or uuid4(),
            project_id=project_id,
            process=inputs.process,
            inputs=inputs.model_dump(mode="json"),
            is_listed=not isinstance(inputs, ExportInputs),
            idempotency_key=idempotency_key,
            request_digest=request_digest,
            request_id=request_id,
        )
        if job is None:
            job = jobs.resent(connection, project_id, idempotency_key or "", request_digest)
            assert job is not None
            return job
        _reserve(connection, job, inputs)
        first = tasks.add(connection, job.id, START, "cpu", [{}])
    broker.send(first)
    return job


def dismiss(project_id: int, job_id: UUID, *, keep_finished: bool = False) -> Job:
    """Cancel a job, or delete the result of one that has finished."""
    with engine().begin() as connection:
        job = jobs.get(connection, project_id, job_id, lock=True)
        if job.status == "dismissed":
            return job
        if keep_finished and job.status not in jobs.ACTIVE:
            raise StateError(f"Job {job_id} has finished, so there is nothing to cancel.")
        is_needed = (tables.jobs.c.needs_job_id == job_id, tables.jobs.c.status.in_(jobs.ACTIVE))
        if update := jobs.find(connection, *is_needed):
            raise StateError(f"Job {update.id} is updating this result. Let it end, or cancel it.")
        clearing = end_early(connection, job, "dismissed", "Dismissed")
        job = jobs.get(connection, project_id, job_id)
    broker.send(clearing)
    return job


def export(project_id: int, owner_id: UUID, filename: str) -> tuple[str, Job | None]:
    """A download's key in storage, and the job that is writing it unless it is there."""
    if not (match := _DOWNLOAD.fullmatch(filename)):
        raise NotFoundError(f"There is no download {filename!r}. Try map.gpkg or data.gpkg.")
    subject, extension = filter(None, match.groups())
    asked: dict[str, Any] = {"owner": owner_id, "subject": subject, "extension": extension}
    inputs, key = ExportInputs(**asked), f"{storage.exports_of(owner_id)}/{filename}"
    digest, columns = inputs.model_dump_json(), tables.jobs.c
    with engine().begin() as connection:
        if subject == "data":
            datasets.get(connection, project_id, owner_id)
        elif subject == "changes" and subject not in _result(connection, project_id, owner_id):
            raise NotFoundError(f"Job {owner_id} is not an update, so it has no changes.")
        else:
            _result(connection, project_id, owner_id)
        is_same = (columns.project_id == project_id, columns.request_digest == digest)
        writing = jobs.find(connection, *is_same, columns.status.in_(jobs.ACTIVE))
    if storage.size_of(key) is not None:
        return key, None
    return key, writing or submit(project_id, inputs, request_digest=digest)


def _reserve(connection: sa.Connection, job: Job, inputs: Inputs) -> None:
    """Check that all which the job refers to is its project's, and keep that from being deleted."""
    if isinstance(inputs, ImportInputs):
        if isinstance(inputs.file, Link):
            check_fetchable(inputs.file.href)
        if inputs.roads:
            _use(connection, job, inputs.roads, "roads")
    if isinstance(inputs, GeneraliseInputs):
        for role, features in inputs.features():
            if isinstance(features, ImportInputs):
                _reserve(connection, job, features)
            else:
                _use(connection, job, features, role)
        if inputs.previous:
            _result(connection, job.project_id, inputs.previous, lock=True)
            jobs.update(connection, job.id, needs_job_id=inputs.previous)


def _use(connection: sa.Connection, job: Job, dataset_id: UUID, role: Role) -> None:
    dataset = datasets.get(connection, job.project_id, dataset_id)
    # Swapped by mistake, buildings and roads would make an empty map without any error.
    if role != "barrier" and (role == "buildings") != (dataset.role == "buildings"):
        raise InputError(
            f"The data set {dataset.name!r} was imported as {dataset.role}, not as {role}."
        )
    datasets.use(connection, job.id, dataset.id)


def _result(
    connection: sa.Connection, project_id: int, job_id: UUID, *, lock: bool = False
) -> dict[str, layers.Layer]:
    job = jobs.get(connection, project_id, job_id, lock=lock)
    if job.status in jobs.ACTIVE:
        raise StateError(f"Job {job_id} has not finished.")
    if job.status != "successful" or not (found := layers.of_result(connection, job_id)):
        raise NotFoundError(f"Job {job_id} has no map.")
    return found
