"""Reading a data set's features, and the cells that sum them up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import sqlalchemy as sa
from numpy.typing import NDArray
from pyproj import CRS
from sqlalchemy.dialects.postgresql import ARRAY

from scalewright.files.attributes import geo_frame
from scalewright.files.attributes import table_of as arrow_table
from scalewright.geometry.vectors import Indices
from scalewright_db import bulk, properties
from scalewright_db.datasets import table_of
from scalewright_db.tables import cells

NOWHERE = -1  # the cell of a feature that has no place
_BATCH = 50_000


@dataclass(frozen=True)
class Features:
    rows: Indices
    cells: Indices
    digests: Indices
    ids: pa.Array  # as text
    geometries: NDArray[np.object_]
    attributes: pa.Table

    def __len__(self) -> int:
        return len(self.rows)

    def __add__(self, other: Self) -> Self:
        table = pa.concat_tables([self.attributes, other.attributes])
        return type(self)(
            np.append(self.rows, other.rows),
            np.append(self.cells, other.cells),
            np.append(self.digests, other.digests),
            pa.concat_arrays([self.ids, other.ids]),
            np.append(self.geometries, other.geometries),
            arrow_table(table.columns, table.column_names, len(self) + len(other)),
        )

    def take(self, which: Indices) -> Self:
        columns = [column.take(which) for column in self.attributes.columns]
        return type(self)(
            self.rows[which],
            self.cells[which],
            self.digests[which],
            self.ids.take(which),
            self.geometries[which],
            arrow_table(columns, self.attributes.column_names, len(which)),
        )

    def frame(self, crs: CRS) -> gpd.GeoDataFrame:
        return geo_frame(self.attributes, self.geometries, crs)

    def typed_ids(self, kind: pa.DataType) -> pd.Series:
        return self.ids.cast(kind).to_pandas()


@dataclass(frozen=True)
class Reader:
    connection: sa.Connection
    table: sa.TableClause
    schema: pa.Schema

    def where(self, *conditions: Any) -> Features:
        column = self.table.c
        query = sa.select(
            *(column.row, column.cell, column.digest, column.id),
            bulk.wkb(column.geom),
            sa.cast(column.properties, sa.Text),
        )
        *numbers, ids, wkbs, texts = bulk.fetch(self.connection, query.where(*conditions))
        rows, in_cells, digests = np.array(numbers, np.int64)
        return Features(
            rows,
            in_cells,
            digests,
            pa.array(ids, pa.string()),
            bulk.geometries_of(wkbs),
            properties.decoded(texts, self.schema),
        )

    def in_rows(self, first: int, end: int) -> Features:
        return self.where(self.table.c.row >= first, self.table.c.row < end)

    def with_ids(self, ids: Sequence[str]) -> Features:
        return self.where(self.table.c.id == sa.any_(sa.literal(list(ids), ARRAY(sa.Text))))

    def in_cells(self, first: int, end: int) -> Features:
        return self.where(self.table.c.cell >= first, self.table.c.cell < end)

    def beyond_cells(
        self, first: int, end: int, boxes: NDArray[np.float64], but: Indices
    ) -> Features:
        """Those of other cells that meet any of the boxes, but for some rows."""
        column = self.table.c
        # As a sum it cannot tempt the planner away from the spatial index.
        is_beyond = ~(column.cell + 0).between(first, end - 1)
        return self.where(
            bulk.meets_any(column.geom, boxes), is_beyond, ~bulk.is_among(column.row, but)
        )


def sum_up_cells(connection: sa.Connection, dataset_id: UUID) -> int:
    """Record the cells of a loaded data set, and return the digest of it all."""
    column = table_of(dataset_id).c
    sums = sa.select(
        sa.literal(dataset_id),
        column.cell,
        sa.func.count(),
        sa.func.bit_xor(column.digest),
        sa.func.geometry(sa.func.ST_Extent(column.geom)),
    )
    connection.execute(cells.insert().from_select(cells.c.keys(), sums.group_by(column.cell)))
    total = sa.select(sa.func.bit_xor(cells.c.digest)).filter_by(dataset_id=dataset_id)
    return connection.scalar(total) or 0


def cuts(connection: sa.Connection, dataset_id: UUID, first: int, end: int, most: int) -> list[int]:
    """Where to cut a range of cells into runs of about `most` features at most, with its ends."""
    in_range = (cells.c.dataset_id == dataset_id, cells.c.cell >= first, cells.c.cell < end)
    count = cells.c["count"]
    total = int(connection.scalar(sa.select(sa.func.sum(count)).where(*in_range)) or 0)
    if total <= most:
        return [first, end]
    before = sa.func.sum(count).over(order_by=cells.c.cell) - count
    run = sa.func.div(before * -(-total // most), total).label("run")
    runs = sa.select(cells.c.cell, run).where(*in_range).subquery()
    starts = sa.select(sa.func.min(runs.c.cell)).where(runs.c.run > 0).group_by(runs.c.run)
    return [first, *sorted(connection.scalars(starts)), end]


def changed_cells(
    connection: sa.Connection, before: UUID, after: UUID
) -> Iterator[tuple[Indices, NDArray[np.object_]]]:
    """In batches, the cells that differ between two data sets, with their extent in either."""
    for this, that in ((before, after), (after, before)):
        other = cells.alias()
        is_same = sa.exists().where(
            other.c.dataset_id == that,
            other.c.cell == cells.c.cell,
            other.c.digest == cells.c.digest,
        )
        query = sa.select(cells.c.cell, bulk.wkb(cells.c.extent))
        query = query.where(cells.c.dataset_id == this, ~is_same)
        for numbers, extents in bulk.fetch_in_batches(connection, query, _BATCH):
            yield np.array(numbers), bulk.geometries_of(extents)
