"""Following a model: a parcel that is unlike its style is redrawn, and keeps what is most like it.

A leaning on one building changes what happens to its neighbours, so it cannot be read off the
probabilities. It is tried, and kept only where it brings the parcel nearer to them. The leanings
are ordinary preferences, so the map is legible whichever are kept.
"""

from concurrent.futures import Executor
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from scalewright.generalisation.parcels import parcels_of
from scalewright.generalisation.scheduling import Plan, Progress, draw
from scalewright.generalisation.survey import Survey
from scalewright.generalisation.workspace import FIRM
from scalewright.geometry.vectors import Floats
from scalewright.lineage import LABELS
from scalewright.parameters import OPERATORS

# Advice is counted in whole points, whose sums do not depend on the order of the rows.
_POINTS = 100
# A trial must be expected to put at least one more label right than it puts wrong.
_LEAST_GAIN = _POINTS
# No map of a style agrees with all its model's advice. To push on would copy the model's errors,
# so a parcel is tried only while it agrees less than expected, by so many standard deviations.
_UNLIKE_FOR_ALL = 1.0
_UNLIKE_FOR_SOME = 3.0
# A single building is pushed only on advice this sure.
_SURE = _POINTS / 2


class Adviser(Protocol):
    """All that the engine knows of a model."""

    def probabilities(self, survey: Survey, pool: Executor) -> Floats:
        """For each row, how likely each of `LABELS` is. NaN is no opinion."""

    def notes(self, scale: int) -> tuple[str, ...]:
        """What a user should hear before trusting the advice at that scale."""


class _Trial(NamedTuple):
    operator: str
    leaning: float
    is_for_all: bool  # the parcel's buildings, or only those for which it is advised

    def unmet(self, advice: Floats, is_applied: NDArray[np.bool_]) -> Floats:
        """For each row, the points to be had if it went the way of this leaning."""
        points = np.sign(self.leaning) * advice * (is_applied != (self.leaning > 0))
        if not self.is_for_all:
            return points * (points > _SURE)
        # To avoid an operator takes it from all, whereas to favour it gives it only to some.
        return points if self.leaning < 0 else points.clip(0)


_TRIALS = (
    *(_Trial("aggregation", leaning, True) for leaning in (FIRM, 1.0, -1.0)),
    _Trial("typification", -1.0, True),
    *(_Trial("enlargement", leaning, True) for leaning in (1.0, -1.0)),
    *(_Trial(operator, leaning, False) for operator in LABELS for leaning in (1.0, -1.0)),
)


def followed(
    survey: Survey, plan: Plan, probabilities: Floats, pool: Executor, progress: Progress | None
) -> Plan:
    """The survey's plan, with the leanings that were found best. Any of its own are kept."""
    # How much more likely it is that an operator is right than that it is wrong, in points.
    advice = np.round(_POINTS * np.nan_to_num(2 * probabilities - 1))
    parcels = parcels_of(survey.footprints, len(survey), survey.brief)
    parcel_of, plan = parcels.of_rows, replace(plan, units=parcels.units)
    applied, total = _labels_of(plan, pool), len(survey.footprints)

    def by_parcel(values: Floats) -> np.ndarray:
        return np.bincount(parcel_of, values, len(survey))

    expected = by_parcel((advice * (_POINTS + advice)).sum(axis=1)) / (2 * _POINTS)
    spread = by_parcel((advice**2 * (_POINTS**2 - advice**2)).sum(axis=1)) ** 0.5 / (2 * _POINTS)
    agreement = by_parcel((advice * applied).sum(axis=1))
    for done, trial in enumerate(_TRIALS, 1):
        name, k = trial.operator, LABELS.index(trial.operator)
        unmet = trial.unmet(advice[:, k], applied[:, k])
        unlike = _UNLIKE_FOR_ALL if trial.is_for_all else _UNLIKE_FOR_SOME
        is_tried = (by_parcel(unmet) >= _LEAST_GAIN) & (agreement < expected - unlike * spread)
        is_pushed = is_tried[parcel_of] & (trial.is_for_all | (unmet > 0))
        is_pushed &= survey.guided.leanings.get(name, 0.0) == 0
        if is_pushed.any():
            before = plan.traits.get(name, 0.0)
            traits = plan.traits | {name: np.where(is_pushed, trial.leaning, before)}
            units = plan.units.select(is_tried[parcels.of_units])
            outcome = _labels_of(replace(plan, traits=traits, units=units), pool)
            gains = by_parcel((advice * outcome).sum(axis=1)) - agreement
            is_better = is_tried & (gains >= _LEAST_GAIN)
            agreement += gains * is_better
            is_kept = is_better[parcel_of]
            applied[is_kept] = outcome[is_kept]
            plan = replace(plan, traits=traits | {name: np.where(is_kept, traits[name], before)})
        if progress:
            progress(total * done // len(_TRIALS), total)
    return plan


def _labels_of(plan: Plan, pool: Executor) -> NDArray[np.bool_]:
    """For each row, which of `LABELS` it gets if the plan is drawn."""
    drawing = draw(plan, pool, None)
    rows = plan.footprints.rows[drawing.link_footprints]
    operators = drawing.operators[drawing.link_shapes]
    labels = np.zeros((len(plan.traits["is_pinned"]), len(LABELS)), bool)
    for k, name in enumerate(LABELS):
        labels[rows[operators >> OPERATORS.index(name) & 1 > 0], k] = True
    labels[:, LABELS.index("elimination")] = np.bincount(rows, minlength=len(labels)) == 0
    return labels
