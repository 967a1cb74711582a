"""The records of networks: roads and barriers as one map draws them, and their street blocks."""

import sqlalchemy as sa
from pydantic import BaseModel

from scalewright_db import own_tables
from scalewright_db.contents import Box
from scalewright_db.tables import network_lines, networks, results, street_blocks


class NetworkRecord(BaseModel, frozen=True):
    id: int
    is_ready: bool
    notes: tuple[str, ...]
    extent: Box | None


def lines_of(network_id: int) -> sa.TableClause:
    return own_tables.named(network_lines, network_id)


def blocks_of(network_id: int) -> sa.TableClause:
    return own_tables.named(street_blocks, network_id)


def find_or_create(connection: sa.Connection, project_id: int, recipe: str) -> NetworkRecord:
    """The project's finished network of that recipe, or else a new one for the caller to build."""
    ready = sa.select(networks).filter_by(project_id=project_id, recipe=recipe, is_ready=True)
    # One that is being deleted is passed over, and the one that is found cannot be deleted.
    ready = ready.limit(1).with_for_update(read=True, key_share=True, skip_locked=True)
    if (row := connection.execute(ready).first()) is None:
        statement = networks.insert().values(project_id=project_id, recipe=recipe)
        row = connection.execute(statement.returning(networks)).one()
        for table in (lines_of(row.id), blocks_of(row.id)):
            own_tables.create(connection, table)
            own_tables.adopt(connection, table)
    return NetworkRecord(**row._mapping)


def get(connection: sa.Connection, network_id: int) -> NetworkRecord:
    row = connection.execute(sa.select(networks).filter_by(id=network_id)).one()
    return NetworkRecord(**row._mapping)


def update(connection: sa.Connection, network_id: int, **values: object) -> None:
    connection.execute(networks.update().filter_by(id=network_id).values(values))


def delete_if_unused(connection: sa.Connection, network_id: int) -> None:
    connection.execute(sa.select(networks.c.id).filter_by(id=network_id).with_for_update())
    is_used = sa.exists().where(results.c.network_id == network_id)
    if connection.execute(networks.delete().filter_by(id=network_id).where(~is_used)).rowcount:
        for table in (lines_of(network_id), blocks_of(network_id)):
            own_tables.drop(connection, table)
