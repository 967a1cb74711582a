"""The CRSs in which a layer is offered, and boxes from one to another."""

import math
from dataclasses import dataclass
from functools import lru_cache

from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from scalewright.errors import StateError
from scalewright.geojson import name_of
from scalewright_db.contents import Box, enclosing
from scalewright_db.layers import Layer
from scalewright_db.paging import View
from scalewright_db.tiles import WEB_MERCATOR
from scalewright_services.common.problems import MalformedError

CRS84 = "http://www.opengis.net/def/crs/OGC/1.3/CRS84"
WGS84 = 4326
_EPSG = "http://www.opengis.net/def/crs/EPSG/0/"
# PostGIS and pyproj may choose different datum shifts, which this many degrees cover.
_SLACK = 0.003


@dataclass(frozen=True)
class Offered:
    uri: str
    view: View
    is_geographic: bool


_COMMON = (
    Offered(CRS84, View(WGS84), True),
    Offered(f"{_EPSG}{WGS84}", View(WGS84, is_y_first=True), True),
    Offered(f"{_EPSG}{WEB_MERCATOR}", View(WEB_MERCATOR), False),
)


def offered_for(layer: Layer) -> dict[str, Offered]:
    """By URI, with the default first."""
    common = _COMMON if layer.dataset.srid or not layer.has_geometry else ()
    return {it.uri: it for it in (*common, storage_crs(layer.dataset.crs)) if it}


def choose(layer: Layer, uri: str | None) -> Offered:
    offered = offered_for(layer)
    if not offered:
        raise unplaced(layer)
    wanted = (uri or CRS84).replace("https:", "http:").replace("EPSG:", _EPSG).strip("[]")
    if wanted not in offered:
        raise MalformedError(
            f"The collection is not offered in that CRS. Use: {', '.join(offered)}"
        )
    return offered[wanted]


def unplaced(layer: Layer) -> StateError:
    return StateError(
        f"The coordinates of {layer.dataset.name!r} cannot be placed on the earth. Download it as "
        "a file, or import it again with the right CRS."
    )


@lru_cache(maxsize=256)
def storage_crs(crs_text: str) -> Offered | None:
    authority, _, code = name_of(crs_text).partition(":")
    if (authority, code) in (("OGC", "CRS84"), ("EPSG", str(WGS84))):
        return Offered(CRS84, View(), True)
    if authority != "EPSG":
        return None
    crs = CRS(crs_text)
    first, second = crs.axis_info[:2]
    # Near a pole both axes point the same way, and only their names tell them apart.
    is_y_first = (first.direction, second.direction) == ("north", "east") or (
        first.direction == second.direction and first.name.lower().startswith("northing")
    )
    return Offered(f"{_EPSG}{code}", View(is_y_first=is_y_first), crs.is_geographic)


def extent_of(layer: Layer) -> Box | None:
    """In CRS84. Across the antimeridian, its west is greater than its east."""
    if not (layer.dataset.srid and layer.contents.extent):
        return None
    return _moved(layer.contents.extent, layer.dataset.crs, f"EPSG:{WGS84}")


def halves(box: Box) -> list[Box]:
    """A box in degrees, cut at the antimeridian if it crosses it."""
    west, south, east, north = box
    return [box] if west <= east else [(west, south, 180, north), (-180, south, east, north)]


def surroundings(layer: Layer, boxes: list[Box], srid: int | None) -> Box | None:
    """A box in the layer's CRS round all of it that the boxes can meet, or None if nothing."""
    if srid is None or not layer.contents.extent:
        return layer.contents.extent and enclosing(boxes)
    if srid != WGS84:
        boxes = [it for box in boxes for it in halves(_moved(box, f"EPSG:{srid}") or _WORLD)]
    if (extent := extent_of(layer)) is None:
        return layer.contents.extent
    # A projection means nothing far from its ground, so only the overlap is carried over.
    overlaps = filter(None, (_overlap(box, half) for box in boxes for half in halves(extent)))
    moved = [_moved(box, f"EPSG:{WGS84}", layer.dataset.crs) for box in overlaps]
    return enclosing([it if it and it[0] <= it[2] else layer.contents.extent for it in moved])


_WORLD: Box = (-180, -90, 180, 90)


def _overlap(box: Box, other: Box) -> Box | None:
    west, south = (max(box[k], other[k], _WORLD[k] + _SLACK) - _SLACK for k in (0, 1))
    east, north = (min(box[k], other[k], _WORLD[k] - _SLACK) + _SLACK for k in (2, 3))
    return (west, south, east, north) if west <= east and south <= north else None


@lru_cache(maxsize=1024)
def _moved(box: Box, source: str, target: str = f"EPSG:{WGS84}") -> Box | None:
    try:
        moved = _transformer(source, target).transform_bounds(*box, densify_pts=63)
    except ProjError:
        return None
    return moved if all(map(math.isfinite, moved)) else None


@lru_cache(maxsize=64)
def _transformer(source: str, target: str) -> Transformer:
    return Transformer.from_crs(CRS(source).to_2d(), CRS(target).to_2d(), always_xy=True)
