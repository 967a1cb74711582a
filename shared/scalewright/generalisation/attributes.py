"""Carrying the sources' attributes over to the result."""

from collections.abc import Iterable, Mapping

import geopandas as gpd
import numpy as np
import pandas as pd

from scalewright.columns import require_column, spelling
from scalewright.errors import SpecificationError
from scalewright.geometry.vectors import Floats, Indices
from scalewright.specification import MergeRule

_OUR_COLUMNS = (
    "building_id",
    "kind",
    "operators",
    "source_count",
    "source_id",
    "reason",
    "geometry",
)


def attributes_of(buildings: gpd.GeoDataFrame) -> pd.DataFrame:
    return pd.DataFrame(buildings.drop(columns=buildings.geometry.name)).reset_index(drop=True)


def under_free_names(attributes: pd.DataFrame) -> pd.DataFrame:
    """The table with `source_` before the name of each column that is named like one of ours."""
    taken = {*_OUR_COLUMNS, *map(spelling, attributes.columns)}
    return attributes.set_axis([_free_name(name, taken) for name in attributes.columns], axis=1)


def _free_name(name: str, taken: set[str]) -> str:
    if spelling(name) in _OUR_COLUMNS:
        while spelling(name) in taken:
            name = f"source_{name}"
        taken.add(spelling(name))
    return name


def rule_columns(
    attributes: pd.DataFrame, rules: Mapping[str, MergeRule]
) -> dict[str, tuple[MergeRule, pd.Series]]:
    """Each ruled column's rule and values. A bad rule fails here, before the long work."""
    columns: dict[str, tuple[MergeRule, pd.Series]] = {}
    for name, rule in rules.items():
        column = require_column(attributes, name, "attributes")
        values = attributes[column]
        if rule in ("sum", "mean", "min", "max") and not pd.api.types.is_datetime64_any_dtype(
            values
        ):
            values = values.mask(values.astype("str").str.strip() == "")
            numbers = pd.to_numeric(values, errors="coerce")
            not_numbers = values[numbers.isna() & values.notna()]
            if len(not_numbers):
                raise SpecificationError(
                    f"The rule {rule!r} for the column {column!r} needs numbers, but it holds "
                    f"{not_numbers.iloc[0]!r}. Correct the values, or use another rule."
                )
            values = numbers
        if rule != "largest":
            columns[column] = (rule, values)
    return columns


def merged(
    rule: MergeRule, values: pd.Series, rows: Indices, shapes: Indices, areas: Floats
) -> pd.Series:
    """A value for each shape, from the values of the source rows linked to it."""
    linked = values.take(rows).reset_index(drop=True)
    if rule == "sum":
        # A source shown by several shapes is shared among them, so that the total stays true.
        return _sums(linked / np.bincount(rows)[rows], shapes)
    if rule == "mean":
        return _sums(linked * areas, shapes) / _sums(linked.notna() * areas, shapes)
    if rule == "common":
        return (
            linked.groupby(shapes).first().where(linked.groupby(shapes).nunique(dropna=False) == 1)
        )
    if rule == "list":
        return linked.astype("str").where(linked.notna()).groupby(shapes).agg(_listed)
    return linked.groupby(shapes).agg(rule)


def _sums(values: pd.Series, shapes: Indices) -> pd.Series:
    """Missing where all are. The last bit of pandas' own sums depends on the other groups."""
    sums = np.bincount(shapes, values.to_numpy(float, na_value=0.0))
    return pd.Series(sums).where(np.bincount(shapes, values.notna()) > 0)


def _listed(values: Iterable[object]) -> str | None:
    return ";".join(sorted({value for value in values if isinstance(value, str)})) or None
