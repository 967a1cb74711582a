"""Buildings repaired, named and sited among their roads: where the engine and any model start."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import pandas as pd

from scalewright.barriers import Barrier, drawn_barriers
from scalewright.blocks import street_blocks
from scalewright.footprints import read_footprints
from scalewright.generalisation.brief import Brief, Source
from scalewright.generalisation.duplicates import without_duplicates
from scalewright.generalisation.guidance import Guidance, Guided, resolve, with_outlines
from scalewright.generalisation.scheduling import Plan
from scalewright.generalisation.siting import Sited, site
from scalewright.ground import require_crs
from scalewright.identity import identify
from scalewright.network import Network, far_apart, network_of
from scalewright.parameters import GeneraliseParameters
from scalewright.specification import Specification


@dataclass(frozen=True)
class Survey:
    """Any whole parcels. `reasons` says why the rows without a footprint have none."""

    source: Source
    ids: pd.Series
    sited: Sited
    reasons: dict[int, str]
    guided: Guided
    network: Network
    brief: Brief
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def footprints(self) -> Sited:
        """Without the duplicates."""
        return self._distinct[0]

    @property
    def left_out(self) -> dict[int, str]:
        """The rows that have no footprint of their own, and why."""
        return self.reasons | self._distinct[1]

    @cached_property
    def plan(self) -> Plan:
        guided, brief = self.guided, self.brief
        by_row = vars(self.source.traits) | guided.leanings | {"is_pinned": guided.is_pinned}
        units = self.footprints.units(brief)
        return Plan(self.footprints, by_row, units, self.network, brief.limits, brief.settings)

    @cached_property
    def _distinct(self) -> tuple[Sited, dict[int, str]]:
        traits = self.source.traits
        is_fixed = traits.is_protected | self.guided.is_pinned
        return without_duplicates(self.sited, self.ids, traits.importance, is_fixed)


def survey_of(
    buildings: gpd.GeoDataFrame,
    parameters: GeneraliseParameters,
    pool: Executor,
    *,
    roads: gpd.GeoDataFrame | None = None,
    barriers: Iterable[Barrier] = (),
    specification: Specification | None = None,
    guidance: Guidance | None = None,
) -> Survey:
    specification = specification or Specification.default()
    crs, scale = require_crs(buildings, "buildings"), parameters.scale
    brief = Brief.of(crs, scale, specification, parameters.operators)
    source, geometries = Source.of(buildings, specification), buildings.geometry.to_numpy()
    drawn = drawn_barriers(roads, barriers, crs=crs, scale=scale, specification=specification)

    blocks = pool.submit(street_blocks, drawn.lines, crs, pool)
    network = network_of(drawn, crs, specification.legibility)
    footprints, unusable = read_footprints(geometries, crs, pool)
    ids, id_notes = identify(buildings, footprints, parameters.id_column)
    guided = resolve(guidance or Guidance(), ids, geometries, crs, brief.reach_m)
    footprints, dropped = with_outlines(footprints, guided, crs)
    is_fixed = source.traits.is_protected | guided.is_pinned
    sited = site(footprints, is_fixed, network, blocks.result(), brief, pool)
    apart = far_apart(footprints.anchors, network.segments, crs)
    notes = (*drawn.notes, *apart, *id_notes, *guided.notes)
    return Survey(source, ids, sited, unusable | dropped, guided, network, brief, notes)
