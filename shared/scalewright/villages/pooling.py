"""Means over each village, and the buildings that excite each channel most."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import shapely

from scalewright.villages.features import MOST_EXCITING
from scalewright.villages.survey.buildings import Buildings
from scalewright.villages.survey.seams import buildings_in
from scalewright.villages.survey.viewer import Look, Viewer
from scalewright.villages.survey.windows import Site

SIDES = ["west", "south", "east", "north"]


class Pools:
    """A row for each village, which stays NaN if nothing is added for it."""

    def __init__(self, count: int, viewer: Viewer) -> None:
        self._viewer, channels = viewer, viewer.channels
        self.over_buildings = np.full((count, channels), np.nan, np.float32)
        self.over_image = np.full((count, channels), np.nan, np.float32)
        self.buildings, self.covered = np.zeros(count, np.int64), np.zeros(count)
        self._values = np.empty((0, channels), np.float32)
        # For each of those values, the village's row and the building's box.
        self._owners = np.empty((0, channels, 5))

    def add(self, site: Site, looks: Iterable[Look]) -> None:
        sums, shown = np.zeros((2, self._viewer.channels)), 0.0

        def tallied() -> Iterator[Look]:
            nonlocal shown
            for look in looks:
                total, area = look.over_ground()
                sums[0], shown = sums[0] + total, shown + area
                yield look

        for part in filter(len, buildings_of(tallied(), self._viewer)):
            sums[1] += part.vectors.sum(0, np.float64)
            self.buildings[site.number] += len(part)
            self._rank(part, site.number)
        if shown:
            self.over_image[site.number] = sums[0] / shown
            self.covered[site.number] = np.clip(round(shown / site.area.area, 2), 0.01, 1)
        if count := self.buildings[site.number]:
            self.over_buildings[site.number] = sums[1] / count  # the paper's Eq. 3

    def exciting(self, ids: pd.Series) -> pd.DataFrame:
        kept, channels = self._values.shape
        owners = self._owners.transpose(1, 0, 2).reshape(-1, 5)
        columns = {
            "channel": np.repeat(np.arange(channels), kept),
            "value": self._values.T.ravel(),
            "village_id": ids.array[owners[:, 0].astype(int)],
        }
        return pd.DataFrame(columns | dict(zip(SIDES, owners[:, 1:].T, strict=True)))

    def _rank(self, part: Buildings, row: int) -> None:
        own = np.column_stack([np.full(len(part), row), shapely.bounds(part.polygons)])
        best = _highest(part.vectors)
        values = np.vstack([self._values, np.take_along_axis(part.vectors, best, 0)])
        owners, best = np.vstack([self._owners, own[best]]), _highest(values)
        self._values = np.take_along_axis(values, best, 0)
        self._owners = np.take_along_axis(owners, best[..., None], 0)


def buildings_of(looks: Iterable[Look], viewer: Viewer) -> Iterator[Buildings]:
    """Those of one site, whether they are given or must be found."""
    if viewer.finder is None:
        return (look.buildings for look in looks)
    return buildings_in(looks, viewer)


def _highest(values: np.ndarray) -> np.ndarray:
    return np.argsort(-values, axis=0, kind="stable")[:MOST_EXCITING]
