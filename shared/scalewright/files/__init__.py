"""Reading footprints and roads from files, and storing results."""

from scalewright.files.attributes import frame_of, plain
from scalewright.files.destination import check_destination
from scalewright.files.formats import is_osm
from scalewright.files.isolation import seal
from scalewright.files.layer_stream import Batch, LayerStream
from scalewright.files.layers import Role
from scalewright.files.reading import open_layer, read_buildings, read_layer, read_roads
from scalewright.files.results import (
    FORMAT_VERSION,
    is_result,
    read_result,
    result_paths,
    write_result,
    write_result_tables,
)
from scalewright.files.table_stream import GEOMETRY, TableStream, stream_of
from scalewright.files.tables import check_table_fits, check_table_name, write_table
from scalewright.files.writing import check_crs_fits, write_layer, write_stream

__all__ = [
    "FORMAT_VERSION",
    "GEOMETRY",
    "Batch",
    "LayerStream",
    "Role",
    "TableStream",
    "check_crs_fits",
    "check_destination",
    "check_table_fits",
    "check_table_name",
    "frame_of",
    "is_osm",
    "is_result",
    "open_layer",
    "plain",
    "read_buildings",
    "read_layer",
    "read_result",
    "read_roads",
    "result_paths",
    "seal",
    "stream_of",
    "write_layer",
    "write_result",
    "write_result_tables",
    "write_stream",
    "write_table",
]
