"""Files. A worker writes that of a data set, labels or a result when it is first asked for."""

from collections.abc import Iterator
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Path, Request
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse

from scalewright.api import LABELS_FILE, MODEL_FILE
from scalewright.errors import NotFoundError
from scalewright_db import datasets, jobs, label_sets, models, storage
from scalewright_services.catalogue.lookup import (
    DatasetName,
    JobId,
    LabelSetName,
    ModelName,
    find_job,
)
from scalewright_services.common import limits
from scalewright_services.common.access import Reader
from scalewright_services.common.database import promptly
from scalewright_services.common.job_documents import require_success, wait_for
from scalewright_services.common.links import BYTES, MEDIA_TYPES, media_type_of
from scalewright_services.common.openapi import content_of
from scalewright_services.common.problems import UnavailableError
from scalewright_workers import submitting

_FILE: dict[int | str, dict[str, Any]] = {200: content_of(*MEDIA_TYPES.values(), BYTES)}
_READ_BYTES = 2**20

router = APIRouter(tags=["Downloads"], default_response_class=StreamingResponse, responses=_FILE)


@router.get("/datasets/{dataset}/files/{filename}")
async def download_dataset(
    request: Request,
    caller: Reader,
    dataset: DatasetName,
    filename: Annotated[str, Path(examples=["data.gpkg"])],
) -> StreamingResponse:
    """data.EXT, where EXT is gpkg, parquet, fgb or geojson."""
    found = await promptly(lambda connection: datasets.get(connection, caller.project_id, dataset))
    return await _download(request, found.id, filename)


@router.get("/jobs/{job_id}/files/{filename}")
async def download_result(
    request: Request, job_id: JobId, filename: Annotated[str, Path(examples=["map.gpkg"])]
) -> StreamingResponse:
    """map.EXT, changes.EXT of an update, predictions.EXT, or evidence.EXT of explanations.

    EXT is gpkg, parquet, fgb or geojson. Only map.gpkg holds all four tables. The other formats
    also have map.lineage.EXT, map.eliminated.EXT and map.conflicts.EXT. A job about villages has
    the files that its outputs list.
    """
    job = await promptly(lambda connection: find_job(connection, request, job_id))
    require_success(job)
    if filename in (job.outputs or {}).get("files", ()):
        return await served(f"{storage.exports_of(job.id)}/{filename}", filename)
    return await _download(request, job.id, filename)


@router.get(f"/labels/{{label_set}}/files/{LABELS_FILE}")
async def download_labels(
    request: Request, caller: Reader, label_set: LabelSetName
) -> StreamingResponse:
    """With their corrections and their roads, as `scalewright operators train` takes them."""
    found = await promptly(lambda database: label_sets.get(database, caller.project_id, label_set))
    return await _download(request, found.id, LABELS_FILE)


@router.get(f"/models/{{model}}/files/{MODEL_FILE}")
async def download_model(caller: Reader, model: ModelName) -> StreamingResponse:
    """As the commands take it, in --model or --operator-model."""
    found = await promptly(lambda connection: models.get(connection, caller.project_id, model))
    return await served(models.key_of(found.id), MODEL_FILE)


async def _download(request: Request, owner_id: UUID, filename: str) -> StreamingResponse:
    project_id = request.state.caller.project_id
    # This also refuses any name but the platform's own, so the name is safe in a header.
    key, writing = await run_in_threadpool(submitting.export, project_id, owner_id, filename)
    if writing:
        writing = await wait_for(request, writing, limits.WAIT_SECONDS)
        if writing.status in jobs.ACTIVE:
            raise UnavailableError("The file is still being written. Ask for it again.")
        require_success(writing)
    return await served(key, filename)


async def served(key: str, filename: str) -> StreamingResponse:
    if (size := await run_in_threadpool(storage.size_of, key)) is None:
        raise NotFoundError("It was deleted or changed while the file was being written.")
    headers = {
        "Content-Length": str(size),
        "Content-Disposition": f'attachment; filename="{filename}"',
    }
    return StreamingResponse(_blocks_of(key), headers=headers, media_type=media_type_of(filename))


def _blocks_of(key: str) -> Iterator[bytes]:
    with storage.reading(key) as file:
        while block := file.read(_READ_BYTES):
            yield block
