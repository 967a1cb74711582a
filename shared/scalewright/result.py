"""A generalised map, with the account of what became of every source building."""

import operator
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import pandas as pd
import pyarrow as pa

from scalewright.parameters import OPERATORS
from scalewright.specification import Specification


@dataclass(frozen=True)
class Result:
    """Every source is in `lineage` or in `eliminated`, and never in both."""

    buildings: gpd.GeoDataFrame
    lineage: pd.DataFrame
    eliminated: gpd.GeoDataFrame
    conflicts: gpd.GeoDataFrame
    scale: int
    specification: Specification
    notes: tuple[str, ...] = ()

    def summary(self) -> dict[str, Any]:
        """The counts that a person or a script wants first."""
        applied = _counts(self.buildings["operators"])
        return {
            "scale": self.scale,
            "sources": int(self.lineage["source_id"].nunique()) + len(self.eliminated),
            "buildings": len(self.buildings),
            "built_up": int((self.buildings["kind"] == "built_up").sum()),
            "operators": {
                name: sum(int(count) for names, count in applied.items() if name in names)
                for name in OPERATORS
                if name != "elimination"
            },
            "eliminated": _counts(self.eliminated["reason"]),
            "conflicts": _counts(self.conflicts["fault"]),
            "notes": list(self.notes),
        }


def added_summaries(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """The summary of two parts of one map.

    >>> part = {"scale": 9, "conflicts": {"gap": 2}}
    >>> added_summaries(part, part)
    {'scale': 9, 'conflicts': {'gap': 4}}
    """
    total = first | second
    for name in first.keys() & second.keys() - {"scale"}:
        add = added_summaries if isinstance(first[name], dict) else operator.add
        total[name] = add(first[name], second[name])
    return total


def _counts(values: pd.Series) -> dict[str, int]:
    # Several times as fast as pandas on a small map, where this is a share of a request's time.
    counted = pa.array(values.array).drop_null().value_counts().to_pylist()
    return dict(sorted((str(it["values"]), it["counts"]) for it in counted))
