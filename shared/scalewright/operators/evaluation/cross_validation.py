"""The XGBoost baseline where no such model is given: taught on the labels themselves, in folds."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor

import numpy as np
from sklearn.model_selection import GroupKFold

from scalewright.geometry.vectors import Floats, Indices
from scalewright.lineage import LABELS
from scalewright.operators.boosting.features import FEATURES, features_of
from scalewright.operators.boosting.inference import Forest
from scalewright.operators.boosting.learning import Examples, grow
from scalewright.operators.evaluation.answers import Answers
from scalewright.operators.evaluation.cases import Cases, Place
from scalewright.operators.kinds import Training
from scalewright.operators.lessons import held_out
from scalewright.operators.model import decided
from scalewright.operators.parameters import TrainParameters

FOLDS = 5
# These bound the time, and unlike a clock they give the same answer on any machine.
MOST_TAUGHT = 30_000
_MOST_EPOCHS = 300


def folds_of(cases: Cases) -> tuple[Indices, str]:
    """Each case's fold, and in words what the folds keep together."""
    sizes = np.unique(cases.blocks, return_counts=True)[1]
    if len(sizes) < FOLDS or sizes.max() > len(cases) / 2:
        ranks = cases.eastings.argsort(kind="stable").argsort()
        return ranks * FOLDS // len(cases), "strips from west to east, for want of blocks"
    folds = np.empty(len(cases), np.int64)
    for fold, (_, members) in enumerate(GroupKFold(FOLDS).split(folds, groups=cases.blocks)):
        folds[members] = fold
    return folds, "whole blocks"


def cross_validated(
    places: Sequence[Place],
    cases: Cases,
    folds: Indices,
    scored: Indices,
    *,
    seed: int,
    pool: Executor,
    advance: Callable[[int, int], None],
) -> Answers:
    """Answer for the scored cases, each by trees that have learnt from the other folds."""
    advance(0, len(scored))
    drawn = np.random.default_rng(seed).permutation(len(cases))[:MOST_TAUGHT]
    features = _features(places, cases, np.union1d(drawn, scored), pool)
    parameters = TrainParameters(kind="xgboost", seed=seed, epochs=_MOST_EPOCHS)
    training = Training(parameters, {}, None, pool, 1, lambda *_: None)
    probabilities = np.empty((len(scored), len(LABELS)))
    limits = np.empty((FOLDS, len(LABELS)))
    for fold in range(FOLDS):
        others, own = drawn[folds[drawn] != fold], folds[scored] == fold
        is_held = held_out(cases.blocks[others], cases.eastings[others], seed)
        taught, held = (
            Examples(features[it], cases.truth[it]) for it in (others[~is_held], others[is_held])
        )
        learnt = grow(taught, held, training, time.process_time())
        probabilities[own] = Forest(learnt.tensors).probabilities(features[scored[own]])
        limits[fold] = [learnt.thresholds.get(name, np.nan) for name in LABELS]
        advance(int((folds[scored] <= fold).sum()), len(scored))
    decisions = np.empty(probabilities.shape, bool)
    for fold in range(FOLDS):
        own = folds[scored] == fold
        decisions[own] = decided(probabilities[own], limits[fold])
    means = dict(zip(LABELS, limits.mean(axis=0).round(2).tolist(), strict=True))
    thresholds = {name: mean for name, mean in means.items() if not np.isnan(mean)}
    return Answers("cross_validated", probabilities, decisions, thresholds, device="cpu")


def _features(places: Sequence[Place], cases: Cases, needed: Indices, pool: Executor) -> Floats:
    features = np.empty((len(cases), len(FEATURES)))
    for number, place in enumerate(places):
        own = needed[cases.places[needed] == number]
        features[own] = features_of(place.survey, cases.rows[own], pool)
    return features
