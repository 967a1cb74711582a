"""Buildings and roads from an OpenStreetMap extract, through GDAL's OSM driver."""

import warnings
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import geopandas as gpd
import pyogrio

from scalewright.files.formats import gdal_name
from scalewright.specification import Specification

# A closed highway stays a line, such as a roundabout, unless it is tagged area=yes.
_CONFIGURATION = """\
[general]
closed_ways_are_polygons=building
attribute_name_laundering=no
[{layer}]
osm_id=yes
other_tags=no
attributes={tags}
"""


def read_osm(path: Path, layer: str, specification: Specification) -> gpd.GeoDataFrame:
    """The `buildings` or the `roads`, with ids like w123 for a way and r45 for a relation."""
    if layer == "buildings":
        tags = ["building", "layer", *specification.building_columns()]
        features = _tagged(path, "multipolygons", tags, "building <> 'no'")
        ids = ("w" + features.pop("osm_way_id")).fillna("r" + features.pop("osm_id"))
    else:
        tags = ["highway", "tunnel", "bridge", "layer", *specification.road_columns()]
        features = _tagged(path, "lines", tags, "highway IS NOT NULL")
        ids = "w" + features.pop("osm_id")
    features.insert(0, "id", ids)
    return features


def _tagged(path: Path, layer: str, tags: Iterable[str], where: str) -> gpd.GeoDataFrame:
    distinct = dict.fromkeys(tag.lower() for tag in tags if tag.lower() != "id")
    with TemporaryDirectory(prefix="scalewright-") as scratch, warnings.catch_warnings():
        # Nearly every extract cuts some outlines at its edge.
        warnings.filterwarnings("ignore", "Non closed ring|organizePolygons", RuntimeWarning)
        configuration = Path(scratch, "osmconf.ini")
        text = _CONFIGURATION.format(layer=layer, tags=",".join(distinct))
        configuration.write_text(text, encoding="utf-8")
        return pyogrio.read_dataframe(
            gdal_name(path),
            layer=layer,
            where=where,
            on_invalid="fix",
            CONFIG_FILE=str(configuration),
        )
