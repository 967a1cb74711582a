"""Parquet in batches of bounded size, however far its few bytes unpack."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from scalewright.errors import InputError

_BATCH_BYTES = 256_000_000
_BYTES_PER_VALUE = 8


def open_parquet(path: Path, **options: object) -> pq.ParquetFile:
    # Unbuffered, Arrow would hold a whole row group, and that may be the whole file.
    return pq.ParquetFile(path.absolute(), buffer_size=1 << 20, pre_buffer=False, **options)


def check_unpacked_size(file: pq.ParquetFile, path: Path, max_gb: float) -> None:
    """Go by what the file declares, which is the least that it can come to."""
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = (group.column(at) for group in groups for at in range(group.num_columns))
    _check(sum(max(part.total_uncompressed_size, part.num_values) for part in chunks), path, max_gb)


def bounded_batches(
    file: pq.ParquetFile, path: Path, batch_size: int, max_gb: float
) -> Iterator[pa.RecordBatch]:
    """Batches of up to `batch_size` rows, and of fewer where the rows may be large."""
    unpacked = 0
    columns = range(file.metadata.num_columns)
    with open_parquet(path, metadata=file.metadata, read_dictionary=columns) as packed:

        def rows_at_once(group: int) -> int:
            return min(batch_size, int(_BATCH_BYTES / _row_bytes(packed, group, batch_size)))

        for rows, groups in groupby(range(file.num_row_groups), rows_at_once):
            if not rows:
                raise InputError(
                    f"{path} has rows of over {_BATCH_BYTES // 10**6} MB. Export it without them."
                )
            for batch in file.iter_batches(rows, list(groups), use_threads=False):
                unpacked += batch.nbytes
                _check(unpacked, path, max_gb)
                yield batch


def _check(size: int, path: Path, max_gb: float) -> None:
    if size > max_gb * 1e9:
        raise InputError(f"{path} unpacks to more than the limit of {max_gb:g} GB. Split it.")


def _row_bytes(packed: pq.ParquetFile, number: int, batch_size: int) -> float:
    """A dictionary holds a value once, but every row that has it gets a copy."""
    group = packed.metadata.row_group(number)
    total = 0
    for column in range(group.num_columns):
        chunk = group.column(column)
        longest = max(_BYTES_PER_VALUE, packed.schema.column(column).length)
        if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page:
            longest = chunk.total_uncompressed_size
            if longest * batch_size * group.num_columns > _BATCH_BYTES:
                longest = _longest_entry(packed, number, column)
        total += chunk.total_uncompressed_size + chunk.num_values * longest
    return max(total / max(group.num_rows, 1), 1)


def _longest_entry(packed: pq.ParquetFile, group: int, column: int) -> int:
    """The first row comes with the whole dictionary."""
    batch = next(packed.reader.iter_batches(1, [group], [column], use_threads=False), None)
    if batch is None:
        return 0
    values = batch.column(0)
    while pa.types.is_nested(values.type):
        values = values.field(0) if pa.types.is_struct(values.type) else values.values
    if not pa.types.is_dictionary(values.type):
        return values.nbytes
    return pc.max(pc.binary_length(values.dictionary)).as_py() or 0
