"""Whether a village is like any that was labelled. A new style may differ in any channel."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from sklearn.neighbors import NearestNeighbors

from scalewright.geometry.vectors import Floats
from scalewright.threads import chunks
from scalewright.villages.features import Vectors
from scalewright.villages.styles.classifier import moments

# This share of the labelled villages are within reach of another.
_WITHIN_REACH = 0.95
_LEAST_REACH = 1e-3


@dataclass(frozen=True)
class Examples:
    """
    Attributes:
        vectors: All the channels of each labelled village.
        spread: Each channel's standard deviation, which is the unit of distances.
        reach: One distance, beyond which a village is unfamiliar.
    """

    vectors: Vectors
    spread: Floats
    reach: Floats

    @classmethod
    def of(cls, vectors: Vectors, population: Vectors) -> Self:
        spread = moments(population)[1]
        gaps = _search(vectors / spread).kneighbors()[0]
        reach = np.quantile(gaps, [_WITHIN_REACH], method="higher")
        return cls(vectors, spread, np.maximum(reach, _LEAST_REACH))

    def strangeness(self, vectors: Vectors) -> Floats:
        """The distance to the nearest example, as a multiple of the reach. NaN stays NaN."""
        distances = np.full(len(vectors), np.nan)
        for part in chunks(len(vectors)):
            if len(rows := part[np.isfinite(vectors[part]).all(axis=1)]):
                distances[rows] = self._nearest.kneighbors(vectors[rows] / self.spread)[0][:, 0]
        return distances / self.reach

    @cached_property
    def _nearest(self) -> NearestNeighbors:
        return _search(self.vectors / self.spread)


def _search(points: Floats) -> NearestNeighbors:
    return NearestNeighbors(n_neighbors=1, algorithm="brute").fit(points)
