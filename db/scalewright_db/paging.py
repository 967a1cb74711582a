"""A page at a time: a layer's features as GeoJSON, and a project's layers and jobs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from scalewright_db import label_sets, layers, tables
from scalewright_db.contents import Box
from scalewright_db.datasets import Dataset
from scalewright_db.layers import Layer, envelope
from scalewright_db.tables import datasets, jobs, results

# Enough that PostGIS writes the shortest decimal which reads back as the same number.
_DIGITS = 20

Position = tuple[int, int]  # a feature's part and row


@dataclass(frozen=True)
class View:
    """How coordinates are shown."""

    srid: int | None = None  # None leaves them in the layer's CRS
    is_y_first: bool = False


@dataclass(frozen=True)
class Area:
    boxes: Sequence[Box]
    srid: int | None  # of the boxes; None is the layer's CRS
    near: Box | None  # in the layer's CRS, holding all that the boxes could meet


def page(
    connection: sa.Connection,
    layer: Layer,
    view: View,
    *,
    limit: int,
    after: Position | None = None,
    area: Area | None = None,
) -> Sequence[sa.Row[Any]]:
    """Rows of part_id, row, id, geometry and properties. The last two are JSON text."""
    rows = (layer.rows() if area is None else _rows_in(layer, area)).subquery()
    query = sa.select(rows).order_by(rows.c.part_id, rows.c.row).limit(limit)
    if area and layer.job_id:
        # The planner takes any box to hold few rows, and would sort a whole result for each page.
        connection.exec_driver_sql("SET LOCAL enable_sort = off")
    if after:
        part_id, row = (sa.literal(number, sa.BigInteger) for number in after)
        is_later = (rows.c.part_id > part_id) | (rows.c.row > row)
        query = query.where(rows.c.part_id >= part_id, is_later)
    return connection.execute(_as_geojson(query, layer, view)).all()


def one(
    connection: sa.Connection, layer: Layer, view: View, key: str | Position
) -> sa.Row[Any] | None:
    """The feature of that id, or at that position, as in a page."""
    rows = layer.rows().subquery()
    wanted = {"id": key} if isinstance(key, str) else {"part_id": key[0], "row": key[1]}
    matches = (rows.c[name] == sa.literal(value) for name, value in wanted.items())
    query = sa.select(rows).where(*matches).limit(1)
    return connection.execute(_as_geojson(query, layer, view)).first()


def layers_by_owner(
    connection: sa.Connection, project_id: int, *, limit: int, offset: int
) -> list[list[Layer]]:
    """Those of each data set, label set and result, newest first."""
    stored = sa.select(*datasets.c["id", "created_at"]).filter_by(project_id=project_id)
    drawn = sa.select(*jobs.c["id", "created_at"]).filter_by(
        project_id=project_id, status="successful"
    )
    drawn = drawn.join(results, results.c.job_id == jobs.c.id)
    labelled = sa.select(*tables.label_sets.c["id", "created_at"]).filter_by(project_id=project_id)
    owners = sa.union_all(stored, drawn, labelled).subquery()
    query = sa.select(owners.c.id).order_by(owners.c.created_at.desc(), owners.c.id)
    ids = connection.scalars(query.limit(limit).offset(offset)).all()
    rows = connection.execute(sa.select(datasets).where(datasets.c.id.in_(ids)))
    own = {row.id: _layers_of(connection, Dataset(**row._mapping)) for row in rows.all()}
    for set_id in connection.scalars(labelled.where(tables.label_sets.c.id.in_(ids))).all():
        own[set_id] = [layers.of_labels(label_sets.get(connection, project_id, set_id))]
    return [own.get(it) or list(layers.of_result(connection, it).values()) for it in ids]


def jobs_within(
    created: tuple[datetime | None, datetime | None], seconds: tuple[int | None, int | None]
) -> Iterator[sa.ColumnElement[bool]]:
    """Conditions on when a job was made and for how long it has run. None leaves an end open."""
    duration = sa.func.coalesce(jobs.c.finished_at, sa.func.now()) - jobs.c.started_at
    ranges = ((jobs.c.created_at, created), (sa.extract("epoch", duration), seconds))
    for value, (least, most) in ranges:
        if least is not None:
            yield value >= least
        if most is not None:
            yield value <= most


def transformed(geometry: Any, layer: Layer, srid: int | None) -> sa.ColumnElement[Any]:
    """In another CRS, but without an SRID, like all stored geometry."""
    if srid is None:
        return geometry
    placed = sa.func.ST_SetSRID(geometry, layer.dataset.srid)
    return sa.func.ST_SetSRID(sa.func.ST_Transform(placed, srid), 0)


def _layers_of(connection: sa.Connection, dataset: Dataset) -> list[Layer]:
    labels = [layers.of_village_labels(connection, dataset)] if dataset.has_villages else []
    return [layers.of_dataset(dataset), *labels]


def _rows_in(layer: Layer, area: Area) -> sa.Select[Any] | sa.CompoundSelect[Any]:
    near = layer.rows(area.near)
    shape = transformed(near.selected_columns.geom, layer, area.srid)
    meets = (sa.func.ST_Intersects(shape, _valid_envelope(box)) for box in area.boxes)
    inside = near.where(sa.or_(sa.false(), *meets))
    if not layer.contents.has_unlocated:
        return inside
    # The standard has a feature without a geometry match every box.
    everything = layer.rows()
    return sa.union_all(inside, everything.where(everything.selected_columns.geom.is_(None)))


def _valid_envelope(box: Box) -> sa.ColumnElement[Any]:
    """A box without width or height is a line or a point."""
    return sa.func.ST_ConvexHull(envelope(box))


def _as_geojson(query: sa.Select[Any], layer: Layer, view: View) -> sa.Select[Any]:
    rows = query.subquery()
    shape = transformed(rows.c.geom, layer, view.srid)
    if view.is_y_first:
        shape = sa.func.ST_FlipCoordinates(shape)
    return sa.select(
        *rows.c["part_id", "row", "id"],
        sa.func.ST_AsGeoJSON(shape, _DIGITS, 0).label("geometry"),
        sa.cast(rows.c.properties, sa.Text).label("properties"),
    ).order_by(rows.c.part_id, rows.c.row)
