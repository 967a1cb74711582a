"""Storing the rows of a part: those just drawn, after any that are kept from an earlier part."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from pyproj import CRS

from scalewright import grid
from scalewright.api import FEATURE_TABLE, PREDICTION_TABLE, RESULT_TABLES, VILLAGE_TABLE
from scalewright.files import frame_of, stream_of
from scalewright.geometry.vectors import Floats, Indices
from scalewright.ground import nominal_metres
from scalewright.result import Result, added_summaries
from scalewright_db import parts, properties
from scalewright_db.contents import Contents, Field, extent_of
from scalewright_db.parts import Part
from scalewright_workers.stages import Work

_ID_COLUMNS = {
    "buildings": "building_id",
    **dict.fromkeys(("eliminated", PREDICTION_TABLE), "source_id"),
    **dict.fromkeys((FEATURE_TABLE, VILLAGE_TABLE), "village_id"),
}
_OUTLINE_LEVEL = 2


@dataclass(frozen=True)
class Kept:
    part: Part
    blocks: Indices


def store(
    work: Work, part_id: int, result: Result, block_of_source: pd.Series, kept: Kept | None
) -> tuple[dict[str, Contents], dict[str, Any], shapely.Geometry]:
    """Return what the part's layers hold, its summary, and its extent."""
    blocks = _blocks(result, block_of_source)
    layers, old, bounds = {}, {}, []
    for name in RESULT_TABLES:
        table, shares = getattr(result, name), []
        if kept:
            texts = parts.copy_rows(work.connection, kept.part.id, part_id, name, kept.blocks)
            shares = [kept.part.layers[name].model_copy(update={"count": len(texts)})]
            old[name] = frame_of(properties.decoded(texts, shares[0].arrow_schema()))
        bounds.append(np.empty((0, 4)) if name == "lineage" else table.bounds.to_numpy())
        numbers = sum(share.count for share in shares) + np.arange(len(table))
        contents = add_table(work, part_id, name, table, numbers, blocks[name], bounds[-1])
        layers[name] = Contents.total([*shares, contents])
    summary, extent = result.summary(), outline_of(np.concatenate(bounds), result.buildings.crs)
    if kept:
        summary = added_summaries(summary, replace(result, **old).summary())
        extent = extent.union(kept.part.extent)
    return layers, summary, extent


def outline_of(boxes: Floats, crs: CRS) -> shapely.Geometry:
    """Polygons of few corners that cover the boxes."""
    margin = np.array([-1, -1, 1, 1]) / nominal_metres(crs)
    return shapely.union_all(shapely.box(*(grid.covering(boxes, _OUTLINE_LEVEL, crs) + margin).T))


def _blocks(result: Result, of_source: pd.Series) -> dict[str, Indices]:
    """The block of each row of each layer."""
    lineage = of_source.reindex(result.lineage["source_id"]).set_axis(result.lineage["building_id"])
    of_building = lineage[~lineage.index.duplicated()]
    blocks = {
        "buildings": of_building.reindex(result.buildings["building_id"]),
        "lineage": lineage,
        "eliminated": of_source.reindex(result.eliminated["source_id"]),
        "conflicts": of_building.reindex(result.conflicts["building_id"]),
    }
    return {name: found.to_numpy(np.int64) for name, found in blocks.items()}


def add_table(
    work: Work,
    part_id: int,
    name: str,
    table: pd.DataFrame,
    numbers: Indices,
    blocks: Indices,
    bounds: Floats,
    **vectors: pa.Array,
) -> Contents:
    stream = stream_of(table)
    rows, columns = pa.concat_tables([stream.schema.empty_table(), *stream.batches]), {}
    if stream.has_geometry:
        columns["geom"], rows = rows.columns[-1], rows.remove_column(rows.num_columns - 1)
    for column, values in vectors.items():
        rows = rows.append_column(column, values)
    if name in _ID_COLUMNS:
        columns["id"] = rows[_ID_COLUMNS[name]].cast(pa.string())
    if len(rows):
        columns["properties"] = properties.encoded(rows)
        parts.add_rows(work.connection, part_id, name, numbers, blocks, **columns)
    fields = (
        Field.of(field).model_copy(update={"is_empty": column.null_count == len(column)})
        for field, column in zip(rows.schema, rows.columns, strict=True)
    )
    return Contents(
        fields=tuple(fields),
        count=len(rows),
        extent=extent_of(bounds),
        geometry_types=tuple(stream.geometry_types),
        has_unlocated=stream.has_unlocated,
    )
