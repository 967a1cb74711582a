"""Finding what a caller refers to by its id or by its name."""

from contextlib import suppress
from uuid import UUID

import sqlalchemy as sa


def first_called(
    query: sa.Select, table: sa.Table, reference: UUID | str, *order: sa.ColumnElement
) -> sa.Select:
    """The row of that id, or else the first of that name."""
    matches = is_named = table.c.name == str(reference).replace("\0", "")
    with suppress(ValueError):
        matches |= table.c.id == UUID(str(reference))
    return query.where(matches).order_by(is_named, *order).limit(1)
