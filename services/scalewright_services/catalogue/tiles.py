"""Collections as vector tiles."""

from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from pydantic import BaseModel

from scalewright.errors import NotFoundError
from scalewright_db import tiles
from scalewright_db.layers import Layer
from scalewright_services.catalogue import crs
from scalewright_services.catalogue.collections import title_of
from scalewright_services.catalogue.lookup import CollectionId, id_of, reading
from scalewright_services.catalogue.property_types import json_types
from scalewright_services.common import limits
from scalewright_services.common.links import link
from scalewright_services.common.openapi import content_of

MEDIA_TYPE = "application/vnd.mapbox-vector-tile"
_MOST_ZOOM = 24
# A tile's grid is then under 10 cm, and a map magnifies it from there.
_FINEST_USEFUL_ZOOM = 17

router = APIRouter(prefix="/collections/{collection_id}/tiles/WebMercatorQuad", tags=["Tiles"])

Index = Annotated[int, Path(ge=0, lt=2**_MOST_ZOOM, examples=[0])]


class VectorLayer(BaseModel):
    id: str
    fields: dict[str, str]


class TileJSON(BaseModel):
    tilejson: str = "3.0.0"
    name: str
    tiles: list[str]
    minzoom: int = 0
    maxzoom: int = _FINEST_USEFUL_ZOOM
    bounds: list[float] | None = None
    vector_layers: list[VectorLayer]


@router.get("", response_model_exclude_none=True)
def describe_tiles(request: Request, collection_id: CollectionId) -> TileJSON:
    with reading(request, collection_id) as (_, layer):
        _require_place(layer)
    path = f"/collections/{id_of(layer)}/tiles/WebMercatorQuad/{{z}}/{{x}}/{{y}}"
    fields = {name: kind["type"] for name, kind in json_types(layer).items()}
    extent = crs.extent_of(layer)
    return TileJSON(
        name=title_of(layer),
        tiles=[link(request, "item", path).href],
        # TileJSON's bounds cannot cross the antimeridian.
        bounds=list(extent) if extent and extent[0] <= extent[2] else None,
        vector_layers=[
            VectorLayer(id=layer.name, fields={"_id": "string"} | fields),
            VectorLayer(id=tiles.DENSITY_LAYER, fields={"sources": "integer"}),
        ],
    )


@router.get(
    "/{z}/{x}/{y}",
    response_class=Response,
    responses={200: content_of(MEDIA_TYPE), 204: {"description": "The tile is empty."}},
)
def get_tile(
    request: Request,
    collection_id: CollectionId,
    z: Annotated[int, Path(ge=0, le=_MOST_ZOOM, examples=[0])],
    x: Index,
    y: Index,
) -> Response:
    """All the features in the tile. Where they are too many, a layer of their density instead."""
    with reading(request, collection_id) as (connection, layer):
        _require_place(layer)
        if max(x, y) >= 2**z:
            raise NotFoundError(f"At zoom {z}, x and y are below {2**z}.")
        reach = tiles.bounds_of(z, x, y, margin=tiles.BUFFER / tiles.EXTENT)
        near = crs.surroundings(layer, [reach], tiles.WEB_MERCATOR)
        bounds = tiles.bounds_of(z, x, y)
        tile = near and tiles.tile(connection, layer, bounds, near, most=limits.TILE_FEATURES)
    return Response(tile, media_type=MEDIA_TYPE) if tile else Response(status_code=204)


def _require_place(layer: Layer) -> None:
    if not layer.has_geometry:
        raise NotFoundError(f"The {layer.name} has no geometry, and so no tiles.")
    if not layer.dataset.srid:
        raise crs.unplaced(layer)
