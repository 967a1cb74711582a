"""Where an attribution falls: on the building's boundary or interior, a neighbour, or a gap."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import shapely

from scalewright.resunet.rasters import Raster, distances
from scalewright.resunet.views import View

# In pixels: how far the boundary reaches to either side of a wall.
BOUNDARY = 2
_NAMES = ("boundary", "interior", "gaps", "open_ground")


class Zones:
    """Each pixel of either channel lies in one zone, so their attributions add up to the whole."""

    def __init__(self, view: View, neighbours: Mapping[str, shapely.Geometry]) -> None:
        own, others = view.inputs
        boundary, interior, gaps, open_ground = range(len(_NAMES))
        away = view.own_distances
        across = away + distances(view.others, others, view.reach + 1.0)
        is_gap = (away > 0) & (across <= view.reach)
        ground = np.select(
            [away < -BOUNDARY, is_gap, away <= BOUNDARY], [interior, gaps, boundary], open_ground
        )

        most, owners = np.zeros_like(own), np.zeros_like(ground)
        for zone, polygon in enumerate(neighbours.values(), len(_NAMES)):
            covered = view.grid.cover(polygon)
            owners[covered > most] = zone
            most = np.maximum(most, covered)
        own_zones = np.where(away < -BOUNDARY, interior, boundary)
        # A pixel on a shared wall is the building's in its channel, and the neighbour's in theirs.
        self._zones = np.stack(
            [
                np.select([own > 0, most > 0], [own_zones, owners], ground),
                np.select([most > 0, own > 0], [owners, own_zones], ground),
            ]
        )
        self._own, self._neighbours = own, list(neighbours)

    def tally(self, values: Raster) -> dict[str, Any]:
        """Each zone's signed sum, and its share of the absolute sum. Neighbours are ranked."""
        sums, sizes = self._sums(values), self._sums(abs(values))
        shares = sizes / (sizes.sum() or 1)
        found = [{"m2": float(m2), "share": float(it)} for m2, it in zip(sums, shares, strict=True)]
        first = len(_NAMES)
        each = [{"id": name} | it for name, it in zip(self._neighbours, found[first:], strict=True)]
        together = {"m2": float(sums[first:].sum()), "share": float(shares[first:].sum())}
        return {
            "zones": dict(zip(_NAMES, found, strict=False)) | {"neighbours": together},
            "neighbours": sorted((it for it in each if it["share"]), key=lambda it: -it["share"]),
            "boundary_to_interior": self._boundary_to_interior(values[0]),
        }

    def _sums(self, values: Raster) -> np.ndarray:
        return np.bincount(self._zones.ravel(), values.ravel(), len(_NAMES) + len(self._neighbours))

    def _boundary_to_interior(self, values: Raster) -> float | None:
        """The ratio of the mean absolute attributions of the building's own pixels."""
        rim, core = (abs(values[(self._zones[0] == it) & (self._own >= 0.5)]) for it in (0, 1))
        return float(rim.mean() / core.mean()) if rim.size and core.any() else None
