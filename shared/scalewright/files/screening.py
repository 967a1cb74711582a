"""Refusing, before GDAL opens it, a data set that would lead GDAL elsewhere or never end."""

import sqlite3
from contextlib import closing
from pathlib import Path

from scalewright.errors import InputError
from scalewright.files.formats import GEODATABASE, GEOJSON, GEOPACKAGE, Format, input_format
from scalewright.files.gdal_library import driver_of
from scalewright.files.geojson_text import links_to_its_crs
from scalewright.files.isolation import is_sealed

# Many GeoPackages have these for older software, and GDAL does not query them.
_STANDARD_VIEWS = {
    "spatial_ref_sys",
    "st_spatial_ref_sys",
    "geometry_columns",
    "st_geometry_columns",
}


def screened_format(path: Path) -> Format:
    """The format of a data set that is safe to open."""
    found = input_format(path)
    if found is GEOJSON:
        if links_to_its_crs(path):
            raise InputError(
                f'{path} gives its CRS as a link, which is not followed. Remove its "crs" member, '
                "and name the CRS with --crs."
            )
    elif found.driver:
        _refuse_other_drivers(path, found)
    if found is GEOPACKAGE and is_sealed():
        _refuse_views(path)
    return found


def _refuse_other_drivers(path: Path, expected: Format) -> None:
    """GDAL picks a driver by content, and a file can have our signature and yet be a VRT."""
    for part in filter(Path.is_file, path.iterdir()) if expected is GEODATABASE else [path]:
        if driver_of(part) not in (None, expected.driver):
            raise InputError(
                f"{path} is not a valid {expected.name} file, as it holds data of another format. "
                "Export it again."
            )


def _refuse_views(path: Path) -> None:
    """A view is a program, and a few words of it can run for ever."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
        listing = "SELECT lower(name) FROM sqlite_master WHERE type LIKE 'view'"
        views = {name for (name,) in database.execute(listing)}
        if views and views <= _STANDARD_VIEWS:
            layers = database.execute("SELECT lower(table_name) FROM gpkg_contents")
            views &= {name for (name,) in layers}
    if views:
        raise InputError(
            f"{path} holds the SQL view {min(views - _STANDARD_VIEWS or views)!r}, and a server "
            "runs no views. Export the layer to a GeoPackage of its own."
        )
