"""The rows of a label set. Corrections are kept apart, so labelling again cannot touch them."""

from collections.abc import Collection, Mapping
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from pyproj import CRS
from sqlalchemy.dialects.postgresql import ARRAY, insert

from scalewright.errors import InputError
from scalewright.files.attributes import geo_frame, plain
from scalewright.lineage import LABELS
from scalewright_db import bulk, label_sets, properties
from scalewright_db.contents import Field
from scalewright_db.datasets import table_of
from scalewright_db.label_sets import LabelSet
from scalewright_db.tables import corrections, label_roads, labels

CORRECTED = "corrected"  # the origin of a label with a correction
_MATCH = ("relation", "target_ids")
_JSONB_VERSION = "\x01"

Values = Mapping[str, bool | None]  # by operator; None is unknown


def add(
    connection: sa.Connection,
    label_set: LabelSet,
    ids: pa.Array,
    buildings: pd.DataFrame,
    roads: gpd.GeoDataFrame,
) -> None:
    """Fill a set that has just begun, with the two tables of the library's `Labels`."""
    values = properties.encoded(plain(pd.DataFrame(buildings[[*LABELS, *_MATCH]])))
    values = pc.replace_substring(values, r"\u0000", r"\ufffd")  # jsonb cannot hold NUL
    columns = {
        "dataset_id": pa.repeat(label_set.dataset.id.bytes, len(buildings)),
        "label_set": label_set.name,
        "feature_id": ids,
        "value": pc.utf8_replace_slice(values, 0, 0, _JSONB_VERSION),
        "origin": pa.array(buildings["origin"]).cast(pa.string()),
    }
    bulk.copy_into(connection, labels, columns)
    if len(roads):
        columns = {
            "label_set_id": pa.repeat(label_set.id.bytes, len(roads)),
            "row": np.arange(len(roads)),
            "width_mm": roads["width_mm"].to_numpy(float),
            "geom": bulk.as_wkb(roads.geometry.to_numpy()),
        }
        bulk.copy_into(connection, label_roads, columns)


def correct(
    connection: sa.Connection,
    label_set: LabelSet,
    key_id: str,
    values: Mapping[str, Values],
    reverted: Collection[str] = (),
) -> None:
    """In a locked set, drop some buildings' corrections, and then add to those of some."""
    _require_features(connection, label_set, {*values, *reverted})
    own = corrections.delete().filter_by(label_set_id=label_set.id)
    connection.execute(own.where(_is_among(corrections.c.feature_id, reverted)))
    statement = insert(corrections).values(label_set_id=label_set.id, key_id=key_id)
    merged = {
        "value": corrections.c.value.concat(statement.excluded.value),
        "key_id": key_id,
        "created_at": statement.excluded.created_at,
    }
    if given := [{"feature_id": key, "value": it} for key, it in values.items()]:
        upsert = statement.on_conflict_do_update(constraint=corrections.primary_key, set_=merged)
        connection.execute(upsert, given)
    label_sets.revise(connection, label_set)


def fields_of(label_set: LabelSet) -> tuple[Field, ...]:
    return (
        Field(name="source_id", type="int64" if label_set.dataset.has_integer_ids else "string"),
        *(Field(name=name, type="bool") for name in LABELS),
        *(Field(name=name, type="string") for name in ("origin", *_MATCH)),
        *(Field(name=name, type="string") for name in ("corrected", "corrected_by")),
        Field(name="corrected_at", type="timestamp[us]", zone="UTC"),
    )


def rows_of(label_set: LabelSet, features: sa.TableClause) -> sa.Select:
    """Each source's row, id and geom, with its corrected labels as its properties."""
    own = {"dataset_id": label_set.dataset.id, "label_set": label_set.name}
    label = _looked_up(labels, features, **own)
    correction = _looked_up(corrections, features, label_set_id=label_set.id)
    source_id: sa.ColumnElement[Any] = features.c.id
    if label_set.dataset.has_integer_ids:
        source_id = sa.cast(source_id, sa.BigInteger)
    names = (field.name for field in fields_of(label_set))
    members = zip(names, [source_id, *_properties(label, correction)], strict=True)
    document = sa.func.json_build_object(*(it for member in members for it in member))
    joined = features.outerjoin(label, sa.true()).outerjoin(correction, sa.true())
    columns = (*features.c["row", "id", "geom"], document.label("properties"))
    return sa.select(*columns).select_from(joined)


def roads_of(connection: sa.Connection, label_set: LabelSet) -> gpd.GeoDataFrame:
    query = sa.select(label_roads.c.width_mm, bulk.wkb(label_roads.c.geom))
    query = query.where(label_roads.c.label_set_id == label_set.id).order_by(label_roads.c.row)
    widths, lines = bulk.fetch(connection, query)
    attributes = pa.table({"width_mm": np.array(widths, float)})
    return geo_frame(attributes, bulk.geometries_of(lines), CRS(label_set.dataset.crs))


def _looked_up(table: sa.Table, features: sa.TableClause, **own: Any) -> sa.FromClause:
    """By its index. The planner takes a new set to be tiny, and would scan it for each feature."""
    query = sa.select(table).filter_by(**own, feature_id=features.c.id)
    return query.limit(sa.literal_column("1")).lateral()


def _properties(label: sa.FromClause, correction: sa.FromClause) -> list[sa.ColumnElement[Any]]:
    """In the order of `fields_of`, after the id."""
    names = (sa.case((correction.c.value.has_key(name), name)) for name in LABELS)
    return [
        # A correction to unknown is JSON's null, which is not SQL's.
        *(sa.func.coalesce(correction.c.value[name], label.c.value[name]) for name in LABELS),
        sa.case((correction.c.key_id.is_(None), label.c.origin), else_=CORRECTED),
        *(label.c.value[name] for name in _MATCH),
        sa.func.nullif(sa.func.concat_ws(",", *names), ""),
        correction.c.key_id,
        correction.c.created_at,
    ]


def _require_features(connection: sa.Connection, label_set: LabelSet, ids: set[str]) -> None:
    column = table_of(label_set.dataset.id).c.id
    if unknown := ids.difference(
        connection.scalars(sa.select(column).where(_is_among(column, ids)))
    ):
        raise InputError(
            f"The label set {label_set.name!r} has no building {min(unknown)!r}, so nothing was "
            "corrected. Give each building's source_id."
        )


def _is_among(column: sa.ColumnElement[str], ids: Collection[str]) -> sa.ColumnElement[bool]:
    return column == sa.any_(sa.literal(list(ids), ARRAY(sa.Text)))
