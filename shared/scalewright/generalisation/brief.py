"""What map is wanted, and of what, in the terms that the engine works in."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import geopandas as gpd
import pandas as pd
from pyproj import CRS

from scalewright.generalisation.attributes import attributes_of, rule_columns
from scalewright.generalisation.traits import Traits, traits_of
from scalewright.generalisation.workspace import Settings
from scalewright.parameters import OPERATORS
from scalewright.rules import Limits, limits_of
from scalewright.specification import MergeRule, Specification


@dataclass(frozen=True)
class Brief:
    crs: CRS
    scale: int
    specification: Specification
    limits: Limits
    settings: Settings

    @classmethod
    def of(
        cls, crs: CRS, scale: int, specification: Specification, operators: Collection[str]
    ) -> Self:
        aggregation, elimination = specification.aggregation, specification.elimination
        settings = Settings(
            **{operator: operator in operators for operator in OPERATORS},
            merge_touching=aggregation.merge_touching,
            merge_distance=aggregation.merge_distance,
            built_up_coverage=aggregation.built_up_coverage,
            outbuilding=elimination.outbuilding_m2 * (1000 / scale) ** 2,
            isolation=elimination.isolation,
            ink=elimination.ink,
        )
        return cls(crs, scale, specification, limits_of(specification.legibility), settings)

    @property
    def square_m2(self) -> float:
        """The ground area of the smallest building."""
        return self.limits.area * (self.scale / 1000) ** 2

    @property
    def reach_m(self) -> float:
        return self.limits.reach * self.scale / 1000

    @property
    def radius_mm(self) -> float:
        """No shape strays further from its sources, and none is isolated within twice as far."""
        limits = self.limits
        return max(
            limits.reach + 2 * limits.area**0.5 + limits.gap / 2, self.settings.isolation / 2
        )


@dataclass(frozen=True)
class Source:
    """The buildings row by row, and what the specification makes of their attributes."""

    geometries: gpd.GeoSeries
    attributes: pd.DataFrame
    merge_rules: dict[str, tuple[MergeRule, pd.Series]]
    traits: Traits

    @classmethod
    def of(cls, buildings: gpd.GeoDataFrame, specification: Specification) -> Self:
        attributes, rules = attributes_of(buildings), specification.buildings
        merge_rules = rule_columns(attributes, rules.attributes)
        return cls(buildings.geometry, attributes, merge_rules, traits_of(attributes, rules))
