"""From the ids in a path to the caller's own things. Another project's do not exist."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated
from uuid import UUID

import sqlalchemy as sa
from fastapi import Path, Request

from scalewright.api import LABEL_TABLE
from scalewright.errors import NotFoundError
from scalewright_db import datasets, jobs, label_sets, layers
from scalewright_db.layers import Layer
from scalewright_services.catalogue.crs import unplaced
from scalewright_services.common.database import transaction
from scalewright_services.common.problems import NoSuchJobError

JobId = Annotated[str, Path(json_schema_extra={"format": "uuid"})]
DatasetName = Annotated[
    str, Path(description="An id, or a name for its latest edition.", examples=["town"])
]
CollectionId = Annotated[
    str,
    Path(description="A data set's id or name, JOB.LAYER or NAME.labels.", examples=["town"]),
]
LabelSetName = Annotated[str, Path(description="An id or a name.", examples=["town-25k"])]
ModelName = Annotated[
    str,
    Path(description="An id, NAME@VERSION, or a name for its latest version.", examples=["style"]),
]

_NO_SUCH_TABLE, _INTERNAL_ERROR = "42P01", "XX000"


def find_job(connection: sa.Connection, request: Request, job_id: str) -> jobs.Job:
    try:
        job = jobs.get(connection, request.state.caller.project_id, UUID(job_id))
    except ValueError, NotFoundError:
        raise NoSuchJobError(f"There is no job {job_id}. /jobs lists them.") from None
    request.state.job_id = job.id
    return job


def id_of(layer: Layer) -> str:
    return f"{layer.owner_id}.{layer.name}" if layer.owner_id else str(layer.dataset.id)


@contextmanager
def reading(request: Request, collection_id: str) -> Iterator[tuple[sa.Connection, Layer]]:
    with transaction() as connection:
        layer = _find_layer(connection, request, collection_id)
        try:
            yield connection, layer
        except sa.exc.DBAPIError as error:
            state = getattr(error.orig, "sqlstate", None)
            if state == _NO_SUCH_TABLE:
                raise NotFoundError(f"The collection {collection_id!r} has been deleted.") from None
            if state == _INTERNAL_ERROR and "transform" in str(error.orig):
                raise unplaced(layer) from None
            raise


def _find_layer(connection: sa.Connection, request: Request, collection_id: str) -> Layer:
    owner, _, name = collection_id.rpartition(".")
    project_id = request.state.caller.project_id
    with suppress(NotFoundError, KeyError):
        if find_job(connection, request, owner).status == "successful":
            return layers.of_result(connection, UUID(owner))[name]
    with suppress(NotFoundError):
        return layers.of_dataset(datasets.get(connection, project_id, collection_id))
    with suppress(NotFoundError):
        if name == LABEL_TABLE:
            return layers.of_labels(label_sets.get(connection, project_id, owner))
    with suppress(NotFoundError):
        if name == LABEL_TABLE and (it := datasets.get(connection, project_id, owner)).has_villages:
            return layers.of_village_labels(connection, it)
    raise NotFoundError(f"There is no collection {collection_id!r}. /collections lists them.")
