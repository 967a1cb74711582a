"""From a file's WKB to geometry that GEOS can hold."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyogrio
import shapely
from numpy.typing import NDArray

from scalewright.files.table_stream import geometry_types
from scalewright.geometry.parts import Geometries, single_parts
from scalewright.geometry.vectors import Floats, Indices
from scalewright.geometry.wkb import MULTIPOLYGON, POLYGON, WITH_Z, survey

# GEOS reads parts within parts by recursion, and crashes at a depth that takes far more bytes.
_SHALLOW_BYTES = 16_384
_NONE = np.array(None)


@dataclass(frozen=True)
class Shapes:
    """Geometry as sound WKB, with what is known of it before it is parsed."""

    wkb: pa.Array
    bounds: Floats  # NaN where there is no geometry
    vertices: Indices
    types: tuple[str, ...]  # those that occur
    unusual: Indices  # the rows that held anything but a flawless line or polygon

    def __len__(self) -> int:
        return len(self.wkb)

    @cached_property
    def geometries(self) -> Geometries:
        return parsed(self.wkb)


def decode(wkb: pa.Array) -> Shapes:
    """Curves become segments, measures are dropped, and what cannot be read becomes null.

    Rings are closed, with at least four points.
    """
    _, offsets, data = wkb.buffers()
    starts = np.frombuffer(offsets or bytes(4), np.int32)[wkb.offset : wkb.offset + len(wkb) + 1]
    content = np.frombuffer(memoryview(data or b"").toreadonly(), np.uint8)
    codes, vertices, bounds = survey(content, starts.astype(np.int64))
    is_unusual = (codes == 0) | wkb.is_null().to_numpy(zero_copy_only=False)
    repaired = _repaired(wkb.filter(is_unusual))
    if len(repaired):
        mended = pa.array(shapely.to_wkb(repaired, flavor="iso"), pa.binary())
        wkb = pc.replace_with_mask(wkb, is_unusual, mended)
    bounds[is_unusual] = shapely.bounds(repaired)
    vertices[is_unusual] = shapely.get_num_coordinates(repaired)
    _, examples = np.unique(codes, return_index=True)
    types = geometry_types(np.append(parsed(wkb.take(examples)), repaired))
    return Shapes(wkb, bounds, vertices, types, np.flatnonzero(is_unusual))


def parsed(wkb: pa.Array) -> Geometries:
    with np.errstate(invalid="ignore"):
        return shapely.from_wkb(wkb.to_numpy(zero_copy_only=False))


def _repaired(wkb: pa.Array) -> Geometries:
    if not len(wkb):
        return np.empty(0, object)
    sizes = pc.binary_length(wkb).fill_null(0).to_numpy()
    kinds = (_type_codes(wkb, sizes) & 0x0FFFFFFF) % WITH_Z
    is_simple = (kinds > 0) & (kinds <= np.where(sizes > _SHALLOW_BYTES, POLYGON, MULTIPOLYGON))
    blobs = wkb.to_numpy(zero_copy_only=False)
    if (needs_gdal := ~is_simple & (sizes > 0)).any():
        blobs[needs_gdal] = _linearised(blobs[needs_gdal])
    with np.errstate(invalid="ignore"):
        geometries = shapely.from_wkb(blobs, on_invalid="fix")
    geometries[_hides_a_curve(geometries)] = None
    geometries = _without_measures(geometries)
    for row in np.flatnonzero(_has_short_ring(geometries)):
        # Shapely's own constructors repeat the last point of such a ring.
        geometries[row] = shapely.geometry.shape(geometries[row])
    return geometries


def _type_codes(wkb: pa.Array, sizes: NDArray[np.int32]) -> NDArray[np.uint32]:
    """The number in each header, which gives type and dimensions; 0 where there is none."""
    heads = pc.if_else(sizes < 5, bytes(5), pc.binary_slice(wkb, 0, 5)).cast(pa.binary(5))
    header = np.frombuffer(heads.buffers()[1] or b"", [("order", "u1"), ("code", "<u4")], len(wkb))
    return np.where(header["order"] == 1, header["code"], header["code"].byteswap())


def _linearised(blobs: NDArray[np.object_]) -> list[bytes | None]:
    """pyogrio draws curves only when it reads by feature, so they pass through a file in memory."""
    file = BytesIO()
    with warnings.catch_warnings(action="ignore"):
        pyogrio.write_arrow(
            pa.table({"geom": pa.array(blobs, pa.binary())}),
            file,
            layer="curves",
            driver="GPKG",
            geometry_name="geom",
            geometry_type="Unknown",
            layer_options={"SPATIAL_INDEX": "NO"},
        )
        _, _, drawn, _ = pyogrio.raw.read(file)
    # What GDAL cannot parse may come back as a bare header.
    return [
        None if len(after or b"") <= 9 < len(before) else after
        for before, after in zip(blobs, drawn, strict=True)
    ]


def _has_short_ring(geometries: Geometries) -> NDArray[np.bool_]:
    """GEOS holds a ring of three points, which the standard forbids and PostGIS refuses."""
    rows = np.flatnonzero(shapely.get_dimensions(geometries) == 2)
    parts, owners = single_parts(geometries[rows])
    rings, parents = shapely.get_rings(parts, return_index=True)
    is_short = np.zeros(len(geometries), bool)
    is_short[rows[owners[parents[shapely.get_num_points(rings) == 3]]]] = True
    return is_short


def _hides_a_curve(geometries: Geometries) -> NDArray[np.bool_]:
    """pyogrio leaves the curves within a collection, and shapely fails on meeting them."""
    is_collection = shapely.get_type_id(geometries) == shapely.GeometryType.GEOMETRYCOLLECTION
    texts = pa.array(shapely.to_wkt(np.where(is_collection, geometries, _NONE)), pa.string())
    is_curved = pc.match_substring_regex(texts, "CIRCULAR|CURVE|SURFACE").fill_null(False)
    return is_curved.to_numpy(zero_copy_only=False)


def _without_measures(geometries: Geometries) -> Geometries:
    has_z, has_m = shapely.has_z(geometries), shapely.has_m(geometries)
    xyz = shapely.to_wkb(geometries[has_m & has_z], output_dimension=3)
    geometries[has_m & has_z] = shapely.from_wkb(xyz)
    geometries[has_m & ~has_z] = shapely.force_2d(geometries[has_m & ~has_z])
    return geometries
