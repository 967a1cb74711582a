"""The lines that buildings must keep clear of: roads drawn at the scale, rail and water."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pydantic import BaseModel
from pyproj import CRS

from scalewright.columns import find_column, is_among, look_up
from scalewright.errors import InputError
from scalewright.geometry.parts import Geometries, single_parts
from scalewright.geometry.vectors import Floats
from scalewright.ground import require_crs
from scalewright.specification import Roads, Specification

WIDEST_MM = 5.0
_NOT_DRAWN = -1.0
_MOST_NAMED = 12


@dataclass(frozen=True)
class Barrier:
    """Lines drawn at a width in map millimetres. Of polygons, such as lakes, the outline counts."""

    features: gpd.GeoDataFrame
    width_mm: float

    def __post_init__(self) -> None:
        if not 0 <= self.width_mm <= WIDEST_MM:
            raise InputError(
                f"A barrier's width is in map millimetres, from 0 to {WIDEST_MM:g}; "
                f"got {self.width_mm:g}."
            )


class Remarks(BaseModel, frozen=True):
    """What a user should hear about a layer. Those of its batches add up."""

    name: str
    unusable: int = 0
    unknown: int = 0  # roads of a class that the specification does not know
    classes: tuple[str, ...] = ()  # the first few of those
    columns: tuple[str, ...] | None = None  # where none of them holds the class

    def __add__(self, other: Self) -> Self:
        classes = tuple(sorted({*self.classes, *other.classes})[: _MOST_NAMED + 1])
        counts = {
            name: getattr(self, name) + getattr(other, name) for name in ("unusable", "unknown")
        }
        return self.model_copy(update={"classes": classes, **counts})

    def notes(self, rules: Roads) -> Iterator[str]:
        if self.unknown:
            listed = ", ".join(self.classes[:_MOST_NAMED]) + ", ..." * (
                len(self.classes) > _MOST_NAMED
            )
            cause = f"The specification does not know the road classes {listed}"
            if self.columns is not None:
                others = ", ".join(self.columns)
                cause = f"The roads have no column {rules.class_column!r} (they have: {others})"
            yield (
                f"{cause}, so {self.unknown:,} roads were drawn {rules.unknown_width:g} mm wide. "
                "Set class_column and the classes under [roads] in a specification (--spec)."
            )
        if self.unusable:
            yield f"{self.unusable:,} of the {self.name} have no usable line, and were left out."


@dataclass(frozen=True)
class DrawnBarriers:
    lines: Geometries
    widths_mm: Floats
    remarks: tuple[Remarks, ...] = ()  # of each layer that has any rows
    notes: tuple[str, ...] = ()


def drawn_barriers(
    roads: gpd.GeoDataFrame | None,
    barriers: Iterable[Barrier],
    *,
    crs: CRS,
    scale: int,
    specification: Specification,
) -> DrawnBarriers:
    """Every line that the map shows, in the CRS, with its symbol's full width."""
    layers = []
    if roads is not None and len(roads):
        require_crs(roads, "roads")
        widths, remarks = _road_widths(roads, specification.roads, scale)
        layers.append((remarks, roads.geometry[widths != _NOT_DRAWN], widths[widths != _NOT_DRAWN]))
    for barrier in barriers:
        if count := len(barrier.features):
            require_crs(barrier.features, "barriers")
            widths = np.full(count, barrier.width_mm)
            layers.append((Remarks(name="barriers"), barrier.features.geometry, widths))
    all_lines, all_widths, all_remarks = [np.empty(0, object)], [np.empty(0)], []
    for remarks, geometries, widths in layers:
        lines, rows = _lines_of(geometries.to_crs(crs).to_numpy())
        all_lines.append(lines)
        all_widths.append(widths[rows])
        all_remarks.append(remarks + Remarks(name="", unusable=len(widths) - len(np.unique(rows))))
    notes = (note for remarks in all_remarks for note in remarks.notes(specification.roads))
    return DrawnBarriers(
        np.concatenate(all_lines), np.concatenate(all_widths), tuple(all_remarks), tuple(notes)
    )


def _road_widths(roads: gpd.GeoDataFrame, rules: Roads, scale: int) -> tuple[Floats, Remarks]:
    column = find_column(roads, rules.class_column)
    classes = pd.Series([None] * len(roads)) if column is None else roads[column]
    known = {str(name): _NOT_DRAWN for name in rules.not_drawn} | {
        name: symbol.width if scale <= (symbol.down_to or scale) else _NOT_DRAWN
        for name, symbol in rules.classes.items()
    }
    widths = look_up(classes, known, np.nan)
    for name, values in rules.tunnels.items():
        if (tunnel_column := find_column(roads, name)) is not None:
            widths[is_among(roads[tunnel_column], values)] = _NOT_DRAWN
    is_unknown = np.isnan(widths)
    widths[is_unknown] = rules.unknown_width
    unknown = classes[is_unknown].astype("str").fillna("(empty)") if is_unknown.any() else ()
    return widths, Remarks(
        name="roads",
        unknown=len(unknown),
        classes=tuple(sorted(set(unknown))[: _MOST_NAMED + 1]),
        columns=tuple(map(str, roads.columns)) if column is None else None,
    )


def _lines_of(geometries: Geometries) -> tuple[Geometries, np.ndarray]:
    """The lines and polygon outlines among the geometries, and the row of each."""
    parts, rows = single_parts(geometries)
    rings, owners = shapely.get_rings(parts, return_index=True)
    is_line = shapely.get_dimensions(parts) == 1
    lines, rows = (
        np.concatenate([parts[is_line], rings]),
        np.concatenate([rows[is_line], rows[owners]]),
    )
    lengths = shapely.length(lines)
    is_usable = np.isfinite(lengths) & (lengths > 0)
    return lines[is_usable], rows[is_usable]
