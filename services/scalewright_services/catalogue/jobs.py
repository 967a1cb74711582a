"""Jobs, as in OGC API - Processes."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BeforeValidator

from scalewright import api
from scalewright_db import jobs, paging
from scalewright_services.catalogue.lookup import JobId, find_job
from scalewright_services.common.access import Reader, Writer
from scalewright_services.common.database import transaction
from scalewright_services.common.job_documents import results_of, status_of
from scalewright_services.common.links import page_of
from scalewright_services.common.queries import Limit, Offset, Period, Word, period_of
from scalewright_workers import submitting

router = APIRouter(prefix="/jobs", tags=["Jobs"])

_SPLIT = BeforeValidator(lambda values: [it for value in values for it in value.split(",")])
_MOST_SECONDS = 10**9


@router.get("", response_model_exclude_none=True)
def list_jobs(
    request: Request,
    caller: Reader,
    status: Annotated[list[api.Status], Query(default_factory=list), _SPLIT],
    processes: Annotated[list[Word], Query(alias="processID", default_factory=list), _SPLIT],
    _type: Annotated[Literal["process"], Query(alias="type")] = "process",
    period: Period = None,
    shortest: Annotated[int | None, Query(alias="minDuration", ge=0, le=_MOST_SECONDS)] = None,
    longest: Annotated[int | None, Query(alias="maxDuration", ge=0, le=_MOST_SECONDS)] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> api.JobList:
    """Newest first. `datetime` is when a job was made, and durations are in seconds."""
    with transaction() as connection:
        found = jobs.listed(
            connection,
            caller.project_id,
            *paging.jobs_within(period_of(period), (shortest, longest)),
            statuses=status,
            processes=processes,
            limit=limit + 1,
            offset=offset,
        )
    page, links = page_of(request, found, limit, offset)
    return api.JobList(jobs=[status_of(request, it, is_brief=True) for it in page], links=links)


@router.get("/{job_id}", response_model_exclude_none=True)
def get_job(request: Request, job_id: JobId) -> api.Job:
    with transaction() as connection:
        return status_of(request, find_job(connection, request, job_id))


@router.get("/{job_id}/results")
def get_results(request: Request, job_id: JobId) -> dict[str, dict[str, Any]]:
    """A link to each table and to the whole file, with the summary and what made the result."""
    with transaction() as connection:
        return results_of(request, find_job(connection, request, job_id))


@router.delete("/{job_id}", response_model_exclude_none=True)
def dismiss_job(
    request: Request,
    caller: Writer,
    job_id: JobId,
    keep_finished: Annotated[bool, Query(description="Answer 409 if it has finished.")] = False,
) -> api.Job:
    """Cancel a job, or delete the result of one that has finished."""
    with transaction() as connection:
        job = find_job(connection, request, job_id)
    dismissed = submitting.dismiss(caller.project_id, job.id, keep_finished=keep_finished)
    return status_of(request, dismissed)
