"""One image file: opening it safely, and what its header says."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine
from pyproj import CRS
from rasterio.enums import ColorInterp
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import DatasetReader

from scalewright.errors import InputError
from scalewright.files.damage import explaining_damage
from scalewright.villages.imagery.placing import place_of

Bands = tuple[int, int, int]

# A JPEG or a PNG has no tiles, so each window of it is decoded from the top.
MOST_UNTILED_PIXELS = 150_000_000
MOST_BLOCK_MB = 512
_DRIVERS = ["GTiff", "JPEG", "PNG"]
# GDAL opens the files beside an image with any driver, and those may lead anywhere.
_ALONE = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "GDAL_PAM_ENABLED": "NO"}
_COLOURS = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)


@dataclass(frozen=True, eq=False, slots=True)
class Raster:
    path: Path
    width: int
    height: int
    dtype: str
    bands: Bands
    crs: CRS | None
    transform: Affine  # from its pixels to the CRS, or without one to its pixels when upright


def raster_at(path: Path, bands: Bands | None) -> Raster:
    with opened(path) as file:
        if file.dtypes[0].startswith("complex"):
            raise InputError(f"{path} holds complex numbers, and is no photograph.")
        _check_size(file, path)
        chosen = _bands_of(file, path, bands)
        return Raster(path, file.width, file.height, file.dtypes[0], chosen, *place_of(file, path))


@contextmanager
def opened(path: Path) -> Iterator[DatasetReader]:
    """Each read opens the file anew, so threads share nothing and GDAL's cache stays empty."""
    # Not catch_warnings, which is unsafe on threads.
    warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)
    with explaining_damage(path), rasterio.Env(**_ALONE):
        try:
            file = DatasetReader(path.absolute(), driver=_DRIVERS)
        except RasterioError:
            raise InputError(
                f"{path} is damaged, or is not a TIFF, a JPEG or a PNG. Export it as a GeoTIFF."
            ) from None
        with file:
            if file.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
                raise InputError(f"{path} links to another file for overviews. Export it again.")
            try:
                yield file
            except RasterioError as error:
                raise OSError(error.__cause__ or error) from error


def _check_size(file: DatasetReader, path: Path) -> None:
    rows, columns = file.block_shapes[0]
    block_mb = rows * columns * file.count * np.dtype(file.dtypes[0]).itemsize / 1e6
    is_untiled = file.driver != "GTiff"
    if block_mb > MOST_BLOCK_MB or (is_untiled and file.width * file.height > MOST_UNTILED_PIXELS):
        raise InputError(
            f"{path} has {file.width:,} × {file.height:,} pixels, and cannot be read in small "
            "parts. Convert it: gdal_translate -of COG"
        )


def _bands_of(file: DatasetReader, path: Path, bands: Bands | None) -> Bands:
    marks = file.colorinterp
    if bands and max(bands) > file.count:
        raise InputError(f"{path} has no band {max(bands)}: it has {file.count}. Check --bands.")
    if bands:
        return bands
    if all(it in marks for it in _COLOURS):
        red, green, blue = (marks.index(it) + 1 for it in _COLOURS)
        return red, green, blue
    return (1, 2, 3) if file.count >= 3 else (1, 1, 1)
