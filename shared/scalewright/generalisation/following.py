"""Following a model: each parcel is drawn several ways, and keeps the one most like its advice.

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


_TRIALS = (
    *(_Trial("aggregation", leaning, True) for leaning in (FIRM, 1.0, -1.0)),
    _Trial("typification", -1.0, True),
    *(_Trial("enlargement", leaning, True) for leaning in (1.0, -1.0)),
    *(_Trial(operator, leaning, False) for operator in LABELS for leaning in (1.0, -1.0)),
)


def followed(
    survey: Survey, probabilities: Floats, pool: Executor, progress: Progress | None
) -> Plan:
    """The survey's plan, with the leanings that were found best. Any of its own are kept."""
    # From -1 to 1: how much more likely it is that an operator is right than that it is wrong.
    advice = np.round(_POINTS * np.nan_to_num(2 * probabilities - 1))
    parcels = parcels_of(survey.footprints, len(survey), survey.brief)
    parcel_of, plan = parcels.of_rows, replace(survey.plan, units=parcels.units)
    applied, total = _labels_of(plan, pool), len(survey.footprints)

    def by_parcel(values: Floats) -> Floats:
        return np.bincount(parcel_of, values, len(survey))

    for done, (operator, leaning, is_for_all) in enumerate(_TRIALS, 1):
        k, none = LABELS.index(operator), np.zeros(len(survey))
        unmet = np.sign(leaning) * advice[:, k] * (applied[:, k] != (leaning > 0))
        is_tried = by_parcel(unmet if is_for_all else unmet.clip(0)) >= _LEAST_GAIN
        is_pushed = is_tried[parcel_of] & (is_for_all | (unmet > 0))
        is_pushed &= survey.guided.leanings.get(operator, none) == 0
        if is_pushed.any():
            before = plan.traits.get(operator, none)
            traits = plan.traits | {operator: np.where(is_pushed, leaning, before)}
            units = plan.units.select(is_tried[parcels.of_units])
            outcome = _labels_of(replace(plan, traits=traits, units=units), pool)
            gains = by_parcel((advice * (outcome * 1 - applied)).sum(axis=1))
            is_kept = (is_tried & (gains >= _LEAST_GAIN))[parcel_of]
            applied[is_kept] = outcome[is_kept]
            kept = np.where(is_kept, traits[operator], before)
            plan = replace(plan, traits=plan.traits | {operator: kept})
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
