"""Data sets, label sets and the layers of results, described as in OGC API - Features."""

from typing import Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from scalewright.api import Link
from scalewright_db import paging
from scalewright_db.layers import Layer
from scalewright_services.catalogue import crs
from scalewright_services.catalogue.lookup import CollectionId, id_of, reading
from scalewright_services.catalogue.property_types import JsonSchema, XmlSchema
from scalewright_services.common.access import Reader
from scalewright_services.common.database import transaction
from scalewright_services.common.links import GEOJSON, OGC_REL, download_links, link, page_of
from scalewright_services.common.queries import Limit, Offset

router = APIRouter(prefix="/collections", tags=["Features"])


class SpatialExtent(BaseModel):
    bbox: list[list[float]]
    crs: str = crs.CRS84


class Extent(BaseModel):
    spatial: SpatialExtent


class Collection(BaseModel):
    id: str
    title: str
    description: str
    item_type: Literal["feature"] = Field("feature", serialization_alias="itemType")
    extent: Extent | None = None
    crs: list[str]
    storage_crs: str | None = Field(None, serialization_alias="storageCrs")
    links: list[Link]


class CollectionList(BaseModel):
    collections: list[Collection]
    links: list[Link]


@router.get("", response_model_exclude_none=True)
def list_collections(
    request: Request, caller: Reader, limit: Limit = 100, offset: Offset = 0
) -> CollectionList:
    """Newest first. The layers of one result count as one entry."""
    with transaction() as connection:
        found = paging.layers_by_owner(
            connection, caller.project_id, limit=limit + 1, offset=offset
        )
    page, links = page_of(request, found, limit, offset)
    described = [_described(request, layer) for layers in page for layer in layers]
    return CollectionList(collections=described, links=links)


@router.get("/{collection_id}", response_model_exclude_none=True)
def get_collection(request: Request, collection_id: CollectionId) -> Collection:
    with reading(request, collection_id) as (_, layer):
        return _described(request, layer)


def title_of(layer: Layer) -> str:
    source = f"{layer.dataset.name}, edition {layer.dataset.edition}"
    if layer.label_set:
        return f"{source}: labels {layer.label_set.name}"
    if layer.job_id:
        return f"{source}: {layer.name} of job {str(layer.job_id)[:8]}"
    return f"{source}: {layer.name}" if layer.owner_id else source


def _described(request: Request, layer: Layer) -> Collection:
    path, extent = f"/collections/{id_of(layer)}", crs.extent_of(layer)
    links = [
        link(request, "self", path),
        link(request, "items", f"{path}/items", GEOJSON),
        link(request, f"{OGC_REL}/schema", f"{path}/schema", JsonSchema.media_type),
        link(request, "describedby", f"{path}/schema.xsd", XmlSchema.media_type),
    ]
    if layer.has_geometry and layer.dataset.srid:
        links.append(link(request, "tiles", f"{path}/tiles/WebMercatorQuad", title="TileJSON"))
    if layer.owner_id is None:
        links += download_links(request, f"/datasets/{layer.dataset.id}", "data")
    storage = crs.storage_crs(layer.dataset.crs)
    return Collection(
        id=id_of(layer),
        title=title_of(layer),
        description=f"{layer.name.capitalize()}: {layer.contents.count:,} features.",
        extent=Extent(spatial=SpatialExtent(bbox=[list(extent)])) if extent else None,
        crs=list(crs.offered_for(layer)),
        storage_crs=storage.uri if storage else None,
        links=links,
    )
