"""Whether a village is like any that was labelled. A new style may differ in any channel."""

from dataclasses import dataclass

import numpy as np

from scalewright.geometry.vectors import Indices
from scalewright.threads import chunks
from scalewright.villages.features import Vectors
from scalewright.villages.styles.classifier import Floats, moments


@dataclass(frozen=True)
class Familiar:
    """`centres` has a row for each style, in all the channels."""

    centres: Floats
    spread: Floats
    reach: Floats

    def strangeness(self, vectors: Vectors) -> Floats:
        """The distance to the nearest style, which is over 1 for an unfamiliar village."""
        parts = [self._distances(vectors[rows]).min(axis=1) for rows in chunks(len(vectors))]
        return np.concatenate(parts) / self.reach

    def _distances(self, vectors: Vectors) -> Floats:
        from scipy.spatial.distance import cdist

        return cdist(vectors / self.spread, self.centres / self.spread)


def fitted_familiar(vectors: Vectors, codes: Indices, population: Vectors) -> Familiar:
    counts, spread = np.bincount(codes), moments(population)[1]
    centres = np.array(
        [vectors[codes == it].mean(axis=0, dtype=float) for it in range(len(counts))]
    )
    own = np.linalg.norm((vectors - centres[codes]) / spread, axis=1)
    held_out = (own * counts[codes] / np.maximum(counts[codes] - 1, 1))[counts[codes] > 1]
    return Familiar(centres, spread, np.array([held_out.max(initial=1e-9)]))
