"""Buildings and roads from an OpenStreetMap extract, through GDAL's OSM driver."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
from pyproj import CRS

from scalewright.errors import InputError
from scalewright.files.gdal_source import arrow_tables
from scalewright.files.source import Source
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


@contextmanager
def open_osm(
    path: Path, layer: str, specification: Specification, tags: Sequence[str], batch_size: int
) -> Iterator[Source]:
    """The `buildings` or the `roads`, with ids like w123 for a way and r45 for a relation."""
    if layer == "buildings":
        gdal_layer, where = "multipolygons", "building <> 'no'"
        usual = ["building", "layer", *specification.building_columns()]
    else:
        gdal_layer, where = "lines", "highway IS NOT NULL"
        usual = ["highway", "tunnel", "bridge", "layer", *specification.road_columns()]

    with TemporaryDirectory(prefix="scalewright-") as scratch:
        configuration = Path(scratch, "osmconf.ini")
        text = _CONFIGURATION.format(layer=gdal_layer, tags=_listed([*usual, *tags]))
        configuration.write_text(text, encoding="utf-8")
        with arrow_tables(
            path,
            layer=gdal_layer,
            where=where,
            batch_size=batch_size,
            CONFIG_FILE=str(configuration),
        ) as (meta, tables):
            yield Source(map(_with_ids, _quietly(tables)), CRS(meta["crs"]), None)


def _listed(tags: Sequence[str]) -> str:
    for tag in tags:
        # It would add settings of its own to the configuration, and those may hold SQL.
        if not tag.isprintable() or "," in tag:
            raise InputError(f"{tag!r} cannot be an OpenStreetMap tag. Name one tag at a time.")
    distinct = dict.fromkeys(tag.lower() for tag in tags)
    return ",".join(tag for tag in distinct if tag not in ("id", "osm_id", "osm_way_id"))


def _quietly(tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
    while True:
        with warnings.catch_warnings():
            # Nearly every extract cuts some outlines at its edge.
            warnings.filterwarnings("ignore", "Non closed ring|organizePolygons", RuntimeWarning)
            table = next(tables, None)
        if table is None:
            return
        yield table


def _with_ids(table: pa.Table) -> pa.Table:
    is_area = "osm_way_id" in table.column_names
    prefixes = {"osm_way_id": "w", "osm_id": "r"} if is_area else {"osm_id": "w"}
    ids = [
        pc.binary_join_element_wise(prefix, table[name], "") for name, prefix in prefixes.items()
    ]
    return table.drop_columns(list(prefixes)).add_column(0, "id", pc.coalesce(*ids))
