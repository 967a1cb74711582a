"""What the reader of each format provides."""

from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
from pyproj import CRS


@dataclass(frozen=True)
class Source:
    """An open layer. Its tables, of which there is at least one, end with a column of WKB."""

    tables: Iterator[pa.Table]
    crs: CRS | None
    count: int | None
    begins_with_fid: bool = False
