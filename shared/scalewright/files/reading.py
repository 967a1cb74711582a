"""Reading buildings, roads and barriers as they are. Repairs are the engine's to report."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path

import geopandas as gpd
from pyproj import CRS
from pyproj.exceptions import CRSError

from scalewright.errors import InputError
from scalewright.files.archives import unpacked
from scalewright.files.formats import GEOJSON, GEOPARQUET, OSM, ZIP, format_by_name, input_format
from scalewright.files.layers import Layer, Role, choose_layer, list_layers
from scalewright.files.osm import read_osm
from scalewright.files.tables import explaining_damage, read_geoparquet, read_with_gdal
from scalewright.specification import Specification


def read_layer(
    path: str | Path,
    role: Role,
    *,
    layer: str | None = None,
    crs: str | CRS | None = None,
    specification: Specification | None = None,
) -> gpd.GeoDataFrame:
    """Read one layer of a local file.

    `role` picks the layer where none is named. `crs` is for a file that declares none. From
    OpenStreetMap, the tags that the `specification` names are read besides the usual ones.
    """
    path = Path(path)
    assumed_crs = None if crs is None else _parse_crs(crs)
    with (
        explaining_damage(path),
        unpacked(path) if input_format(path) is ZIP else nullcontext([path]) as data_sets,
    ):
        layers = [found for data_set in data_sets for found in list_layers(data_set)]
        chosen = choose_layer(layers, layer, role, path)
        features = _read(chosen, specification or Specification.default())
    if not _has_real_crs(features, chosen):
        features = features.set_crs(assumed_crs, allow_override=True)
    return features


read_buildings = partial(read_layer, role="buildings")
read_roads = partial(read_layer, role="roads")


def _read(layer: Layer, specification: Specification) -> gpd.GeoDataFrame:
    file_format = format_by_name(layer.path)
    if file_format is GEOPARQUET:
        return read_geoparquet(layer.path)
    if file_format is OSM:
        return read_osm(layer.path, layer.name, specification)
    return read_with_gdal(layer.path, layer.name, keep_fid=True)


def _parse_crs(crs: str | CRS) -> CRS:
    try:
        return CRS.from_user_input(crs)
    except CRSError:
        raise InputError(f"{crs!r} is not a known CRS. Give --crs like EPSG:25832.") from None


def _has_real_crs(features: gpd.GeoDataFrame, layer: Layer) -> bool:
    """Two formats cannot say that the CRS is unknown, and report a stand-in."""
    if features.crs is None or features.crs.name.lower().startswith("undefined"):
        return False
    if format_by_name(layer.path) is GEOJSON and features.crs.is_geographic:
        return not features.bounds["miny"].abs().median() > 90
    return True
