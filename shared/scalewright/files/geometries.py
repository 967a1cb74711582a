"""From a file's WKB to geometry that GEOS can hold."""

import warnings
from io import BytesIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyogrio
import shapely
from numpy.typing import NDArray

from scalewright.geometry.parts import Geometries, single_parts

_POINT, _POLYGON, _MULTIPOLYGON = 1, 3, 6
_EXTENDED_M, _EXTENDED_SRID = 0x40000000, 0x20000000
# GEOS reads parts within parts by recursion, and crashes at a depth that takes far more bytes.
_SHALLOW_BYTES = 16_384
_NONE = np.array(None)


def decode(wkb: pa.Array) -> tuple[Geometries, pa.Array]:
    """The geometries, and WKB that says exactly the same.

    Curves become segments, rings are closed with at least four points, measures are dropped, and
    the unreadable is None.
    """
    sizes = pc.binary_length(wkb).fill_null(0).to_numpy()
    codes = _type_codes(wkb, sizes)
    dimensions, kinds = np.divmod(codes & 0x0FFFFFFF, 1000)
    is_measured = (dimensions > 1) | (codes & _EXTENDED_M > 0)
    is_simple = (kinds >= _POINT) & (
        kinds <= np.where(sizes > _SHALLOW_BYTES, _POLYGON, _MULTIPOLYGON)
    )
    is_usual = is_simple & ~is_measured & (codes & _EXTENDED_SRID == 0)

    blobs = wkb.to_numpy(zero_copy_only=False)
    geometries = shapely.from_wkb(np.where(is_usual, blobs, _NONE), on_invalid="ignore")
    needs_repair = shapely.is_missing(geometries) & wkb.is_valid().to_numpy(zero_copy_only=False)
    # A flat polygon of one ring, as most are, is known by its size.
    points = shapely.get_num_coordinates(geometries)
    is_one_ring = sizes == 13 + 9 * (kinds == _MULTIPOLYGON) + 16 * points
    needs_repair |= _has_short_ring(np.where(is_one_ring & (points > 3), _NONE, geometries))
    if not needs_repair.any():
        return geometries, wkb

    needs_gdal = needs_repair & ~is_simple
    if needs_gdal.any():
        blobs[needs_gdal] = _linearised(blobs[needs_gdal])
    repaired = shapely.from_wkb(blobs[needs_repair], on_invalid="fix")
    repaired[_hides_a_curve(repaired)] = None
    repaired = _without_measures(repaired)
    for row in np.flatnonzero(_has_short_ring(repaired)):
        # Shapely's own constructors repeat the last point of such a ring.
        repaired[row] = shapely.geometry.shape(repaired[row])
    geometries[needs_repair] = shapely.set_srid(repaired, 0)
    blobs[needs_repair] = shapely.to_wkb(repaired, flavor="iso")
    return geometries, pa.array(blobs, pa.binary())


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
