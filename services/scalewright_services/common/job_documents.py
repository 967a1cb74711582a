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
from scalewright_services.common.links import GEOJSON, JSON, OGC_REL, download_links, link
from scalewright_services.common.problems import (
    JobFailedError,
    ResultNotReadyError,
    UnavailableError,
)

_WAITING = Places(64)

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
        if _tables_of(job) and not is_brief:
            links += download_links(request, path, "map")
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
    """Tables by reference, and the rest by value."""
    require_success(job)
    links = {
        name: link(request, "items", f"/collections/{job.id}.{name}/items", GEOJSON)
        for name in _tables_of(job)
    }
    outputs = job.outputs or {}
    if links:
        links["map"] = download_links(request, f"/jobs/{job.id}", "map")[0]
        record = {name: value for name, value in outputs.items() if name != "summary"}
        values = {"summary": outputs["summary"], "provenance": record}
    else:
        stored = {name: value for name, value in outputs.items() if value}
        links = {name: link(request, "item", f"/datasets/{it}") for name, it in stored.items()}
        values = {}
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


def _tables_of(job: Job) -> tuple[str, ...]:
    summary = (job.outputs or {}).get("summary")
    if summary is None:
        return ()
    return (*api.RESULT_TABLES, "changes") if "changes" in summary else api.RESULT_TABLES


def _without_storage_keys(value: Any) -> Any:
    match value:
        case {"key": _, "filename": str(filename)}:
            return {"filename": filename}
        case dict():
            return {name: _without_storage_keys(member) for name, member in value.items()}
        case list():
            return list(map(_without_storage_keys, value))
    return value
