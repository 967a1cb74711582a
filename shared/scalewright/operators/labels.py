"""Source buildings with the operators that each underwent: what models learn from."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import CRS

from scalewright.barriers import Barrier, DrawnBarriers, drawn_barriers
from scalewright.generalisation.survey import Survey, survey_of
from scalewright.geometry.vectors import Floats
from scalewright.lineage import LABELS
from scalewright.matching.recorded import operators_recorded
from scalewright.parameters import GeneraliseParameters
from scalewright.result import Result
from scalewright.specification import Specification


@dataclass(frozen=True)
class Labels:
    """All that training needs of one place at one scale.

    Attributes:
        buildings: A row for each source: `source_id`, a boolean for each operator, the `origin`
            of those, and its footprint. An empty label is unknown, and nothing is learnt from it.
            `label` adds the `relation`, such as n:1, and the `target_ids`.
        roads: The lines that the smaller map draws, with their symbols' `width_mm`.
        scale: The denominator of the smaller map's scale.
    """

    buildings: gpd.GeoDataFrame
    roads: gpd.GeoDataFrame
    scale: int
    notes: tuple[str, ...] = ()

    @classmethod
    def of_result(
        cls,
        buildings: gpd.GeoDataFrame,
        ids: pd.Series,
        result: Result,
        roads: gpd.GeoDataFrame,
    ) -> Self:
        """Engine-made labels. A source has the operators of every building that stands for it."""
        rows = pd.Index(ids).get_indexer(pd.Index(result.lineage["source_id"]))
        operators = operators_recorded(result.lineage, rows, len(ids))
        table = pd.DataFrame({"source_id": ids.array, **operators, "origin": "engine"})
        return cls(gpd.GeoDataFrame(table, geometry=buildings.geometry.array), roads, result.scale)

    def truth(self) -> Floats:
        """For each building, 1, 0 or NaN for each of `LABELS`."""
        return self.buildings[list(LABELS)].to_numpy(np.float64, na_value=np.nan)

    def summary(self) -> dict[str, Any]:
        """The counts that a person or a script wants first. A source is unknown if all of it is."""
        truth, table = self.truth(), self.buildings
        is_known = ~np.isnan(truth).all(axis=1)
        known = pd.DataFrame(table).reindex(columns=["relation", "origin"])[is_known].astype("str")
        return {
            "scale": self.scale,
            "sources": len(table),
            "unknown": int((~is_known).sum()),
            "roads": len(self.roads),
            "operators": dict(zip(LABELS, (truth == 1).sum(axis=0).tolist(), strict=True)),
            "relations": _counts(known["relation"]),
            "origins": _counts(known["origin"]),
            "notes": list(self.notes),
        }

    def survey(self, pool: Executor) -> Survey:
        barriers = [Barrier(lines, width) for width, lines in self.roads.groupby("width_mm")]
        buildings = self.buildings[["source_id", self.buildings.geometry.name]]
        parameters = GeneraliseParameters.parse(scale=self.scale, id_column="source_id")
        return survey_of(buildings, parameters, pool, barriers=barriers)


def drawn_roads(
    buildings: gpd.GeoDataFrame,
    roads: gpd.GeoDataFrame | None,
    barriers: Iterable[Barrier],
    scale: int,
    specification: Specification,
) -> tuple[gpd.GeoDataFrame, tuple[str, ...]]:
    """The roads and barriers as `Labels` holds them, and what a user should hear about them."""
    crs = buildings.crs
    drawn = drawn_barriers(roads, barriers, crs=crs, scale=scale, specification=specification)
    return roads_table(drawn, crs), drawn.notes


def roads_table(drawn: DrawnBarriers, crs: CRS) -> gpd.GeoDataFrame:
    return gpd.GeoDataFrame({"width_mm": drawn.widths_mm}, geometry=drawn.lines, crs=crs)


def _counts(values: pd.Series) -> dict[str, int]:
    return {str(name): int(count) for name, count in values.value_counts().sort_index().items()}
