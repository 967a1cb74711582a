"""What a model, or the baseline that always says yes, answers for each case."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from scalewright.geometry.vectors import Floats
from scalewright.lineage import LABELS
from scalewright.operators.card import Card
from scalewright.operators.evaluation.cases import Cases, Place
from scalewright.operators.model import OperatorModel

# The stage, and how many of how many buildings it has done.
Progress = Callable[[str, int, int], None]
Role = Literal["model", "cross_validated", "always_yes"]

# These take a building at a time, so they are slow, and lose nothing by small lots.
_SLOW_KINDS = ("raster", "graph", "fused")
_LOT = 1_000


@dataclass(frozen=True)
class Answers:
    role: Role
    probabilities: Floats  # for each of `LABELS`
    decisions: NDArray[np.bool_]
    thresholds: dict[str, float | None]  # of the operators that it covers
    card: Card | None = None
    device: str | None = None


def always_yes(cases: Cases) -> Answers:
    ones = np.ones_like(cases.truth)
    return Answers("always_yes", ones, ones.astype(bool), dict.fromkeys(LABELS))


def answers_of(
    model: OperatorModel,
    places: Sequence[Place],
    cases: Cases,
    pool: Executor,
    advance: Callable[[int, int], None],
) -> Answers:
    probabilities, done = np.empty_like(cases.truth), 0
    size = _LOT if model.card.parameters.kind in _SLOW_KINDS else len(cases)
    by_block = np.argsort(cases.blocks, kind="stable")
    advance(done, len(cases))
    for number, place in enumerate(places):
        own = by_block[cases.places[by_block] == number]
        for start in range(0, len(own), size):
            lot = np.sort(own[start : start + size])
            probabilities[lot] = model.probabilities(place.survey, pool, cases.rows[lot])
            advance(done := done + len(lot), len(cases))
    decisions, card = model.decisions(probabilities), model.card
    return Answers("model", probabilities, decisions, dict(card.thresholds), card, model.device)
