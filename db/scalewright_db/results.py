"""Results: what made each, and the parts that it consists of."""

from typing import Any
from uuid import UUID

import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.dialects.postgresql import insert

from scalewright import __version__
from scalewright_db import networks
from scalewright_db.connection import Lock, hold
from scalewright_db.contents import Contents
from scalewright_db.tables import parts, result_features, result_parts, results


class Record(BaseModel, frozen=True):
    job_id: UUID
    dataset_id: UUID
    network_id: int | None
    model_id: UUID | None = None
    model_sha256: str | None = None
    shape_model_id: UUID | None = None
    shape_model_sha256: str | None = None
    scale: int
    operators: tuple[str, ...]
    specification: dict[str, Any]
    software_version: str


def create(connection: sa.Connection, record: Record) -> None:
    connection.execute(results.insert().values(record.model_dump()))


def create_plain(connection: sa.Connection, job_id: UUID, dataset_id: UUID) -> None:
    """One that is no map, and so has no `Record`. It has the data set's CRS."""
    values = {"job_id": job_id, "dataset_id": dataset_id, "software_version": __version__}
    connection.execute(insert(results).values(values).on_conflict_do_nothing())


def get(connection: sa.Connection, job_id: UUID) -> Record:
    row = connection.execute(sa.select(results).filter_by(job_id=job_id)).one()
    return Record(**row._mapping)


def complete(connection: sa.Connection, job_id: UUID, layers: dict[str, Contents]) -> None:
    described = {name: contents.model_dump() for name, contents in layers.items()}
    connection.execute(results.update().filter_by(job_id=job_id).values(layers=described))


def delete(connection: sa.Connection, project_id: int, job_id: UUID) -> None:
    """Delete a result, with the parts and the network that no other result shares."""
    # Two results deleted at once would each leave what they share to the other.
    hold(connection, Lock.SHARING, project_id)
    own = connection.scalars(sa.select(result_parts.c.part_id).filter_by(job_id=job_id)).all()
    deletion = results.delete().filter_by(job_id=job_id).returning(results.c.network_id)
    network_id = connection.scalar(deletion)
    for part_id in own:
        is_shared = sa.exists().where(result_parts.c.part_id == part_id)
        if connection.execute(parts.delete().where(parts.c.id == part_id, ~is_shared)).rowcount:
            connection.execute(result_features.delete().filter_by(part_id=part_id))
    if network_id is not None:
        networks.delete_if_unused(connection, network_id)
