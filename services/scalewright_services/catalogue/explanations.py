"""What a finished job says of each building that it has explained."""

from typing import Annotated, Any

from fastapi import APIRouter, Path, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from scalewright import api
from scalewright.attribution.parameters import MOST_BUILDINGS
from scalewright.errors import NotFoundError
from scalewright_db import explanations
from scalewright_services.catalogue.downloads import served
from scalewright_services.catalogue.lookup import JobId, find_job
from scalewright_services.common.database import transaction
from scalewright_services.common.job_documents import require_success
from scalewright_services.common.links import BYTES, MEDIA_TYPES, link, media_type_of
from scalewright_services.common.openapi import content_of

router = APIRouter(prefix="/jobs/{job_id}/explanations", tags=["Attribution"])


@router.get("", response_model_exclude_none=True)
def list_explanations(request: Request, job_id: JobId) -> api.ExplanationList:
    """Each building's summary, with links to its pictures, GeoTIFFs and arrays."""
    described = [_described(request, it) for it in _records(request, job_id)]
    return api.ExplanationList(explanations=described)


@router.get(
    "/{number}/files/{filename}",
    response_class=StreamingResponse,
    responses={200: content_of(*MEDIA_TYPES.values(), BYTES)},
)
async def download_explanation(
    request: Request,
    job_id: JobId,
    number: Annotated[int, Path(ge=0, lt=MOST_BUILDINGS, description="In the list, from 0.")],
    filename: str,
) -> StreamingResponse:
    """One file of one building's explanation."""
    [record] = await run_in_threadpool(_records, request, job_id, number=number)
    # This also makes the name safe in a header.
    if filename not in record.files:
        raise NotFoundError(f"There is no file {filename!r}. It has: {', '.join(record.files)}.")
    return await served(record.key_of(filename), filename)


def _records(request: Request, job_id: str, **wanted: Any) -> list[explanations.Record]:
    with transaction() as connection:
        require_success(job := find_job(connection, request, job_id))
        if found := explanations.of_job(connection, job.id, **wanted):
            return found
    raise NotFoundError(
        f"There is no explanation at this path. /jobs/{job.id}/results lists what the job has made."
    )


def _described(request: Request, record: explanations.Record) -> api.StoredExplanation:
    folder = f"/jobs/{record.job_id}/explanations/{record.number}/files"
    links = [
        link(request, "enclosure", f"{folder}/{name}", media_type_of(name), title=name)
        for name in record.files
    ]
    return api.StoredExplanation(**dict(record), links=links)
