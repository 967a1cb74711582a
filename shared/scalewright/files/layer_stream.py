"""An open layer, read in batches with the same values whatever its format."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyproj import CRS

from scalewright.columns import spelling
from scalewright.errors import InputError
from scalewright.files.attributes import plain, unused_name
from scalewright.files.damage import explaining_damage
from scalewright.files.geometries import Shapes, decode
from scalewright.files.layers import Role
from scalewright.files.source import Source
from scalewright.identity import USUAL_ID_COLUMNS


@dataclass(frozen=True)
class Batch(Shapes):
    """Some rows. `fids` are their numbers in a GeoPackage, where those are not an attribute."""

    attributes: pa.Table
    fids: NDArray[np.int64] | None = None


@dataclass(frozen=True)
class LayerStream:
    """Iterate once, while the layer is open. No batch is empty, and each has the `schema`."""

    crs: CRS | None
    role: Role
    schema: pa.Schema
    count: int | None
    batches: Iterator[Batch]

    def __iter__(self) -> Iterator[Batch]:
        return self.batches


def batches_of(
    source: Source, path: Path, id_column: str | None, max_vertices: int | None
) -> Generator[Batch]:
    """A batch for each of the source's tables, of which the first is empty."""
    rows_before = 0
    with explaining_damage(path):
        for table in source.tables:
            attributes = _with_distinct_names(plain(table.remove_column(table.num_columns - 1)))
            _check_text(attributes)
            fids = None
            if source.begins_with_fid and _is_spare_fid(attributes.column_names, id_column):
                fids, attributes = attributes.column(0).to_numpy(), attributes.remove_column(0)
            shapes = decode(table.columns[-1].cast(pa.binary()).combine_chunks())
            if max_vertices is not None:
                _check_vertices(shapes.vertices, max_vertices, path, rows_before)
            rows_before += len(table)
            yield Batch(**vars(shapes), attributes=attributes, fids=fids)


def _with_distinct_names(attributes: pa.Table) -> pa.Table:
    """A Shapefile cuts long names short, and may be left with the same one twice."""
    given = attributes.column_names
    if len(set(given)) == len(given):
        return attributes
    names: list[str] = []
    for name in given:
        names.append(unused_name(name, [*names, *given]) if name in names else name)
    return attributes.rename_columns(names)


def _check_text(attributes: pa.Table) -> None:
    # Neither GDAL nor Parquet's reader checks what it calls UTF-8.
    try:
        attributes.validate(full=True)
    except pa.ArrowInvalid as error:
        raise UnicodeError from error


def _is_spare_fid(names: list[str], id_column: str | None) -> bool:
    """Rewriting a file renumbers its `fid`, so as an attribute it would make every row differ."""
    first, *others = map(spelling, names)
    if first != "fid":
        return False
    if id_column:
        return spelling(id_column) != "fid"
    return any(name in USUAL_ID_COLUMNS for name in others)


def _check_vertices(counts: NDArray[np.int64], limit: int, path: Path, rows_before: int) -> None:
    for row in np.flatnonzero(counts > limit)[:1]:
        raise InputError(
            f"Row {rows_before + row + 1:,} of {path} has {counts[row]:,} vertices, and the limit "
            f"is {limit:,}. Simplify or split that feature."
        )
