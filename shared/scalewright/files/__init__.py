"""Reading footprints and roads from files, and storing results."""

from scalewright.files.destination import check_destination
from scalewright.files.formats import is_osm
from scalewright.files.reading import read_buildings, read_layer, read_roads
from scalewright.files.results import FORMAT_VERSION, read_result, result_paths, write_result
from scalewright.files.writing import check_crs_fits, write_layer

__all__ = [
    "FORMAT_VERSION",
    "check_crs_fits",
    "check_destination",
    "is_osm",
    "read_buildings",
    "read_layer",
    "read_result",
    "read_roads",
    "result_paths",
    "write_layer",
    "write_result",
]
