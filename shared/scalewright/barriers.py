"""The lines that buildings must keep clear of: roads drawn at the scale, rail and water."""

from collections.abc import Iterable
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from scalewright.columns import find_column, is_among, look_up
from scalewright.errors import InputError
from scalewright.geometry.flat import Geometries, single_parts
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


@dataclass(frozen=True)
class DrawnBarriers:
    lines: Geometries
    widths_mm: Floats
    notes: tuple[str, ...]


def drawn_barriers(
    roads: gpd.GeoDataFrame | None,
    barriers: Iterable[Barrier],
    *,
    crs: CRS,
    scale: int,
    specification: Specification,
) -> DrawnBarriers:
    """Every line that the map shows, in the CRS, with its symbol's full width."""
    layers = [("barriers", it.features, np.full(len(it.features), it.width_mm)) for it in barriers]
    notes: list[str] = []
    if roads is not None and len(roads):
        require_crs(roads, "roads")
        widths, notes = _road_widths(roads, specification.roads, scale)
        layers.append(("roads", roads[widths != _NOT_DRAWN], widths[widths != _NOT_DRAWN]))
    all_lines, all_widths = [np.empty(0, object)], [np.empty(0)]
    for name, features, widths in layers:
        if len(features):
            require_crs(features, name)
            lines, rows = _lines_of(features.geometry.to_crs(crs).to_numpy())
            all_lines.append(lines)
            all_widths.append(widths[rows])
            if unused := len(features) - len(np.unique(rows)):
                notes.append(f"{unused:,} of the {name} have no usable line, and were left out.")
    return DrawnBarriers(np.concatenate(all_lines), np.concatenate(all_widths), tuple(notes))


def _road_widths(roads: gpd.GeoDataFrame, rules: Roads, scale: int) -> tuple[Floats, list[str]]:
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
    if not is_unknown.any():
        return widths, []
    if column is None:
        others = ", ".join(map(str, roads.columns))
        cause = f"The roads have no column {rules.class_column!r} (they have: {others})"
    else:
        names = sorted(set(classes[is_unknown].astype("str").fillna("(empty)")))
        listed = ", ".join(names[:_MOST_NAMED]) + ", ..." * (len(names) > _MOST_NAMED)
        cause = f"The specification does not know the road classes {listed}"
    note = (
        f"{cause}, so {is_unknown.sum():,} roads were drawn {rules.unknown_width:g} mm wide. "
        "Set class_column and the classes under [roads] in a specification (--spec)."
    )
    return widths, [note]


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
