"""A project's data sets."""

from fastapi import APIRouter, Request

from scalewright import api
from scalewright.geojson import name_of
from scalewright_db import datasets, storage
from scalewright_services.catalogue.lookup import DatasetName
from scalewright_services.common.access import Reader, Writer
from scalewright_services.common.database import transaction
from scalewright_services.common.links import download_links, link, page_of
from scalewright_services.common.queries import Limit, Offset

router = APIRouter(tags=["Data sets"])


@router.get("/datasets", response_model_exclude_none=True)
def list_datasets(
    request: Request, caller: Reader, limit: Limit = 100, offset: Offset = 0
) -> api.DatasetList:
    """Every edition, newest first."""
    with transaction() as connection:
        found = datasets.listed(connection, caller.project_id, limit=limit + 1, offset=offset)
    page, links = page_of(request, found, limit, offset)
    return api.DatasetList(datasets=[_described(request, it) for it in page], links=links)


@router.get("/datasets/{dataset}", response_model_exclude_none=True)
def get_dataset(request: Request, caller: Reader, dataset: DatasetName) -> api.Dataset:
    with transaction() as connection:
        return _described(request, datasets.get(connection, caller.project_id, dataset))


@router.delete("/datasets/{dataset}", status_code=204)
def delete_dataset(caller: Writer, dataset: DatasetName) -> None:
    """Delete one edition. 409 while a job, a label set or another data set needs it."""
    with transaction() as connection:
        found = datasets.get(connection, caller.project_id, dataset)
        datasets.delete(connection, found)
    storage.remove(storage.exports_of(found.id))


def _described(request: Request, dataset: datasets.Dataset) -> api.Dataset:
    path, contents = f"/datasets/{dataset.id}", dataset.contents
    return api.Dataset(
        id=dataset.id,
        name=dataset.name,
        edition=dataset.edition,
        role=dataset.role,
        count=contents.count,
        crs=name_of(dataset.crs),
        extent=list(contents.extent) if contents.extent else None,
        columns={field.name: field.type for field in contents.fields},
        roads=dataset.roads_id,
        notes=list(dataset.notes),
        created=dataset.created_at,
        links=[
            link(request, "self", path),
            link(request, "collection", f"/collections/{dataset.id}"),
            *download_links(request, path, "data"),
        ],
    )
