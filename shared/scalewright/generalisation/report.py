"""The result's tables, from what was drawn."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from scalewright.faults import FAULTS
from scalewright.footprints import Footprints
from scalewright.generalisation.attributes import merged, under_free_names
from scalewright.generalisation.brief import Source
from scalewright.generalisation.scheduling import Drawing, Plan
from scalewright.geometry.flat import coordinates
from scalewright.geometry.vectors import Indices
from scalewright.identity import distinct, hex_ids, is_repeated
from scalewright.lineage import OPERATOR_LISTS
from scalewright.parameters import OPERATORS


def buildings_and_lineage(
    source: Source, ids: pd.Series, footprints: Footprints, drawing: Drawing
) -> tuple[gpd.GeoDataFrame, pd.DataFrame]:
    rows, shapes = footprints.rows[drawing.link_footprints], drawing.link_shapes
    # Several parts of one source may have gone into one shape.
    is_first = ~pd.Index(shapes * len(ids) + rows).duplicated()
    rows, shapes = rows[is_first], shapes[is_first]
    areas = footprints.areas[drawing.link_footprints[is_first]]

    attributes = source.attributes.take(footprints.rows[drawing.mains]).reset_index(drop=True)
    for column, (rule, values) in source.merge_rules.items():
        attributes[column] = merged(rule, values, rows, shapes, areas)
    names = hex_ids("b", drawing.hashes)
    ours = pd.DataFrame(
        {
            "building_id": distinct(names) if is_repeated(drawing.hashes).any() else names,
            "kind": _texts(("building", "built_up"), drawing.is_built_up.astype(np.int64)),
            "operators": _texts(OPERATOR_LISTS, drawing.operators),
            "source_count": np.bincount(shapes, minlength=len(drawing.polygons)),
        }
    )
    lineage = pd.DataFrame(
        {
            "source_id": ids.array.take(rows),
            "building_id": ours["building_id"].array.take(shapes),
            "operators": ours["operators"].array.take(shapes),
        }
    )
    table = pd.concat([ours, under_free_names(attributes)], axis=1)
    geometry = gpd.array.GeometryArray(drawing.polygons, crs=source.geometries.crs)
    return gpd.GeoDataFrame(table, geometry=geometry), lineage


def eliminated(
    source: Source,
    ids: pd.Series,
    plan: Plan,
    drawing: Drawing,
    reasons: dict[int, str],
    small_m2: float,
) -> gpd.GeoDataFrame:
    """Every row that no shape stands for, with the reason given or else the engine's."""
    footprints = plan.footprints
    is_shown = np.zeros(len(ids), bool)
    is_shown[footprints.rows[drawing.link_footprints]] = True
    rows = np.flatnonzero(~is_shown)
    rows = rows[_sorting_order(ids.take(rows))]
    is_small = np.bincount(footprints.rows, footprints.areas, len(ids))[rows] < small_m2
    is_unwanted = plan.traits.get("elimination", np.zeros(len(ids)))[rows] > 0
    by_engine = pd.Series(
        _texts(("no_room", "too_small", "preference"), np.where(is_unwanted, 2, is_small))
    )
    given = pd.Series(reasons, dtype="str").reindex(rows).reset_index(drop=True)
    ours = pd.DataFrame({"source_id": ids.array.take(rows), "reason": given.fillna(by_engine)})
    table = pd.concat(
        [ours, under_free_names(source.attributes.take(rows).reset_index(drop=True))], axis=1
    )
    return gpd.GeoDataFrame(table, geometry=source.geometries.array.take(rows))


def conflicts(buildings: gpd.GeoDataFrame, drawing: Drawing, plan: Plan) -> gpd.GeoDataFrame:
    """The faults that remain, each with why the engine could not remove it."""
    ids, rows = buildings["building_id"].array, plan.footprints.rows[drawing.mains]
    others = np.where(drawing.other_shapes < 0, drawing.faulty_shapes, drawing.other_shapes)
    pairs = rows[[drawing.faulty_shapes, others],]
    has_all_operators = all(getattr(plan.settings, operator) for operator in OPERATORS)
    causes = np.select(
        [plan.traits[trait][pairs].any(axis=0) for trait in ("is_pinned", "is_protected")],
        ["pinned", "protected"],
        "no_room" if has_all_operators else "operator_off",
    )
    columns = {
        "building_id": ids.take(drawing.faulty_shapes),
        "other_id": ids.take(drawing.other_shapes, allow_fill=True),
        "fault": _texts(FAULTS, drawing.faults),
        "cause": pd.array(causes, "str"),
    }
    return gpd.GeoDataFrame(
        columns, geometry=shapely.points(coordinates(drawing.places)), crs=buildings.crs
    )


def _texts(choices: tuple[str, ...], picks: Indices) -> pd.api.extensions.ExtensionArray:
    return pd.array(choices, "str").take(picks)


def _sorting_order(ids: pd.Series) -> Indices:
    return (ids.astype("str") if ids.dtype == object else ids).array.argsort()
