"""A generalised map, with the account of what became of every source building."""

from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import pandas as pd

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
        applied = self.buildings["operators"].value_counts()
        return {
            "scale": self.scale,
            "sources": int(self.lineage["source_id"].nunique()) + len(self.eliminated),
            "buildings": len(self.buildings),
            "built_up": int((self.buildings["kind"] == "built_up").sum()),
            "operators": {
                operator: sum(int(count) for names, count in applied.items() if operator in names)
                for operator in OPERATORS
                if operator != "elimination"
            },
            "eliminated": _counts(self.eliminated["reason"]),
            "conflicts": _counts(self.conflicts["fault"]),
            "notes": list(self.notes),
        }


def _counts(values: pd.Series) -> dict[str, int]:
    return {str(name): int(count) for name, count in values.value_counts().sort_index().items()}
