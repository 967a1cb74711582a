"""Vector tiles in WebMercatorQuad."""

import math
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from scalewright_db.contents import Box
from scalewright_db.layers import Layer, envelope
from scalewright_db.paging import transformed
from scalewright_db.tables import cells

WEB_MERCATOR = 3857
DENSITY_LAYER = "density"
EXTENT, BUFFER = 4096, 64
_HALF_WORLD = math.pi * 6_378_137
_DENSITY_STEPS = 48  # along a tile's side


def bounds_of(z: int, x: int, y: int, *, margin: float = 0) -> Box:
    """In Web Mercator. The margin is a share of the tile's side."""
    side = 2 * _HALF_WORLD / 2**z
    west, north = x * side - _HALF_WORLD, _HALF_WORLD - y * side
    return (
        max(west - side * margin, -_HALF_WORLD),
        north - side * (1 + margin),
        min(west + side * (1 + margin), _HALF_WORLD),
        north + side * margin,
    )


def tile(connection: sa.Connection, layer: Layer, bounds: Box, near: Box, *, most: int) -> bytes:
    """The features whose bounds meet `near`, or their density if there are more than `most`."""
    some = layer.rows(near).with_only_columns(1, maintain_column_froms=True).limit(most + 1)
    is_crowded = layer.contents.count > most and (
        connection.execute(sa.select(sa.func.count()).select_from(some.subquery())).scalar_one()
        > most
    )
    if is_crowded:
        name, query = DENSITY_LAYER, _density(layer, bounds, near)
    else:
        name, query = layer.name, _features(layer, bounds, near)
    rows = query.subquery("tile")
    encoded = sa.func.ST_AsMVT(rows.table_valued(), name, EXTENT, "geom")
    return bytes(connection.scalar(sa.select(encoded).select_from(rows)) or b"")


def _features(layer: Layer, bounds: Box, near: Box) -> sa.Select[Any, Any]:
    rows = layer.rows(near).subquery()
    shape = transformed(rows.c.geom, layer, WEB_MERCATOR)
    corner = sa.func.ST_GeometryN(sa.func.ST_Points(shape), 1)
    # What is too small for the tile's grid would vanish, so it becomes a point.
    drawn = sa.func.coalesce(_in_tile(shape, bounds), _in_tile(corner, bounds))
    # jsonb, which ST_AsMVT spreads into attributes, cannot hold NUL.
    text = sa.func.replace(sa.cast(rows.c.properties, sa.Text), r"\u0000", r"\ufffd")
    return sa.select(_raw(drawn), rows.c.id.label("_id"), sa.cast(text, JSONB))


def _density(layer: Layer, bounds: Box, near: Box) -> sa.Select[Any, Any]:
    """A point for each group of the data set's cells, so the work does not grow with its rows."""
    step = max(near[2] - near[0], near[3] - near[1]) / _DENSITY_STEPS or 1.0
    middles = (
        sa.select(cells.c.count, sa.func.ST_Centroid(cells.c.extent).label("middle"))
        .where(cells.c.dataset_id == layer.dataset.id, cells.c.extent.bool_op("&&")(envelope(near)))
        .cte()
        .prefix_with("MATERIALIZED")
    )
    count, axes = middles.c.count, (sa.func.ST_X(middles.c.middle), sa.func.ST_Y(middles.c.middle))
    total = sa.cast(sa.func.sum(count), sa.BigInteger)
    centre = sa.func.ST_MakePoint(*(sa.func.sum(axis * count) / total for axis in axes))
    point = _in_tile(transformed(centre, layer, WEB_MERCATOR), bounds, buffer=0)
    groups = (sa.func.floor(axis / step) for axis in axes)
    return sa.select(_raw(point), total.label("sources")).group_by(*groups)


def _in_tile(shape: Any, bounds: Box, buffer: int = BUFFER) -> sa.ColumnElement[Any]:
    return sa.func.ST_AsMVTGeom(shape, envelope(bounds), EXTENT, buffer)


def _raw(geometry: Any) -> sa.Label[Any]:
    """GeoAlchemy would select it as WKB."""
    return sa.type_coerce(geometry, sa.types.NullType()).label("geom")
