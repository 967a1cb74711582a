"""The styles that users have given to the villages, or the chips, of a data set."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import insert

from scalewright_db.contents import Field
from scalewright_db.tables import village_labels

FIELDS = (
    *(Field(name=name, type="string") for name in ("village_id", "style", "labelled_by")),
    Field(name="labelled_at", type="timestamp[us]", zone="UTC"),
)
_COLUMNS = village_labels.c["village_id", "style", "key_id", "created_at"]


def put(
    connection: sa.Connection, dataset_id: UUID, key_id: str, styles: Mapping[str, str]
) -> None:
    """Label those villages. A label that stays the same keeps its author and its time."""
    statement = insert(village_labels).values(dataset_id=dataset_id, key_id=key_id)
    new = statement.excluded
    upsert = statement.on_conflict_do_update(
        constraint=village_labels.primary_key,
        set_={name: new[name] for name in ("style", "key_id", "created_at")},
        where=village_labels.c.style != new.style,
    )
    # In one order, so that two requests cannot deadlock.
    rows = [{"village_id": it, "style": styles[it]} for it in sorted(styles)]
    connection.execute(upsert, rows)


def of_dataset(connection: sa.Connection, dataset_id: UUID, **wanted: Any) -> list[dict[str, Any]]:
    """With the members that `FIELDS` names, in the order of their ids."""
    query = sa.select(*_COLUMNS).filter_by(dataset_id=dataset_id, **wanted).order_by("village_id")
    names = [field.name for field in FIELDS]
    return [dict(zip(names, row, strict=True)) for row in connection.execute(query)]


def counts(connection: sa.Connection, dataset_id: UUID) -> dict[str, int]:
    """Of each style."""
    style = village_labels.c.style
    query = sa.select(style, sa.func.count()).where(village_labels.c.dataset_id == dataset_id)
    return dict(connection.execute(query.group_by(style).order_by(style)).all())


def remove(connection: sa.Connection, dataset_id: UUID, **wanted: Any) -> None:
    connection.execute(village_labels.delete().filter_by(dataset_id=dataset_id, **wanted))


def rows_of(dataset_id: UUID, features: sa.TableClause) -> sa.Select:
    """Each labelled village's row, id and geom, with its label as its properties."""
    members = zip((field.name for field in FIELDS), _COLUMNS, strict=True)
    document = sa.func.json_build_object(*(it for member in members for it in member))
    query = sa.select(*features.c["row", "id", "geom"], document.label("properties"))
    is_own = village_labels.c.dataset_id == dataset_id
    return query.join(village_labels, is_own & (village_labels.c.village_id == features.c.id))
