"""Importing a file, which goes to storage as it arrives. Only a worker ever opens it."""

import hashlib
import re
import zlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import contextmanager_in_threadpool, run_in_threadpool
from pydantic import BaseModel, Field

from scalewright import api
from scalewright.errors import InputError
from scalewright.files.formats import GEODATABASE, READABLE, SHAPEFILE, format_by_name
from scalewright.geojson import crs_named
from scalewright.parameters import CheckParameters
from scalewright_db import datasets, storage
from scalewright_db.settings import settings
from scalewright_services.common import job_documents, limits
from scalewright_services.common.access import Writer
from scalewright_services.common.bodies import chunks_of
from scalewright_services.common.data import Name
from scalewright_services.common.database import transaction
from scalewright_services.common.lanes import Places
from scalewright_services.common.links import BYTES
from scalewright_services.common.new_jobs import IdempotencyKey, new_job
from scalewright_services.common.openapi import content_of
from scalewright_services.common.problems import MalformedError
from scalewright_services.common.queries import Word
from scalewright_workers.inputs import ImportInputs, ImportModelInputs, Link, Upload

router = APIRouter()

_PLACES = Places(64)
_WRITE_BYTES = 2**21
_SINGLE_FILES = [it for it in READABLE if it not in (SHAPEFILE, GEODATABASE)]


class ImportRequest(BaseModel):
    filename: Word | None = Field(
        None, description="Its extension names the body's format.", examples=["town.gpkg"]
    )
    href: str | None = Field(
        None,
        pattern=r"^[!-~]{1,8000}$",
        description="In place of a body, a file on a host that the operator has listed.",
    )
    name: str | None = Field(
        None,
        pattern=r"^[^\x00-\x1f\x7f/]{1,200}$",
        description="By default the file's. A name that is in use gets a new edition.",
    )
    role: api.Role | None = Field(None, description="By default from the geometry or the format.")
    layer: Word | None = Field(None, description="The layer, if the file has several.")
    crs: str | None = Field(None, description="For a file that names none, such as EPSG:25832.")
    id_column: Word | None = Field(
        None, description=CheckParameters.model_fields["id_column"].description
    )
    tags: list[Word] = Field([], max_length=200, description="More OpenStreetMap tags to keep.")
    road_tags: list[Word] = Field([], max_length=200, description="Those of the roads it brings.")
    roads: Word | None = Field(None, description="The data set of these buildings' roads.")
    roads_layer: Word | None = Field(None, description="The file's layer of roads, to import too.")


@router.post(
    "/datasets",
    tags=["Data sets"],
    status_code=201,
    responses=job_documents.CREATED,
    openapi_extra={"requestBody": content_of(BYTES)},
)
async def import_dataset(
    request: Request,
    caller: Writer,
    asked: Annotated[ImportRequest, Query()],
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Start a job that imports the file in the body. Its outputs name the data set."""
    filename = _filename_of(asked, request)
    settled = await run_in_threadpool(_settled, asked, filename, caller.project_id)
    digest = hashlib.sha256(asked.model_dump_json().encode()).hexdigest()
    file: Link | Upload
    with _PLACES.taken_by(caller.project_id):
        async with new_job(request, idempotency_key) as job:
            if asked.href:
                file = Link(href=asked.href)
            else:
                most_gb = settings().max_upload_gb
                too_large = f"The file is over the limit of {most_gb:g} GB. Split it."
                chunks = chunks_of(request, most_gb * 1e9, too_large)
                file = Upload(key=job.next_upload_key(), filename=filename)
                digest += await _store(chunks, file.key)
            made = await job.submit(ImportInputs.model_validate(settled | {"file": file}), digest)
    return job_documents.created(request, made)


@router.post(
    "/models",
    tags=["Models"],
    status_code=201,
    responses=job_documents.CREATED,
    openapi_extra={"requestBody": content_of(BYTES) | {"required": True}},
)
async def import_model(
    request: Request,
    caller: Writer,
    name: Annotated[Name, Query(description="A name that is in use gets its next version.")],
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Start a job that takes in the model file in the body. Only its weights and card are used."""
    if _is_form(request):
        raise MalformedError("Send the file itself as the body, not in a form.")
    too_large = f"The file is over the limit of {limits.MODEL_BYTES / 1e6:g} MB for a model."
    with _PLACES.taken_by(caller.project_id):
        async with new_job(request, idempotency_key) as job:
            file = Upload(key=job.next_upload_key(), filename=api.MODEL_FILE)
            digest = name + await _store(
                chunks_of(request, limits.MODEL_BYTES, too_large), file.key
            )
            made = await job.submit(ImportModelInputs(file=file, name=name), digest)
    return job_documents.created(request, made)


def _is_form(request: Request) -> bool:
    return request.headers.get("content-type", "").startswith("multipart/")


def _filename_of(asked: ImportRequest, request: Request) -> str:
    """Reduced to what is safe in a path."""
    if _is_form(request) or bool(asked.filename) == bool(asked.href):
        raise MalformedError(
            "Send the file itself as the body, not in a form, and name it with ?filename=. "
            "Or send no body, and give ?href=."
        )
    given = asked.filename or unquote(re.split("[?#]", asked.href or "")[0])
    filename = re.sub(r"[^\w. -]", "_", re.split(r"[/\\]", given)[-1])[-200:].lstrip(". -")
    is_known = format_by_name(Path(filename)) in _SINGLE_FILES or _is_image(filename)
    if asked.filename and not is_known:
        raise InputError(
            f"Cannot import {filename!r}. The formats are {', '.join(map(str, _SINGLE_FILES))}, "
            "and GeoTIFF, JPEG or PNG for imagery. Zip a Shapefile with its side files, a "
            "geodatabase's folder, or several images."
        )
    return filename


def _is_image(filename: str) -> bool:
    return Path(filename).suffix.lower() in api.IMAGE_SUFFIXES


def _settled(asked: ImportRequest, filename: str, project_id: int) -> dict[str, object]:
    """The job's inputs but for the file, checked before any of a long upload is read."""
    inputs = asked.model_dump(exclude={"filename", "href"})
    inputs["name"] = (
        asked.name or re.sub(r"(\.(osm|shp|gdb|tiff?|jpe?g|png))?\.\w+$", "", filename) or "data"
    )
    inputs["role"] = asked.role or ("imagery" if _is_image(filename) else None)
    for name in ("tags", "road_tags"):
        inputs[name] = [tag for tags in inputs[name] for tag in tags.split(",")]
    if asked.crs is not None:
        crs_named(asked.crs)
    if asked.roads:
        with transaction() as connection:
            inputs["roads"] = datasets.get(connection, project_id, asked.roads).id
    return inputs


async def _store(chunks: AsyncIterator[bytes], key: str) -> str:
    """Write the file whole or not at all, and return what tells it from another."""
    checksum, size, pending = 0, 0, bytearray()

    def write(block: bytes | bytearray) -> None:
        nonlocal checksum, size
        file.write(block)
        checksum, size = zlib.crc32(block, checksum), size + len(block)

    async with contextmanager_in_threadpool(storage.writing(key)) as file:
        async for chunk in chunks:
            pending += chunk
            if len(pending) >= _WRITE_BYTES:
                await run_in_threadpool(write, pending)
                pending.clear()
        await run_in_threadpool(write, pending)
        if not size:
            raise MalformedError("The body is empty. Send the file as the body.")
    return f" {size} {checksum}"
