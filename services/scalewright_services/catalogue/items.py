"""The features of a collection, as in OGC API - Features, parts 1 and 2."""

import math
import re
from typing import Annotated, Any, NotRequired

import orjson
import sqlalchemy as sa
from fastapi import APIRouter, Path, Query, Request, Response

from scalewright.api import EDGE_TABLE, EVIDENCE_TABLE, PREDICTION_TABLE, REGION_TABLE, Link
from scalewright.errors import NotFoundError
from scalewright_db import paging
from scalewright_db.layers import Layer
from scalewright_services.catalogue import crs
from scalewright_services.catalogue.lookup import CollectionId, id_of, reading
from scalewright_services.common import limits
from scalewright_services.common.geojson_types import Feature, FeatureCollection, GeoJSONResponse
from scalewright_services.common.links import GEOJSON, link, next_link, self_link
from scalewright_services.common.problems import MalformedError
from scalewright_services.common.queries import Period, page_size, period_of

router = APIRouter(
    prefix="/collections/{collection_id}/items",
    tags=["Features"],
    default_response_class=GeoJSONResponse,
)

_POSITION = r"^([0-9]{1,18})-([0-9]{1,18})$"
_WITHOUT_IDS = ("lineage", "conflicts", EVIDENCE_TABLE, REGION_TABLE, EDGE_TABLE)

Crs = Annotated[
    str | None, Query(alias="crs", description="One of the collection's. By default CRS84.")
]


class Page(FeatureCollection):
    numberReturned: int  # noqa: N815
    numberMatched: NotRequired[int]  # noqa: N815
    links: list[Link]


@router.get("", responses={200: {"model": Page}})
def list_features(
    request: Request,
    collection_id: CollectionId,
    bbox: Annotated[
        str | None, Query(description="West, south, east, north.", examples=["-180,-90,180,90"])
    ] = None,
    bbox_crs: Annotated[str | None, Query(alias="bbox-crs", description="As crs.")] = None,
    wanted_crs: Crs = None,
    period: Period = None,
    limit: Annotated[
        int,
        Query(ge=1, description=f"The size of a page, up to {limits.PAGE_FEATURES:,}."),
        page_size(limits.PAGE_FEATURES),
    ] = 100,
    after: Annotated[str | None, Query(pattern=_POSITION, description="From a next link.")] = None,
) -> Response:
    """A page of features. They have no time, so every `datetime` matches them all."""
    period_of(period)
    with reading(request, collection_id) as (connection, layer):
        shown = crs.choose(layer, wanted_crs)
        box_crs = crs.choose(layer, bbox_crs) if bbox or bbox_crs else shown
        area = None if bbox is None else _area_of(layer, bbox, box_crs)
        start = _position_of(after or "")
        rows = paging.page(connection, layer, shown.view, limit=limit + 1, after=start, area=area)
    page, links = rows[:limit], [self_link(request, GEOJSON)]
    document: dict[str, Any] = {"type": "FeatureCollection", "numberReturned": len(page)}
    if len(rows) > limit:
        links.append(next_link(request, GEOJSON, after=_position_text(page[-1])))
    if area is None:
        document["numberMatched"] = layer.contents.count
    elif start is None and len(rows) <= limit:
        document["numberMatched"] = len(page)
    document["features"] = [_feature_of(layer, row) for row in page]
    return _answer(document, links, shown)


@router.get("/{feature_id:path}", responses={200: {"model": Feature}})
def get_feature(
    request: Request,
    collection_id: CollectionId,
    feature_id: Annotated[str, Path(examples=["1"])],
    wanted_crs: Crs = None,
) -> Response:
    with reading(request, collection_id) as (connection, layer):
        shown = crs.choose(layer, wanted_crs)
        key = _position_of(feature_id) if layer.name in _WITHOUT_IDS else feature_id
        row = paging.one(connection, layer, shown.view, key) if key and "\0" not in key else None
    if row is None:
        raise NotFoundError(f"The collection has no feature {feature_id!r}.")
    collection = link(request, "collection", f"/collections/{id_of(layer)}")
    return _answer(_feature_of(layer, row), [self_link(request, GEOJSON), collection], shown)


def _area_of(layer: Layer, bbox: str, given: crs.Offered) -> paging.Area | None:
    try:
        numbers = [float(number) for number in bbox.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) not in (4, 6) or not all(map(math.isfinite, numbers)):
        raise MalformedError("bbox: give four numbers, or six with heights, separated by commas.")
    order = -1 if given.view.is_y_first else 1
    (west, south), (east, north) = (numbers[at : at + 2][::order] for at in (0, len(numbers) // 2))
    if south > north or (west > east and not given.is_geographic):
        raise MalformedError("bbox: give the lower corner first, in the axis order of its CRS.")
    if not layer.has_geometry:
        return None
    boxes, srid = crs.halves((west, south, east, north)), given.view.srid
    near = crs.surroundings(layer, boxes, srid)
    return paging.Area(boxes if near else [], srid, near)


def _feature_of(layer: Layer, row: sa.Row[Any]) -> dict[str, Any]:
    has_source_ids = layer.job_id is None or layer.name in ("eliminated", PREDICTION_TABLE)
    is_number = has_source_ids and layer.dataset.has_integer_ids
    feature_id = _position_text(row) if layer.name in _WITHOUT_IDS else row.id
    return {
        "type": "Feature",
        "id": int(feature_id) if is_number else feature_id,
        "geometry": orjson.Fragment(row.geometry or "null"),
        "properties": orjson.Fragment(row.properties),
    }


def _position_text(row: sa.Row[Any]) -> str:
    return f"{row.part_id}-{row.row}"


def _position_of(text: str) -> paging.Position | None:
    match = re.fullmatch(_POSITION, text)
    return (int(match[1]), int(match[2])) if match else None


def _answer(document: dict[str, Any], links: list[Link], shown: crs.Offered) -> Response:
    body = orjson.dumps(document | {"links": [it.model_dump(exclude_none=True) for it in links]})
    return Response(body, headers={"Content-Crs": f"<{shown.uri}>"}, media_type=GEOJSON)
