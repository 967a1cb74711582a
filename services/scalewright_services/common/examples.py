"""Requests that work as they stand. OpenAPI shows them, and the services warm up on one."""

from typing import Any


def _collection(kind: str, *features: tuple[dict[str, Any], Any]) -> dict[str, Any]:
    return {
        "type": "FeatureCollection",
        "features": [
            {"type": "Feature", "properties": values, "geometry": {"type": kind, "coordinates": at}}
            for values, at in features
        ],
    }


def _house(number: int) -> tuple[dict[str, Any], Any]:
    west, south = 500_000 + 12 * number, 5_540_006
    corners = ((0, 0), (7, 0), (7, 9), (0, 9), (0, 0))
    return {"id": number}, [[[west + x, south + y] for x, y in corners]]


_STREET = ({"highway": "residential"}, [[499_950, 5_540_000], [500_100, 5_540_000]])

INLINE = {
    "scale": 25_000,
    "crs": "EPSG:25832",
    "buildings": _collection("Polygon", *map(_house, (1, 2, 3))),
    "roads": _collection("LineString", _STREET),
}
SHAPED = INLINE | {"scale": 10_000, "shapes": "resunet"}
STORED = {"scale": 50_000, "buildings": "town", "specification": {"legibility": {"min_gap": 0.25}}}
EXAMPLES = {"Three houses": INLINE, "The data set named town": STORED}
