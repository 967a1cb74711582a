"""Two maps laid over each other, and links between them."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import geopandas as gpd
import numpy as np

from scalewright.errors import InputError
from scalewright.footprints import Footprints
from scalewright.geometry.sets import components
from scalewright.geometry.vectors import Floats, Indices
from scalewright.ground import require_crs
from scalewright.matching.pairs import Pairs, pairs_within
from scalewright.matching.shapes import Mask, Shapes, drawn_footprints
from scalewright.network import Network
from scalewright.rules import Limits

# A target that fills this share of its box is a rectangle.
_BOXY = 0.98
# In least areas: no symbol for a house is larger than the first, nor for a group than the second.
_LARGEST_SYMBOL = 3.0
_LARGEST_STAND_IN = 6.0
# A union covers this share of each of several sources, and they fill this share of it.
_COVERED = 0.85
_FILLED = 0.75


class Links(NamedTuple):
    """Pairs of a source and a target."""

    sources: Indices
    targets: Indices

    @classmethod
    def of(cls, pairs: Pairs) -> Self:
        return cls(pairs.firsts, pairs.seconds)


NO_LINKS = Links(np.empty(0, np.int64), np.empty(0, np.int64))


def joined(*parts: Links) -> Links:
    return Links(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Scene:
    sources: Shapes
    targets: Shapes
    pairs: Pairs  # of a source and a target within reach
    neighbours: Pairs  # of two sources too close to be shown apart
    network: Network
    limits: Limits
    scale: int

    @classmethod
    def of(
        cls,
        footprints: Footprints,
        target: gpd.GeoDataFrame,
        network: Network,
        limits: Limits,
        scale: int,
        pool: Executor,
    ) -> Self:
        """All must be in one CRS."""
        crs, symbol_m2 = (
            require_crs(target, "target's buildings"),
            limits.area * (scale / 1000) ** 2,
        )
        drawn = drawn_footprints(target.geometry.to_numpy(), crs, symbol_m2, pool)
        if not len(footprints):
            raise InputError("The source has no polygons. Choose its buildings with --layer.")
        if not len(drawn):
            raise InputError(
                "The target has no usable polygons or points. Check its CRS, and choose its "
                "buildings with --target-layer."
            )
        sources, targets = Shapes.of(footprints, crs, scale), Shapes.of(drawn, crs, scale)
        pairs = pairs_within(sources, targets, limits.reach, network, pool)
        neighbours = pairs_within(sources, sources, limits.gap, network, pool)
        return cls(sources, targets, pairs, neighbours, network, limits, scale)

    @cached_property
    def covers(self) -> Floats:
        """For each pair, the share of the source that the target covers."""
        return self.pairs.overlaps / self.sources.areas[self.pairs.firsts]

    @cached_property
    def is_box(self) -> Mask:
        return self.targets.fullness > _BOXY

    @cached_property
    def may_be_symbol(self) -> Mask:
        """Which targets are small rectangles, whose form says nothing of what they stand for."""
        return self.is_box & (self.targets.areas <= _LARGEST_SYMBOL * self.limits.area)

    @cached_property
    def is_union(self) -> Mask:
        """Which targets plainly are several sources merged, whatever the map does elsewhere."""
        pairs, areas = self.pairs, self.targets.areas
        members = np.bincount(pairs.seconds[self.covers > _COVERED], minlength=len(areas))
        is_filled = np.bincount(pairs.seconds, pairs.overlaps, len(areas)) > _FILLED * areas
        is_mass = areas > _LARGEST_STAND_IN * self.limits.area
        return (members > 1) & (is_mass | is_filled)

    def groups(self, distance: float) -> Indices:
        """For each source, the first that it is joined to by gaps under the distance."""
        near = self.neighbours.select(self.neighbours.gaps < distance)
        return components(len(self.sources), near.firsts, near.seconds)

    def group_areas(self, groups: Indices) -> Floats:
        """For each source, the area of its whole group."""
        return np.bincount(groups, self.sources.areas).astype(np.float64)[groups]
