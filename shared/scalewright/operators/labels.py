"""Source buildings with the operators that each underwent: what models learn from."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd

from scalewright.barriers import Barrier, drawn_barriers
from scalewright.generalisation.survey import Survey, survey_of
from scalewright.geometry.vectors import Floats
from scalewright.lineage import LABELS
from scalewright.parameters import GeneraliseParameters
from scalewright.result import Result
from scalewright.specification import Specification


@dataclass(frozen=True)
class Labels:
    """All that training needs of one place at one scale.

    Attributes:
        buildings: A row for each source: `source_id`, a boolean for each operator, the `origin`
            of those, and its footprint. An empty label is unknown, and nothing is learnt from it.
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
        lineage = result.lineage
        table = pd.DataFrame({"source_id": ids.array})
        for name in LABELS:
            sources = lineage["source_id"][lineage["operators"].str.contains(name)]
            table[name] = table["source_id"].isin(sources)
        table["elimination"] = ~table["source_id"].isin(lineage["source_id"])
        table["origin"] = "engine"
        return cls(gpd.GeoDataFrame(table, geometry=buildings.geometry.array), roads, result.scale)

    def truth(self) -> Floats:
        """For each building, 1, 0 or NaN for each of `LABELS`."""
        return self.buildings[list(LABELS)].to_numpy(np.float64, na_value=np.nan)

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
    lines = gpd.GeoDataFrame({"width_mm": drawn.widths_mm}, geometry=drawn.lines, crs=crs)
    return lines, drawn.notes
