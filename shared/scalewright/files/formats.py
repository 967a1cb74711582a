"""The file formats, and how a path is recognised as one of them."""

from dataclasses import dataclass
from pathlib import Path

from pyogrio.util import vsi_path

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
SHAPEFILE = Format("Shapefile", (".shp",), "ESRI Shapefile", b"\0\0\x27\x0a")
GEODATABASE = Format("File Geodatabase", (".gdb",), "OpenFileGDB")
OSM = Format("OpenStreetMap", (".osm.pbf", ".pbf"), "OSM", b"\0\0\0")
ZIP = Format("zip archive", (".zip",), signature=b"PK")

WRITABLE = (GEOPACKAGE, GEOPARQUET, FLATGEOBUF, GEOJSON)
READABLE = (*WRITABLE, SHAPEFILE, GEODATABASE, OSM, ZIP)


def format_by_name(path: Path) -> Format | None:
    name = path.name.lower()
    return next((known for known in READABLE if name.endswith(known.suffixes)), None)


def is_osm(path: Path) -> bool:
    """Whether the file is an OpenStreetMap extract, which holds both buildings and roads."""
    return format_by_name(path) is OSM


def input_format(path: Path) -> Format:
    """The format of a local data set, whose content must be what its name says."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give the path of a file on this computer.")
    found = format_by_name(path)
    if found is None:
        raise InputError(f"Cannot read {path}. The formats are {', '.join(map(str, READABLE))}.")
    if path.is_dir() != (found is GEODATABASE) or not _begins_with(path, found.signature):
        raise InputError(
            f"{path} is not a valid {found.name} file. Correct its extension, or export it again."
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


def _refuse_separators(path: Path, error: type[ScalewrightError]) -> None:
    # pyogrio parses a path as a URI, and GDAL splits it at \: they would open a different file.
    name = str(path.absolute())
    if "!" in name or {";", "\\"} & set(path.name) or vsi_path(name) != name:
        raise error(
            f"Cannot use {name}: rename it so that its path has no !, ;, backslash or line break."
        )
