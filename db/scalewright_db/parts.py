"""The parts of results, and their rows."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

import numpy as np
import pyarrow as pa
import shapely
import sqlalchemy as sa

from scalewright.geometry.vectors import Indices
from scalewright_db import bulk
from scalewright_db.contents import Contents
from scalewright_db.tables import parts, result_features, result_parts


@dataclass(frozen=True)
class Part:
    """What was drawn of the parcels that begin in a range of cells."""

    id: int
    recipe: str
    first_cell: int
    end_cell: int
    layers: dict[str, Contents]
    summary: dict[str, Any]
    ground: shapely.Geometry
    extent: shapely.Geometry


def new_id(connection: sa.Connection) -> int:
    sequence = sa.func.pg_get_serial_sequence(parts.name, "id")
    return connection.execute(sa.select(sa.func.nextval(sequence))).scalar_one()


def create(connection: sa.Connection, job_id: UUID, part: Part, blocks: Indices) -> None:
    stored = {
        "layers": {name: contents.model_dump() for name, contents in part.layers.items()},
        "ground": bulk.as_geometry(part.ground),
        "extent": bulk.as_geometry(part.extent),
        "blocks": bulk.bigints(blocks),
    }
    connection.execute(parts.insert().values(vars(part) | stored))
    share(connection, job_id, [part.id])


def share(connection: sa.Connection, job_id: UUID, part_ids: list[int]) -> None:
    """Make them parts of the job's result."""
    if part_ids:
        rows = [{"job_id": job_id, "part_id": part_id} for part_id in part_ids]
        connection.execute(result_parts.insert(), rows)


def drawn_for(connection: sa.Connection, job_id: UUID) -> list[Part]:
    """A result's parts in the order of their cells, without the one that holds its changes."""
    return _read(connection, parts.c.id.in_(ids_of(job_id)), parts.c.first_cell < parts.c.end_cell)


def get(connection: sa.Connection, part_id: int) -> tuple[Part, Indices]:
    """A part, and the fingerprints of its blocks."""
    [part] = _read(connection, parts.c.id == part_id)
    [[blocks]] = bulk.fetch(connection, sa.select(parts.c.blocks).filter_by(id=part_id))
    return part, np.array(blocks, np.int64)


def ids_of(job_id: UUID) -> sa.Select:
    return sa.select(result_parts.c.part_id).where(result_parts.c.job_id == job_id)


def add_rows(
    connection: sa.Connection,
    part_id: int,
    layer: str,
    rows: Indices,
    blocks: Indices,
    **columns: pa.Array,
) -> None:
    """The columns are `properties` and, where the layer has them, `id` and `geom`."""
    keys = {"part_id": part_id, "layer": layer, "row": rows, "block": blocks}
    bulk.copy_into(connection, result_features, keys | columns)


def copy_rows(
    connection: sa.Connection, source_id: int, target_id: int, layer: str, blocks: Indices
) -> tuple[str, ...]:
    """Carry some blocks' rows over as the first of another part. Return their properties."""
    column = result_features.c
    kept = column["layer", "block", "id", "geom", "properties"]
    numbers = sa.func.row_number().over(order_by=column.row) - 1
    source = sa.select(sa.literal(target_id, sa.BigInteger), numbers, *kept).where(
        column.part_id == source_id, column.layer == layer, bulk.is_among(column.block, blocks)
    )
    copying = result_features.insert().from_select(["part_id", "row", *kept.keys()], source)
    return tuple(connection.scalars(copying.returning(sa.cast(column.properties, sa.Text))))


def _read(connection: sa.Connection, *where: Any) -> list[Part]:
    columns = parts.c["id", "recipe", "first_cell", "end_cell", "layers", "summary"]
    query = sa.select(*columns, bulk.wkb(parts.c.ground), bulk.wkb(parts.c.extent)).where(*where)
    return [
        Part(
            *row[:4],
            {name: Contents(**contents) for name, contents in row.layers.items()},
            row.summary,
            *shapely.from_wkb(row[-2:]),
        )
        for row in connection.execute(query.order_by(parts.c.first_cell))
    ]
