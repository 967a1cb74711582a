"""Times from GDAL, which gives each value its own zone where a column can have only one."""

from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


@dataclass
class TimeColumn:
    """Sees all of a column's text first, so that every batch is given the same type."""

    offsets: set[str] = field(default_factory=set)
    is_readable: bool = True

    def see(self, texts: pa.ChunkedArray) -> None:
        ends = pc.extract_regex(texts.drop_null(), r"(?P<offset>Z|[+-]\d\d:\d\d|)$")
        self.offsets.update(pc.unique(pc.struct_field(ends, "offset")).to_pylist())
        self.is_readable &= _instants(texts).null_count == texts.null_count

    def parse(self, texts: pa.ChunkedArray) -> pa.ChunkedArray:
        """Timestamps in the column's one zone or lack of one, and otherwise in UTC."""
        if not self.is_readable:
            return texts
        if self.offsets <= {""}:
            zone = None
        elif len(self.offsets) > 1 or self.offsets <= {"Z", "+00:00"}:
            zone = "UTC"
        else:
            (zone,) = self.offsets
        return pa.chunked_array([_instants(texts).cast(pa.timestamp("ms", zone), safe=False)])


def _instants(texts: pa.ChunkedArray) -> pa.Array:
    return pa.array(pd.to_datetime(texts.to_pandas(), format="ISO8601", utc=True, errors="coerce"))
