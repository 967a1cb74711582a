"""What the services ask of the queue. Importing this loads no engine."""

import re
from typing import Any, get_args
from uuid import UUID, uuid4

from scalewright.api import EVIDENCE_TABLE, LABEL_TABLE, PREDICTION_TABLE, Extension
from scalewright.errors import NotFoundError, StateError
from scalewright_db import datasets, jobs, label_sets, storage, tables, tasks
from scalewright_db.connection import engine
from scalewright_db.jobs import Job
from scalewright_workers import broker
from scalewright_workers.ending import end_early
from scalewright_workers.inputs import ExportInputs, Inputs
from scalewright_workers.recipes import recipe_of
from scalewright_workers.reserving import require_result, reserve
from scalewright_workers.stages import START

_EXTENSIONS = "|".join(get_args(Extension))
_DOWNLOAD = re.compile(
    rf"(data|changes|map|{PREDICTION_TABLE}|{EVIDENCE_TABLE})\.({_EXTENSIONS})"
    rf"|({LABEL_TABLE})\.(gpkg)"
    rf"|(map)\.(?:lineage|eliminated|conflicts)\.((?!gpkg)(?:{_EXTENSIONS}))"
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
    """Make a job, or return the one that has the same idempotency key, or the same recipe."""
    with engine().begin() as connection:
        recipe = recipe_of(connection, project_id, inputs)
        if recipe and (alike := jobs.reusable(connection, project_id, recipe)):
            key = idempotency_key or ""
            return jobs.resent(connection, project_id, key, request_digest) or alike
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
            recipe=recipe,
        )
        if job is None:
            job = jobs.resent(connection, project_id, idempotency_key or "", request_digest)
            assert job is not None
            return job
        reserve(connection, job, inputs)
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
        if other := jobs.find(connection, *is_needed):
            deed = "updating" if other.process == "generalise" else "reading"
            raise StateError(f"Job {other.id} is {deed} this result. Let it end, or cancel it.")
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
    with engine().begin() as connection:
        if subject == "data":
            datasets.get(connection, project_id, owner_id)
        elif subject == LABEL_TABLE:
            asked["revision"] = label_sets.get(connection, project_id, owner_id).revision
        else:
            require_result(connection, project_id, owner_id, subject)
        inputs, columns = ExportInputs(**asked), tables.jobs.c
        digest = inputs.model_dump_json(exclude_none=True)
        is_same = (columns.project_id == project_id, columns.request_digest == digest)
        writing = jobs.find(connection, *is_same, columns.status.in_(jobs.ACTIVE))
    if storage.size_of(key := inputs.key_of(filename)) is not None:
        return key, None
    return key, writing or submit(project_id, inputs, request_digest=digest)
