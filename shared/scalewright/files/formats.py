"""The file formats, and how a path is recognised as one of them."""

import mmap
import re
from dataclasses import dataclass
from pathlib import Path

from scalewright.errors import InputError, OutputError, ScalewrightError


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    driver: str = ""
    signature: bytes = b""

    def __str__(self) -> str:
        return f"{self.name} ({self.suffixes[0]})"


GEOPACKAGE = Format("GeoPackage", (".gpkg",), "GPKG", b"SQLite format 3\0")
GEOPARQUET = Format("GeoParquet", (".parquet", ".geoparquet"), signature=b"PAR1")
FLATGEOBUF = Format("FlatGeobuf", (".fgb",), "FlatGeobuf", b"fgb\x03fgb")
GEOJSON = Format("GeoJSON", (".geojson", ".json"), "GeoJSON")
SHAPEFILE = Format("Shapefile", (".shp",), signature=b"\0\0\x27\x0a")
GEODATABASE = Format("File Geodatabase", (".gdb",))
OSM = Format("OpenStreetMap", (".osm.pbf", ".pbf"), signature=b"\0\0\0")
ZIP = Format("zip archive", (".zip",), signature=b"PK")

_LINKED_CRS = re.compile(rb'"(?i:crs"\s*:\s*\{[^}]*"(?:href|url))"\s*:')

WRITABLE = (GEOPACKAGE, GEOPARQUET, FLATGEOBUF, GEOJSON)
READABLE = (*WRITABLE, SHAPEFILE, GEODATABASE, OSM, ZIP)


def format_by_name(path: Path) -> Format | None:
    name = path.name.lower()
    return next((known for known in READABLE if name.endswith(known.suffixes)), None)


def is_osm(path: Path) -> bool:
    """Whether the file is an OpenStreetMap extract, which holds both buildings and roads."""
    return format_by_name(path) is OSM


def input_format(path: Path) -> Format:
    """The format of a local data set, whose content must be what its name says.

    GDAL picks a driver by content, and has drivers that open other files and addresses.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist. Give the path of a file on this computer.")
    found = format_by_name(path)
    if found is None:
        raise InputError(f"Cannot read {path}. The formats are {', '.join(map(str, READABLE))}.")
    if path.is_dir() != (found is GEODATABASE) or not _begins_with(path, found.signature):
        raise InputError(
            f"{path} is not a valid {found.name} file. Correct its extension, or export it again."
        )
    if found is GEOJSON and _links_to_its_crs(path):
        raise InputError(
            f'{path} gives its CRS as a link, which is not followed. Remove its "crs" member, '
            "and name the CRS with --crs."
        )
    if found not in (GEOPARQUET, GEOJSON, ZIP):
        _refuse_separators(path, InputError)
    return found


def output_format(path: Path) -> Format:
    found = format_by_name(path)
    if found is None or found not in WRITABLE:
        raise OutputError(f"Cannot write {path}. The formats are {', '.join(map(str, WRITABLE))}.")
    if found is not GEOPARQUET:
        _refuse_separators(path, OutputError)
    return found


def gdal_name(path: Path) -> str:
    """What GDAL is to open. GeoJSON has no signature to check, so its driver is named."""
    return f"GeoJSON:{path.absolute()}" if format_by_name(path) is GEOJSON else str(path.absolute())


def _begins_with(path: Path, signature: bytes) -> bool:
    if not signature:
        return True
    with path.open("rb") as file:
        return file.read(len(signature)) == signature


def _links_to_its_crs(path: Path) -> bool:
    # GeoJSON of 2008 allows it, and GDAL would fetch the address.
    if not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        return _LINKED_CRS.search(text) is not None


def _refuse_separators(path: Path, error: type[ScalewrightError]) -> None:
    # pyogrio parses a path as a URI, and would open a different file.
    if "!" in str(path.absolute()) or ";" in path.name:
        raise error(f"Cannot use {path.absolute()}: rename it so that its path has no ! or ;.")
