"""Reading buildings, roads and barriers as they are. Repairs are the engine's to report."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from pyproj import CRS
from pyproj.exceptions import CRSError

from scalewright.errors import InputError
from scalewright.files.archives import MAX_UNPACKED_GB, unpacked
from scalewright.files.attributes import geo_frame
from scalewright.files.crs_text import parse_crs
from scalewright.files.damage import explaining_damage
from scalewright.files.formats import GEOJSON, GEOPARQUET, OSM, ZIP, format_by_name, input_format
from scalewright.files.gdal_source import open_with_gdal
from scalewright.files.geoparquet import open_geoparquet
from scalewright.files.isolation import isolated
from scalewright.files.layer_stream import Batch, LayerStream, batches_of
from scalewright.files.layers import Layer, Purpose, Role, choose_layer, list_layers, role_of
from scalewright.files.osm import open_osm
from scalewright.files.source import Source
from scalewright.geometry.parts import Geometries
from scalewright.specification import Specification

_SAMPLE_ROWS = 65_536


@contextmanager
def open_layer(
    path: str | Path,
    role: Purpose | None,
    *,
    layer: str | None = None,
    crs: str | CRS | None = None,
    specification: Specification | None = None,
    tags: Sequence[str] = (),
    id_column: str | None = None,
    batch_size: int = 65_536,
    max_unpacked_gb: float = MAX_UNPACKED_GB,
    max_vertices: int | None = None,
) -> Iterator[LayerStream]:
    """Open one layer of a local file, to read it in batches.

    `role` picks the layer where none is named; if None, it follows from the geometry. `crs` is
    for a file that declares none. From OpenStreetMap, `tags` and those that the `specification`
    names are read besides the usual ones. `id_column` decides whether a GeoPackage's `fid` is kept.
    `max_unpacked_gb` bounds a zip archive or GeoParquet, and `max_vertices` each feature.
    """
    path = Path(path)
    assumed_crs = None if crs is None else _parse_crs(crs)
    with ExitStack() as stack:
        with explaining_damage(path), isolated():
            is_zip = input_format(path) is ZIP
            data_sets = stack.enter_context(unpacked(path, max_unpacked_gb)) if is_zip else [path]
            needs_names = is_zip or bool(layer)
            layers = [
                one for file in data_sets for one in list_layers(file, needs_names=needs_names)
            ]
            chosen = choose_layer(layers, layer, role, path)
            source = stack.enter_context(
                _open(chosen, specification, tags, batch_size, max_unpacked_gb)
            )
        batches = stack.enter_context(closing(batches_of(source, path, id_column, max_vertices)))
        ahead = deque([next(batches)])
        stack.callback(ahead.clear)

        sample = partial(_first_geometries, ahead, batches)
        declared = source.crs
        # Two formats cannot say that the CRS is unknown, and report a stand-in.
        if declared and declared.name.lower().startswith("undefined"):
            declared = None
        elif declared and declared.is_geographic and format_by_name(chosen.path) is GEOJSON:
            declared = declared if _may_be_degrees(sample()) else None
        role = "buildings" if role == "target" else role
        yield LayerStream(
            declared or assumed_crs,
            role or role_of(chosen) or _role_by_majority(sample()),
            ahead[0].attributes.schema,
            source.count,
            _with_rows(ahead, batches),
        )


def read_layer(
    path: str | Path,
    role: Purpose,
    *,
    layer: str | None = None,
    crs: str | CRS | None = None,
    specification: Specification | None = None,
    id_column: str | None = None,
) -> gpd.GeoDataFrame:
    """Read all that `open_layer` would give. A GeoPackage's spare `fid` becomes the index."""
    with open_layer(
        path, role, layer=layer, crs=crs, specification=specification, id_column=id_column
    ) as stream:
        parts = [(batch.attributes, batch.geometries, batch.fids) for batch in stream]
    nothing = (stream.schema.empty_table(), np.empty(0, object), None)
    attributes, geometries, fids = zip(*parts or [nothing], strict=True)
    table = geo_frame(pa.concat_tables(attributes), np.concatenate(geometries), stream.crs)
    return table if fids[0] is None else table.set_axis(pd.Index(np.concatenate(fids), name="fid"))


read_buildings = partial(read_layer, role="buildings")
read_roads = partial(read_layer, role="roads")


def _open(
    layer: Layer,
    specification: Specification | None,
    tags: Sequence[str],
    batch_size: int,
    max_gb: float,
) -> AbstractContextManager[Source]:
    file_format = format_by_name(layer.path)
    if file_format is GEOPARQUET:
        return open_geoparquet(layer.path, batch_size, max_gb)
    if file_format is OSM:
        specification = specification or Specification.default()
        return open_osm(layer.path, layer.name, specification, tags, batch_size)
    return open_with_gdal(layer.path, layer.name, batch_size)


def _parse_crs(crs: str | CRS) -> CRS:
    try:
        return parse_crs(crs, repr(crs)) if isinstance(crs, str) else CRS.from_user_input(crs)
    except CRSError:
        raise InputError(f"{crs!r} is not a known CRS. Give --crs like EPSG:25832.") from None


def _first_geometries(ahead: deque[Batch], batches: Iterator[Batch]) -> Geometries:
    """The same rows whatever the size of a batch. What is read for them is kept `ahead`."""
    rows = sum(len(batch) for batch in ahead)
    while rows < _SAMPLE_ROWS and (batch := next(batches, None)) is not None:
        ahead.append(batch)
        rows += len(batch)
    return np.concatenate([batch.geometries for batch in ahead])[:_SAMPLE_ROWS]


def _with_rows(ahead: deque[Batch], batches: Iterator[Batch]) -> Iterator[Batch]:
    while (batch := ahead.popleft() if ahead else next(batches, None)) is not None:
        if len(batch):
            yield batch


def _may_be_degrees(geometries: Geometries) -> bool:
    return not pd.Series(shapely.bounds(geometries)[:, 1]).abs().median() > 90


def _role_by_majority(geometries: Geometries) -> Role:
    dimensions = shapely.get_dimensions(geometries)
    return "roads" if (dimensions == 1).sum() > (dimensions == 2).sum() else "buildings"
