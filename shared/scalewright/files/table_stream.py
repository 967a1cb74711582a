"""A table on its way to a file, in batches."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from pyproj import CRS

from scalewright.files.attributes import plain

GEOMETRY = "geometry"

_BATCH_ROWS = 131_072
_TYPE_NAMES = (
    *("Point", "LineString", "LineString", "Polygon"),
    *("MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection"),
)


@dataclass(frozen=True)
class TableStream:
    """Plain attributes and then, if the table has geometry, WKB in a column named `GEOMETRY`.

    Formats declare the geometry before the first row, so it is described here: the types that
    occur, such as "Polygon" and "MultiPolygon Z", and whether any row's is null or empty.
    GeoParquet records the `bounds` too, if they are given.
    """

    schema: pa.Schema
    batches: Iterable[pa.Table]
    crs: CRS | None
    geometry_types: Collection[str]
    has_unlocated: bool = False
    bounds: Sequence[float] | None = None

    @property
    def has_geometry(self) -> bool:
        return self.schema.names[-1:] == [GEOMETRY] and self.schema.types[-1] == pa.binary()


def stream_of(table: pd.DataFrame) -> TableStream:
    """A frame, with or without geometry, as the writers take it."""
    if not isinstance(table, gpd.GeoDataFrame):
        attributes = plain(table)
        return TableStream(attributes.schema, [attributes], None, ())
    attributes = plain(pd.DataFrame(table).drop(columns=table.active_geometry_name))
    geometries = table.geometry.to_numpy()
    is_unlocated = shapely.is_missing(geometries) | shapely.is_empty(geometries)
    bounds = [np.nan] if is_unlocated.all() else shapely.total_bounds(geometries).tolist()

    def batches() -> Iterator[pa.Table]:
        for start in range(0, len(geometries), _BATCH_ROWS):
            some = geometries[start : start + _BATCH_ROWS]
            wkb = pa.array(shapely.to_wkb(some, flavor="iso"), pa.binary())
            columns = attributes.slice(start, len(wkb)).columns
            yield pa.table([*columns, wkb], [*attributes.column_names, GEOMETRY])

    return TableStream(
        attributes.schema.append(pa.field(GEOMETRY, pa.binary())),
        batches(),
        table.crs,
        geometry_types(geometries),
        bool(is_unlocated.any()),
        bounds if np.isfinite(bounds).all() else None,
    )


def geometry_types(geometries: np.ndarray) -> tuple[str, ...]:
    codes = np.unique(shapely.get_type_id(geometries) * 2 + shapely.has_z(geometries))
    return tuple({_TYPE_NAMES[code // 2] + " Z" * (code % 2): 0 for code in codes[codes >= 0]})
