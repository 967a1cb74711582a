"""What a reader finds in a model of any kind. Every push is in log-odds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from pyproj import CRS

from scalewright.attribution.decisions.measures import Measured
from scalewright.attribution.decisions.places import Place, Thing
from scalewright.attribution.explanation import Progress
from scalewright.attribution.integrating import completeness_error
from scalewright.attribution.shapes.geotiffs import geotiff
from scalewright.geometry.vectors import Floats, Points
from scalewright.resunet.views import Grid

ALONE = "the same building alone, with no neighbour and no road"


@dataclass(frozen=True)
class Account[Cause]:
    """The way from a baseline to the prediction, shared out among its causes."""

    method: str
    baseline: str
    baseline_logit: float
    logit: float
    steps: int | None  # of the integral, or orders of the features; none where it is exact
    pushes: dict[Cause, float]

    @property
    def error(self) -> float:
        """By what share of the way the pushes' sum misses it."""
        return completeness_error(sum(self.pushes.values()), self.logit, self.baseline_logit)

    def ranked(self) -> list[tuple[Cause, float]]:
        """The strongest first, whether for or against."""
        return sorted(self.pushes.items(), key=lambda it: -abs(it[1]))


class Raster(NamedTuple):
    bands: dict[str, Floats]
    corners: Points  # in the CRS: where it begins, and where its first row and first column end

    def geotiff(self, crs: CRS) -> bytes:
        (first, right, left), values = self.corners, np.stack(list(self.bands.values()))
        # A grid's rows follow each other to the left of its columns, as y does of x.
        if ((left - first) / (right - first)).imag < 0:
            first, right, left, values = left, right + left - first, first, values[:, ::-1]
        steps = (np.array([right, left]) - first) / values.shape[:0:-1]
        a, b = np.linalg.solve(np.c_[steps, steps.conj()], [1, 1j])
        grid = Grid(first, a, b, values[0].shape)
        return geotiff(dict(zip(self.bands, values, strict=True)), grid, crs)


class Reasons(NamedTuple):
    """For one decision."""

    surroundings: Account[Thing]
    features: Account[Measured] | None  # if the model takes any
    raster: Raster | None
    arrays: dict[str, Floats]  # the attribution of each input, before it is credited to things


class Reader(Protocol):
    device: str

    def __call__(
        self, place: Place, labels: Sequence[int], progress: Progress
    ) -> Iterator[Reasons]:
        """For each of those positions in `LABELS`."""
