"""Whole columns into and out of PostGIS, with no Python for each row."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import psycopg
import pyarrow as pa
import pyarrow.compute as pc
import shapely
import sqlalchemy as sa
from numpy.typing import NDArray
from sqlalchemy.dialects.postgresql import ARRAY

# NumPy's int64 and float64 are bigint and double precision. Arrow's text and bytes are text, json
# and geometry, as WKB. A lone int or str stands for every row.
type Column = np.ndarray | pa.Array | pa.ChunkedArray | int | str

_HEADER, _TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
_BYTES = pa.large_binary()
_NOTHING = pa.scalar(b"", _BYTES)


class _Untyped(sa.types.UserDefinedType[str]):
    """Text that PostgreSQL parses once, as a constant. Cast from `text`, it would for each row."""

    cache_ok = True


def copy_into(
    connection: sa.Connection,
    table: sa.TableClause,
    columns: Mapping[str, Column],
    *,
    freeze: bool = False,
) -> None:
    """Append rows by binary COPY. `freeze` spares readers work, in a table that is still new."""
    fields = [pa.scalar(len(columns).to_bytes(2), _BYTES)]
    for values in map(_as_bytes, columns.values()):
        lengths = pc.fill_null(pc.binary_length(values), -1)
        fields += [_big_endian(lengths, ">i4"), pc.fill_null(values, _NOTHING)]
    rows = pc.binary_join_element_wise(*fields, _NOTHING)
    names = ", ".join(f'"{name}"' for name in columns)
    statement = f"COPY {table.name} ({names}) FROM STDIN (FORMAT binary, FREEZE {freeze})"
    with _driver(connection).cursor() as cursor, cursor.copy(statement) as copy:
        for data in (_HEADER, memoryview(_end_to_end(rows)), _TRAILER):
            copy.write(data)


def fetch(connection: sa.Connection, query: sa.Select) -> list[tuple[Any, ...]]:
    """The query's columns. Select `wkb(geometry)`, and JSON as text."""
    with _driver(connection).cursor(binary=True) as cursor:
        rows = cursor.execute(*_compiled(connection, query)).fetchall()
    return list(zip(*rows, strict=True)) or [()] * len(query.selected_columns)


def fetch_in_batches(
    connection: sa.Connection, query: sa.Select, size: int
) -> Iterator[list[tuple[Any, ...]]]:
    with _driver(connection).cursor(f"batches_{id(query)}", binary=True) as cursor:
        cursor.execute(*_compiled(connection, query))
        while rows := cursor.fetchmany(size):
            yield list(zip(*rows, strict=True))


def wkb(geometry: sa.ColumnElement[Any]) -> sa.ColumnElement[bytes]:
    return sa.func.ST_AsBinary(geometry, type_=sa.LargeBinary)


def geometries_of(wkbs: tuple[bytes | None, ...]) -> NDArray[np.object_]:
    with np.errstate(invalid="ignore"):
        return shapely.from_wkb(np.fromiter(wkbs, object, len(wkbs)))


def as_wkb(geometries: NDArray[np.object_]) -> pa.Array:
    return pa.array(shapely.to_wkb(geometries, flavor="iso"), pa.binary())


def as_geometry(geometry: shapely.Geometry) -> sa.ColumnElement[Any]:
    return sa.func.ST_GeomFromWKB(sa.literal(geometry.wkb, sa.LargeBinary))


def meets_any(
    geometry: sa.ColumnElement[Any], boxes: NDArray[np.float64]
) -> sa.ColumnElement[bool]:
    """Whether the geometry's bounds meet any of the boxes, in a form that its index can answer."""
    diagonals = shapely.multilinestrings(shapely.linestrings(boxes.reshape(-1, 2, 2)))
    each = sa.select(sa.text("geom")).select_from(sa.func.ST_Dump(as_geometry(diagonals)))
    return geometry.bool_op("&&")(sa.any_(sa.func.array(each.scalar_subquery())))


def is_among(column: sa.ColumnElement[Any], numbers: NDArray[np.int64]) -> sa.ColumnElement[bool]:
    return column == sa.any_(bigints(numbers))


def bigints(numbers: NDArray[np.int64]) -> sa.ColumnElement[Any]:
    """An array, sent as one text, which is many times as fast as a list."""
    text = "{" + ",".join(map(str, numbers.tolist())) + "}"
    return sa.cast(sa.literal(text, _Untyped()), ARRAY(sa.BigInteger))


def digests_of(*columns: Column) -> NDArray[np.int64]:
    """A hash of each row. Stored ones are compared with new ones, so it must not change."""
    values = (_as_bytes(column).fill_null(_NOTHING) for column in columns)
    rows = pc.binary_join_element_wise(*values, pa.scalar(b"\0", _BYTES))
    return pd.util.hash_array(rows.to_numpy(zero_copy_only=False), categorize=False).view(np.int64)


def _end_to_end(values: pa.Array) -> pa.Buffer:
    """All the bytes of a column of large text or binary, without a copy."""
    _, offsets, data = values.buffers()
    start, end = np.frombuffer(offsets, np.int64)[[values.offset, values.offset + len(values)]]
    return data.slice(start, end - start)


def _as_bytes(column: Column) -> pa.Array | pa.Scalar:
    if isinstance(column, str):
        return pa.scalar(column.encode(), _BYTES)
    if isinstance(column, int):
        return pa.scalar(column.to_bytes(8, signed=True), _BYTES)
    if isinstance(column, np.ndarray):
        return _big_endian(column, f">{column.dtype.kind}8")
    column = column.cast(_BYTES)
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _big_endian(numbers: Any, dtype: str) -> pa.Array | pa.Scalar:
    if isinstance(numbers, pa.Scalar):
        return _big_endian([numbers.as_py()], dtype)[0]
    data = np.ascontiguousarray(numbers, dtype)
    offsets = np.arange(len(data) + 1) * data.itemsize
    return pa.Array.from_buffers(_BYTES, len(data), [None, *map(pa.py_buffer, (offsets, data))])


def _driver(connection: sa.Connection) -> psycopg.Connection:
    assert connection.connection.driver_connection is not None
    return connection.connection.driver_connection


def _compiled(connection: sa.Connection, query: sa.Select) -> tuple[Any, Any]:
    compiled = query.compile(connection)
    return str(compiled), compiled.params
