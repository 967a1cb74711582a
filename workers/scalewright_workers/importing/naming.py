"""Giving features the ids that `scalewright.identity.identify` would, without holding them all.

Each batch is named as if it were alone. Ids that clash across batches are then found in PostGIS,
and made again a cell at a time, which keeps twins together.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import sqlalchemy as sa
from numpy.typing import NDArray
from pyproj import CRS

from scalewright.errors import InputError
from scalewright.files import Batch, frame_of, plain
from scalewright.files.geometries import parsed
from scalewright.footprints import footprints_of
from scalewright.identity import (
    as_text,
    given_ids,
    lacks_own,
    made_ids,
    outline_hashes,
    told_apart,
)
from scalewright_db import bulk, properties
from scalewright_db.contents import Field
from scalewright_db.features import Features, Reader

LONGEST_ID = 1_000  # bytes; PostgreSQL cannot index much more
_MADE_ENDING = len("#s") + 16
_BATCH = 50_000


class Namer:
    """Names the batches of one layer."""

    def __init__(self, nothing: gpd.GeoDataFrame, id_column: str | None) -> None:
        """`nothing` has the layer's columns and CRS."""
        self._crs, self.made = nothing.crs, 0
        self._id_column = id_column
        given = given_ids(nothing, id_column)
        self._id_columns = [] if given.name is None else [given.name]
        kind = plain(given.to_frame("id")).schema.types[0]
        is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
        self.given_field = Field.of(pa.field("id", kind if is_number else pa.string()))

    def first_ids(self, batch: Batch) -> pa.Array:
        given = given_ids(frame_of(batch.attributes.select(self._id_columns)), self._id_column)
        needs_one, ids = lacks_own(given), as_text(given)
        if needs_one.any():
            self.made += int(needs_one.sum())
            outlines = gpd.GeoDataFrame(geometry=parsed(batch.wkb.filter(needs_one)), crs=self._crs)
            ids = ids.mask(needs_one, made_ids(given[needs_one], _hashes(outlines)))
        return _checked(ids)


def settle_ids(reader: Reader, crs: CRS, id_column: str | None, *, made: int, rows: int) -> int:
    """Make the table's ids unique. Of its rows so many have made ids; return how many do now."""
    table, other = reader.table, reader.table.alias()
    repeated = sa.select(other.c.id).group_by(other.c.id).having(sa.func.count() > 1)
    shared = sa.select(sa.func.left(other.c.id, -_MADE_ENDING))
    shared = shared.where(other.c.id.like("%#s" + "_" * 16))

    def outlined(clashing: Any) -> Iterator[tuple[Features, gpd.GeoDataFrame, pd.Series]]:
        for found in _by_cells(reader, table.c.id.in_(clashing)):
            frame = found.frame(crs)
            yield found, frame, given_ids(frame, id_column)

    # First those whose given id another has too, and then the twins among all that are made.
    if made < rows:
        for found, frame, given in outlined(sa.union_all(repeated, shared) if made else repeated):
            ids = _checked(made_ids(given, _hashes(frame)))
            made += pc.not_equal(ids, found.ids).true_count
            _rename(reader, found, ids)
    if made:
        for found, frame, given in outlined(repeated):
            _rename(reader, found, _checked(told_apart(frame, given, _hashes(frame))))
    return made


def _by_cells(reader: Reader, condition: Any) -> Iterator[Features]:
    """Those features in batches of whole cells, in the file's order within each."""
    column = reader.table.c
    query = sa.select(sa.func.array_agg(column.row)).where(condition).group_by(column.cell)
    # The cursor sees the table as it was, whatever is changed while it is read.
    for [cells] in bulk.fetch_in_batches(reader.connection, query, 1_000):
        ends = np.cumsum([0, *map(len, cells)])
        cuts = np.unique([*np.searchsorted(ends, range(0, ends[-1], _BATCH)), len(cells)])
        for first, end in pairwise(cuts):
            found = reader.where(bulk.is_among(column.row, np.concatenate(cells[first:end])))
            yield found.take(np.argsort(found.rows))


def _rename(reader: Reader, found: Features, ids: pa.Array) -> None:
    texts, wkb = properties.encoded(found.attributes), bulk.as_wkb(found.geometries)
    arrays = (
        bulk.bigints(found.rows),
        bulk.bigints(bulk.digests_of(ids, texts, wkb)),
        sa.literal(ids.to_pylist(), sa.ARRAY(sa.Text)),
    )
    new = sa.func.unnest(*arrays).table_valued("row", "digest", "id").render_derived()
    renaming = reader.table.update().where(reader.table.c.row == new.c.row)
    reader.connection.execute(renaming.values(id=new.c.id, digest=new.c.digest))


def _hashes(features: gpd.GeoDataFrame) -> NDArray[np.uint64]:
    geometries = features.geometry.to_numpy()
    footprints, _ = footprints_of(geometries, np.arange(len(geometries)), features.crs)
    return outline_hashes(features, footprints)


def _checked(ids: pd.Series) -> pa.Array:
    texts = pa.chunked_array(pa.array(ids, pa.string())).combine_chunks()
    is_unfit = pc.or_(
        pc.greater(pc.binary_length(texts), LONGEST_ID), pc.match_substring(texts, "\0")
    )
    for unfit in texts.filter(is_unfit)[:1].to_pylist():
        raise InputError(
            f"The id {unfit[:40]!r} is longer than {LONGEST_ID:,} bytes, or holds a null "
            "character. Name another column with --id-column."
        )
    return texts
