"""Labels made ready to learn from, and split so that no block is on both sides."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from scalewright.blocks import OUTSIDE
from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Floats, Indices
from scalewright.operators.labels import Labels

_VALIDATION_SHARE = 0.15
_MOST_VALIDATION = 10_000


@dataclass(frozen=True)
class Lesson:
    survey: Survey
    truth: Floats  # for each row, 1, 0 or NaN for each of `LABELS`
    training_rows: Indices  # these and the next all have a footprint, and some label
    validation_rows: Indices

    @classmethod
    def of(cls, labels: Labels, seed: int, pool: Executor) -> Self:
        survey, truth = labels.survey(pool), labels.truth()
        groups = groups_of(survey)
        rows = np.flatnonzero((groups >= 0) & ~np.isnan(truth).all(axis=1))
        is_held = held_out(groups[rows], eastings=_eastings(survey)[rows], seed=seed)
        return cls(survey, truth, rows[~is_held], rows[is_held])


def main_footprints(survey: Survey) -> Indices:
    """For each row its largest footprint, or -1."""
    footprints = survey.footprints
    by_size = np.lexsort((footprints.hashes, footprints.areas))
    mains = np.full(len(survey), -1)
    mains[footprints.rows[by_size]] = by_size
    return mains


def groups_of(survey: Survey) -> Indices:
    """For each row a number for its street block, or -1 if it has no footprint.

    Where no roads enclose a block, each cluster of buildings counts as one.
    """
    footprints, units = survey.footprints, survey.plan.units
    in_unit = np.empty(len(footprints), np.int64)
    in_unit[units.members] = np.repeat(np.arange(len(units.frames)), np.diff(units.starts))
    names = np.where(footprints.blocks == OUTSIDE, -1 - in_unit, footprints.blocks)
    return np.append(np.unique(names, return_inverse=True)[1], -1)[main_footprints(survey)]


def _eastings(survey: Survey) -> Floats:
    return np.append(survey.footprints.anchors.real, np.nan)[main_footprints(survey)]


def held_out(groups: Indices, eastings: Floats, seed: int) -> NDArray[np.bool_]:
    wanted = min(_VALIDATION_SHARE * len(groups), _MOST_VALIDATION)
    names, sizes = np.unique(groups, return_counts=True)
    order = np.random.default_rng(seed).permutation(np.flatnonzero(sizes <= wanted / 2))
    if sizes[order].sum() >= wanted / 2:
        return np.isin(groups, names[order[np.cumsum(sizes[order]) - sizes[order] < wanted]])
    # With a few huge blocks, as where there are no roads, a strip has the fewest neighbours.
    return eastings.argsort().argsort() >= len(groups) - wanted
