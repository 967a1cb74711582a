"""Jobs as OGC API - Processes shows them, and waiting for one."""

import time
from contextlib import suppress
from typing import Any

import anyio
from fastapi import Request, Response

from scalewright import api
from scalewright.errors import InputError, NotFoundError, OverloadError
from scalewright_db import jobs
from scalewright_db.jobs import Job
from scalewright_services.common.database import promptly
from scalewright_services.common.lanes import Places
from scalewright_services.common.links import (
    BYTES,
    GEOJSON,
    JSON,
    OGC_REL,
    download_links,
    link,
    media_type_of,
)
from scalewright_services.common.problems import (
    JobFailedError,
    ResultNotReadyError,
    UnavailableError,
)

_WAITING = Places(64)
# For the processes that have a result: the output that is its whole file, and that file's name.
_FILES = {
    "generalise": ("map", "map"),
    "predict": ("file", api.PREDICTION_TABLE),
    "explain": ("file", api.EVIDENCE_TABLE),
}
_VALUES = ("summary", "model", "shape_model", "device")
_STORED = {"import": "/datasets", "detect": "/datasets", "label": "/labels"}

CREATED: dict[int | str, dict[str, Any]] = {
    201: {
        "model": api.Job,
        "description": "The job that was made.",
        "headers": {"Location": {"description": "Its status.", "schema": {"type": "string"}}},
    }
}


def status_of(request: Request, job: Job, *, is_brief: bool = False) -> api.Job:
    path = f"/jobs/{job.id}"
    links = [link(request, "self", path)]
    if job.status == "successful":
        links.append(link(request, f"{OGC_REL}/results", f"{path}/results"))
        if job.process in _FILES and not is_brief:
            links += download_links(request, path, _FILES[job.process][1])
        if not is_brief:
            links += _written_by(request, job).values()
    return api.Job(
        id=job.id,
        process=job.process,
        status=job.status,
        message=job.message,
        progress=100 if job.status == "successful" else min(int(job.progress * 100), 99),
        created=job.created_at,
        started=job.started_at,
        finished=job.finished_at,
        updated=job.updated_at,
        inputs=None if is_brief else _without_storage_keys(job.inputs),
        outputs=None if is_brief else job.outputs,
        links=links,
    )


def created(request: Request, job: Job) -> Response:
    status = status_of(request, job)
    body = status.model_dump_json(by_alias=True, exclude_none=True)
    return Response(body, 201, {"Location": status.links[0].href}, JSON)


def results_of(request: Request, job: Job) -> dict[str, Any]:
    """Tables and what is stored by reference, and the rest by value."""
    require_success(job)
    outputs = job.outputs or {}
    links = {
        name: link(request, "items", f"/collections/{job.id}.{name}/items", GEOJSON)
        for name in _tables_of(job)
    }
    values = {name: outputs[name] for name in _VALUES if outputs.get(name)}
    if job.process == "explain":
        links["explanations"] = link(request, "item", f"/jobs/{job.id}/explanations")
    if job.process in _FILES:
        output, subject = _FILES[job.process]
        links[output] = download_links(request, f"/jobs/{job.id}", subject)[0]
        values["provenance"] = {name: it for name, it in outputs.items() if name != "summary"}
    elif "files" in outputs:
        links |= _written_by(request, job)
    elif "model" in outputs:
        path = f"/models/{outputs['model']['id']}/files/{api.MODEL_FILE}"
        links["file"] = link(request, "enclosure", path, BYTES)
    else:
        stored = {name: it for name, it in outputs.items() if it and name not in values}
        folder = _STORED[job.process]
        links = {name: link(request, "item", f"{folder}/{it}") for name, it in stored.items()}
    return {name: it.model_dump(exclude_none=True) for name, it in links.items()} | {
        name: {"value": value, "mediaType": JSON} for name, value in values.items()
    }


def require_success(job: Job) -> None:
    if job.status in jobs.ACTIVE:
        raise ResultNotReadyError(f"Job {job.id} has not finished. Watch /jobs/{job.id}.")
    if job.status == "dismissed":
        raise NotFoundError(f"Job {job.id} was dismissed, so it has no result.")
    if job.status == "failed":
        raise (InputError if job.is_bad_input else JobFailedError)(job.message)


async def wait_for(request: Request, job: Job, seconds: float) -> Job:
    """The job once it ends or the time is up; sooner under overload. No thread is held."""
    started, ids = time.monotonic(), (job.project_id, job.id)
    with suppress(OverloadError, UnavailableError), _WAITING.taken_by(job.project_id):
        while job.status in jobs.ACTIVE and (waited := time.monotonic() - started) < seconds:
            await anyio.sleep(min(0.03 + waited / 50, 1))
            if await request.is_disconnected():
                break
            job = await promptly(lambda connection: jobs.get(connection, *ids))
    return job


def _written_by(request: Request, job: Job) -> dict[str, api.Link]:
    """The files that the job itself has stored."""
    return {
        it: link(request, "enclosure", f"/jobs/{job.id}/files/{it}", media_type_of(it), title=it)
        for it in (job.outputs or {}).get("files", ())
    }


def _tables_of(job: Job) -> tuple[str, ...]:
    if tables := (job.outputs or {}).get("tables"):
        return tables
    if job.process != "generalise":
        return _FILES[job.process][1:] if job.process in _FILES else ()
    is_update = "changes" in (job.outputs or {})["summary"]
    return (*api.RESULT_TABLES, "changes") if is_update else api.RESULT_TABLES


def _without_storage_keys(value: Any) -> Any:
    match value:
        case {"key": _, "filename": str(filename)}:
            return {"filename": filename}
        case dict():
            return {name: _without_storage_keys(member) for name, member in value.items()}
        case list():
            return list(map(_without_storage_keys, value))
    return value
