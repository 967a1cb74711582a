"""Writing and reading the lines and street blocks of a network."""

from collections.abc import Iterator

import numpy as np
import shapely
import sqlalchemy as sa
from numpy.typing import NDArray
from sqlalchemy.dialects.postgresql import ARRAY

from scalewright.barriers import DrawnBarriers
from scalewright.blocks import OUTSIDE, Blocks
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Floats, Indices
from scalewright_db import bulk
from scalewright_db.networks import blocks_of, lines_of

_BATCH = 20_000


def add_lines(connection: sa.Connection, network_id: int, drawn: DrawnBarriers) -> None:
    wkb = bulk.as_wkb(drawn.lines)
    digests = bulk.digests_of(wkb, drawn.widths_mm)
    columns = {"digest": digests, "width_mm": drawn.widths_mm, "geom": wkb}
    bulk.copy_into(connection, lines_of(network_id), columns)


def lines_near(connection: sa.Connection, network_id: int | None, boxes: Floats) -> DrawnBarriers:
    if network_id is None or not len(boxes):
        return DrawnBarriers(np.empty(0, object), np.empty(0))
    line = lines_of(network_id).c
    query = sa.select(bulk.wkb(line.geom), line.width_mm)
    if np.isfinite(boxes).all():
        query = query.where(bulk.meets_any(line.geom, boxes))
    wkbs, widths = bulk.fetch(connection, query)
    return DrawnBarriers(bulk.geometries_of(wkbs), np.array(widths, float))


def add_pieces(
    connection: sa.Connection, network_id: int, pieces: Geometries, areas: Floats
) -> Indices:
    """Store each as a block of its own. Return their digests, which are those blocks' names."""
    wkb = bulk.as_wkb(shapely.normalize(pieces))
    digests = bulk.digests_of(wkb)
    columns = {"digest": digests, "block": digests, "block_area": areas, "geom": wkb}
    bulk.copy_into(connection, blocks_of(network_id), columns)
    return digests


def join_pieces(
    connection: sa.Connection, network_id: int, digests: Indices, names: Indices, areas: Floats
) -> None:
    """Make those pieces parts of larger blocks, or remove them if they are outside all."""
    table = blocks_of(network_id)
    connection.execute(
        table.delete().where(bulk.is_among(table.c.digest, digests[names == OUTSIDE]))
    )
    arrays = bulk.bigints(digests), bulk.bigints(names), sa.literal(areas.tolist(), ARRAY(sa.Float))
    given = sa.func.unnest(*arrays).table_valued("digest", "block", "area").render_derived()
    joining = table.update().where(table.c.digest == given.c.digest)
    connection.execute(joining.values(block=given.c.block, block_area=given.c.area))


def blocks_near(connection: sa.Connection, network_id: int | None, boxes: Floats) -> Blocks:
    if network_id is None or not len(boxes):
        return Blocks(np.empty(0, object), np.empty(0, np.int64), np.empty(0))
    piece = blocks_of(network_id).c
    query = sa.select(bulk.wkb(piece.geom), piece.block, piece.block_area)
    wkbs, names, areas = bulk.fetch(connection, query.where(bulk.meets_any(piece.geom, boxes)))
    return Blocks(bulk.geometries_of(wkbs), np.array(names, np.int64), np.array(areas, float))


def differences(
    connection: sa.Connection, before: int, after: int
) -> Iterator[NDArray[np.object_]]:
    """In batches, the bounds of the lines and pieces that are in only one of two networks."""
    for table_of in (lines_of, blocks_of):
        for this, that in (map(table_of, it) for it in ((before, after), (after, before))):
            compared = [name for name in this.c.keys() if name != "geom"]  # noqa: SIM118
            is_same = sa.exists().where(*(this.c[name] == that.c[name] for name in compared))
            query = sa.select(bulk.wkb(sa.func.ST_Envelope(this.c.geom))).where(~is_same)
            for [envelopes] in bulk.fetch_in_batches(connection, query, _BATCH):
                yield bulk.geometries_of(envelopes)
