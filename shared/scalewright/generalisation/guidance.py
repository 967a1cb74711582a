"""What a model or a reviewer tells the engine, as plain data keyed by source id."""

from dataclasses import dataclass
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from scalewright.errors import InputError
from scalewright.footprints import Footprints, footprints_of
from scalewright.generalisation.scheduling import Drawing
from scalewright.geometry.flat import points_of
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Floats, Indices
from scalewright.ground import stretch_at
from scalewright.lineage import (
    DISPLACED_BY_MM,
    DISPLACEMENT,
    ENLARGED_BY,
    ENLARGEMENT,
    SIMPLIFICATION,
)
from scalewright.parameters import OPERATORS
from scalewright.threads import gathered


@dataclass(frozen=True)
class Guidance:
    """Each part is indexed by source id, and need not mention every building.

    Attributes:
        preferences: A column for any operator, from 0 (avoid it) to 1 (use it). They are followed
            wherever the specification leaves a choice; 0.5 or a missing value is no preference.
        shapes: Outlines to start from in place of the footprints. They are made legible like any
            other, and ignored if they stray beyond the specification's reach.
        pins: Outlines to draw exactly as they are, even in conflict. None drops the building.
    """

    preferences: pd.DataFrame | None = None
    shapes: gpd.GeoSeries | None = None
    pins: gpd.GeoSeries | None = None


@dataclass(frozen=True)
class Guided:
    """The guidance, row by row of the buildings."""

    leanings: dict[str, Floats]
    outlines: dict[int, shapely.Geometry | None]
    is_pinned: NDArray[np.bool_]
    notes: list[str]

    @classmethod
    def none(cls, rows: int) -> Self:
        return cls({}, {}, np.zeros(rows, bool), [])


def resolve(
    guidance: Guidance, ids: pd.Series, geometries: Geometries, crs: CRS, reach_m: float
) -> Guided:
    outlines: dict[int, shapely.Geometry | None] = {}
    leanings, notes = {}, []
    is_pinned = np.zeros(len(ids), bool)
    if guidance.preferences is not None:
        leanings = _leanings(guidance.preferences, ids)
    if guidance.shapes is not None:
        rows, shapes = _rows(guidance.shapes.index, ids, "shapes"), _in_crs(guidance.shapes, crs)
        is_usable = _is_polygonal(shapes) & (shapely.area(geometries[rows]) > 0)
        a, b = stretch_at(crs, points_of(shapely.centroid(shapes[is_usable])))
        reaches = reach_m / (a + abs(b))
        is_usable[is_usable] = is_within(geometries[rows[is_usable]], shapes[is_usable], reaches)
        outlines |= dict(zip(rows[is_usable].tolist(), shapes[is_usable], strict=True))
        if not is_usable.all():
            notes.append(
                f"{(~is_usable).sum():,} proposed shapes were ignored: they are not valid "
                "polygons, or stray too far from their buildings."
            )
    if guidance.pins is not None:
        rows, pins = _rows(guidance.pins.index, ids, "pins"), _in_crs(guidance.pins, crs)
        if len(bad := guidance.pins.index[~_is_polygonal(pins) & ~shapely.is_missing(pins)]):
            raise InputError(f"The pin for {bad[0]!r} is neither a valid polygon nor None.")
        outlines |= dict(zip(rows.tolist(), pins, strict=True))
        is_pinned[rows] = True
    return Guided(leanings, outlines, is_pinned, notes)


def with_outlines(
    footprints: Footprints, guided: Guided, crs: CRS
) -> tuple[Footprints, dict[int, str]]:
    """The footprints with the guided rows' own outlines, and the rows that are left with none."""
    if not guided.outlines:
        return footprints, {}
    rows = np.array(list(guided.outlines))
    given, reasons = footprints_of(np.array(list(guided.outlines.values()), object), rows, crs)
    others = footprints.select(~np.isin(footprints.rows, rows))
    dropped = {row: "pinned" for row, outline in guided.outlines.items() if outline is None}
    return gathered([others, given]), reasons | dropped


def credit_outlines(
    drawing: Drawing, footprints: Footprints, guided: Guided, geometries: Geometries, scale: int
) -> None:
    """Add to the operators of guided shapes what the guidance itself did to their buildings."""
    shapes = np.flatnonzero(np.isin(footprints.rows[drawing.mains], list(guided.outlines)))
    mains = drawing.mains[shapes]
    before, after = geometries[footprints.rows[mains]], footprints.polygons[mains]
    drawing.operators[shapes] |= changes(before, after, footprints.metres[mains], scale)


def changes(before: Geometries, after: Geometries, metres: Floats, scale: int) -> Indices:
    """The bits of the operators that would turn each outline into the other."""
    moved_m = shapely.distance(shapely.centroid(before), shapely.centroid(after)) * metres
    return (
        SIMPLIFICATION * (shapely.get_num_coordinates(after) < shapely.get_num_coordinates(before))
        + ENLARGEMENT * (shapely.area(after) > ENLARGED_BY * shapely.area(before))
        + DISPLACEMENT * (moved_m > DISPLACED_BY_MM * scale / 1000)
    )


def is_within(these: Geometries, those: Geometries, reaches: Floats) -> NDArray[np.bool_]:
    """Whether every corner of each is within reach of the other. A filled courtyard's are."""
    is_near = np.ones(len(these), bool)
    for first, second in ((these, those), (those, these)):
        corners, owners = shapely.get_coordinates(first, return_index=True)
        is_far = ~shapely.dwithin(second[owners], shapely.points(corners), reaches[owners])
        is_near[owners[is_far]] = False
    return is_near


def _leanings(preferences: pd.DataFrame, ids: pd.Series) -> dict[str, Floats]:
    rows, leanings = _rows(preferences.index, ids, "preferences"), {}
    for operator in preferences.columns:
        if operator not in OPERATORS:
            raise InputError(
                f"The preferences have a column {operator!r}; "
                f"the operators are {', '.join(OPERATORS)}."
            )
        given = preferences[operator]
        values = pd.to_numeric(given, errors="coerce").astype(float)
        if not values[given.notna()].between(0, 1).all():
            raise InputError(f"The preferences for {operator} must be numbers from 0 to 1.")
        leanings[operator] = np.zeros(len(ids))
        leanings[operator][rows] = 2 * values.fillna(0.5).to_numpy() - 1
    return leanings


def _rows(keys: pd.Index, ids: pd.Series, name: str) -> Indices:
    rows = pd.Index(ids).get_indexer(keys)
    if (rows < 0).any():
        raise InputError(
            f"The {name} name the source id {keys[rows < 0][0]!r}, which no building has."
        )
    if keys.has_duplicates:
        raise InputError(f"The {name} name the source id {keys[keys.duplicated()][0]!r} twice.")
    return rows


def _in_crs(outlines: gpd.GeoSeries, crs: CRS) -> Geometries:
    """Outlines with no CRS of their own are in that of the buildings."""
    return (outlines.to_crs(crs) if outlines.crs else outlines).to_numpy()


def _is_polygonal(geometries: Geometries) -> NDArray[np.bool_]:
    return shapely.is_valid(geometries) & (shapely.area(geometries) > 0)
