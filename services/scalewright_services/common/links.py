"""Links, at the address by which the caller came."""

from collections.abc import Sequence
from typing import Any

from fastapi import Request

from scalewright.api import Link

JSON = "application/json"
BYTES = "application/octet-stream"
GEOJSON = "application/geo+json"
OGC_REL = "http://www.opengis.net/def/rel/ogc/1.0"
FILE_TYPES = {
    "gpkg": "application/geopackage+sqlite3",
    "parquet": "application/vnd.apache.parquet",
    "fgb": "application/vnd.flatgeobuf",
    "geojson": GEOJSON,
}
MEDIA_TYPES = FILE_TYPES | {
    "png": "image/png",
    "tif": "image/tiff; application=geotiff",
    "npz": "application/x-npz",
    "json": JSON,
    "jpg": "image/jpeg",
    "html": "text/html",
    "csv": "text/csv",
    "gexf": "application/gexf+xml",
}


def link(request: Request, rel: str, path: str, media_type: str = JSON, **rest: Any) -> Link:
    href = str(request.base_url).rstrip("/") + path
    return Link(href=href, rel=rel, type=media_type, **rest)


def media_type_of(filename: str) -> str:
    return MEDIA_TYPES.get(filename.rpartition(".")[2], BYTES)


def self_link(request: Request, media_type: str = JSON) -> Link:
    return Link(href=str(request.url), rel="self", type=media_type)


def next_link(request: Request, media_type: str = JSON, **position: object) -> Link:
    return Link(href=str(request.url.include_query_params(**position)), rel="next", type=media_type)


def download_links(request: Request, owner_path: str, subject: str) -> list[Link]:
    return [
        link(request, "enclosure", f"{owner_path}/files/{name}", media_type, title=name)
        for extension, media_type in FILE_TYPES.items()
        for name in [f"{subject}.{extension}"]
    ]


def page_of[T](
    request: Request, found: Sequence[T], limit: int, offset: int
) -> tuple[Sequence[T], list[Link]]:
    """From a query for one more than the limit, the page and its links."""
    following = [next_link(request, offset=offset + limit)] if len(found) > limit else []
    return found[:limit], [self_link(request), *following]
