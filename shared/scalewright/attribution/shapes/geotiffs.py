"""A window's rasters on the map. They keep its slant, so that no value is resampled."""

from collections.abc import Mapping

import numpy as np
import rasterio.features
import shapely
from pyproj import CRS
from rasterio import Affine, MemoryFile

from scalewright.resunet.rasters import Raster
from scalewright.resunet.views import Grid


def transform_of(grid: Grid) -> Affine:
    """From (column, row) to the CRS."""
    # Without the origin, whose size would round the steps.
    across, down = grid._replace(origin=0).to_crs(np.array([1, 1j]))
    x, y = grid.origin.real, grid.origin.imag
    return Affine(across.real, down.real, x, across.imag, down.imag, y)


def geotiff(
    bands: Mapping[str, Raster], grid: Grid, crs: CRS, nodata: float | None = None
) -> bytes:
    rows, columns = grid.shape
    # Readers expect a picture's first row at its top, where a window has its last.
    a, b, x, d, e, y = transform_of(grid)[:6]
    transform = Affine(a, -b, x + b * rows, d, -e, y + e * rows)
    size = {"height": rows, "width": columns, "count": len(bands), "dtype": "float32"}
    place = {"crs": crs.to_2d().to_wkt(), "transform": transform}
    with MemoryFile() as memory:
        with memory.open(
            driver="GTiff", compress="deflate", nodata=nodata, **size, **place
        ) as file:
            file.write(np.stack(list(bands.values()))[:, ::-1])
            file.descriptions = tuple(bands)
        return memory.read()


def area_of(mask: Raster, grid: Grid) -> shapely.Geometry:
    """The pixels that are not 0, in the CRS."""
    is_in = mask > 0
    found = rasterio.features.shapes(is_in.view(np.uint8), is_in, transform=transform_of(grid))
    return shapely.union_all([shapely.geometry.shape(it) for it, _ in found])
