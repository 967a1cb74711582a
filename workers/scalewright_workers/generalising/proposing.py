"""A shape model's outlines for one task, made before the engine begins.

Looking for a block that fails draws the others many times, perhaps in a forked process. The network
is too slow for the first, CUDA cannot follow a fork, and a device's fault is no block's.
"""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely

from scalewright.generalisation.reshaping import Shaper
from scalewright.generalisation.scheduling import Progress
from scalewright.generalisation.survey import Survey
from scalewright.geometry.parts import Geometries
from scalewright.threads import thread_pool
from scalewright_workers.generalising.planning import MOST_SECONDS
from scalewright_workers.stages import Work

Key = tuple[int, int]  # a footprint's row and its hash


@dataclass(frozen=True)
class Proposed:
    """A shaper for any whole parcels of the survey that it was made for."""

    known: dict[Key, shapely.Polygon | None]

    @classmethod
    def by(cls, model: Shaper, survey: Survey, work: Work) -> Self:
        pulse = work.pulse(MOST_SECONDS)
        with thread_pool(1) as pool:
            # The job's progress counts whole tasks.
            outlines = model.outlines(survey, pool, lambda *_: pulse(0))
        return cls(dict(zip(_keys(survey), outlines, strict=True)))

    def outlines(self, survey: Survey, pool: Executor, progress: Progress | None) -> Geometries:
        return np.fromiter((self.known[key] for key in _keys(survey)), object)


def _keys(survey: Survey) -> Iterator[Key]:
    return zip(survey.footprints.rows.tolist(), survey.footprints.hashes.tolist(), strict=True)
