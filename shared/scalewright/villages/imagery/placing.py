"""Where an image lies: by its header, or by the small files that a GIS saves beside it."""

from functools import lru_cache
from pathlib import Path
from xml.etree import ElementTree

from affine import Affine, loadsw
from pyproj import CRS
from rasterio.io import DatasetReader

from scalewright.errors import InputError
from scalewright.files.crs_text import parse_crs

_MOST_SIDECAR_BYTES = 1_000_000
# For each EXIF orientation, where a step to the right and a step down lead in the upright image.
_TURNS = {
    "2": (-1, 0, 0, 1),
    "3": (-1, 0, 0, -1),
    "4": (1, 0, 0, -1),
    "5": (0, 1, 1, 0),
    "6": (0, -1, 1, 0),
    "7": (0, -1, -1, 0),
    "8": (0, 1, -1, 0),
}


def place_of(file: DatasetReader, path: Path) -> tuple[CRS | None, Affine]:
    """A chip has no CRS, and its transform turns it upright."""
    transform = _transform_beside(path) if file.transform.is_identity else file.transform
    if transform is None and (file.gcps[0] or file.rpcs):
        raise InputError(f"{path} has only control points. Rectify it first, as with gdalwarp.")
    if transform is None:
        return None, _upright(file)
    if transform.is_degenerate:
        raise InputError(f"The pixels of {path} have no size. Georeference it again.")
    text = file.crs.to_wkt() if file.crs else _noted(path, "SRS") or _beside(path, ".prj")
    if not text:
        raise InputError(
            f"{path} has coordinates, but no coordinate reference system. Save it with one, or "
            f"put {path.stem}.prj beside it."
        )
    return _crs_of(text), transform


@lru_cache(maxsize=64)
def _crs_of(text: str) -> CRS:
    return parse_crs(text, "The imagery's CRS").to_2d()


def _transform_beside(path: Path) -> Affine | None:
    suffix = path.suffix.lower()
    if world := _beside(path, f".{suffix[1:2]}{suffix[-1:]}w", f"{suffix}w", ".wld"):
        return loadsw(world)
    if noted := _noted(path, "GeoTransform"):
        x, a, b, y, d, e = map(float, noted.split(","))
        return Affine(a, b, x, d, e, y)
    return None


def _noted(path: Path, tag: str) -> str | None:
    text = _beside(path, f"{path.suffix}.aux.xml")
    try:
        return ElementTree.fromstring(text).findtext(tag) if text else None
    except ElementTree.ParseError as error:
        raise ValueError(f"its .aux.xml file is malformed ({error})") from None


def _beside(path: Path, *suffixes: str) -> str | None:
    for suffix in (*suffixes, *map(str.upper, suffixes)):
        if (sidecar := path.with_name(path.stem + suffix)).is_file():
            with sidecar.open(encoding="utf-8-sig") as file:
                return file.read(_MOST_SIDECAR_BYTES)
    return None


def _upright(file: DatasetReader) -> Affine:
    a, b, d, e = _TURNS.get(file.tags().get("EXIF_Orientation", ""), (1, 0, 0, 1))
    x, y = (max(0, -across * file.width - down * file.height) for across, down in ((a, b), (d, e)))
    return Affine(a, b, x, d, e, y)
