"""Growing boosted trees for each operator, side by side, so that all share any limit of time."""

import math
import time
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
import xgboost

from scalewright.geometry.vectors import Floats
from scalewright.learning.regime import Round
from scalewright.lineage import LABELS
from scalewright.operators.boosting.features import features_of
from scalewright.operators.boosting.inference import Forest, tensor_of
from scalewright.operators.kinds import Learnt, Training
from scalewright.operators.lessons import Lesson
from scalewright.operators.scores import best_thresholds

_STAGE = "xgboost"
# An epoch is one tree for each operator.
_MOST_EPOCHS = 1_000
_EPOCHS_IN_ROUND = 10
_PATIENCE = 3
_LEAST_GAIN = 1e-4
_SETTINGS = {
    "objective": "binary:logistic",
    "eval_metric": "logloss",
    "tree_method": "hist",
    "learning_rate": 0.08,
    "max_depth": 7,
    "min_child_weight": 3,
    "subsample": 0.8,
    "colsample_bytree": 0.8,
    # The operators grow on a thread each. XGBoost's own threads spin, and crawl on a busy machine.
    "nthread": 1,
}


class Examples(NamedTuple):
    features: Floats
    truth: Floats


def learn(lessons: Sequence[Lesson], training: Training) -> Learnt:
    began, taught, held = time.process_time(), [], []
    for done, lesson in enumerate(lessons):
        training.progress("measuring", done / len(lessons), None)
        rows, cut = (
            np.append(lesson.training_rows, lesson.validation_rows),
            len(lesson.training_rows),
        )
        features = features_of(
            lesson.survey, rows, training.pool, use_roads=training.parameters.use_roads
        )
        taught.append(Examples(features[:cut], lesson.truth[rows[:cut]]))
        held.append(Examples(features[cut:], lesson.truth[rows[cut:]]))
    return grow(_joined(taught), _joined(held), training, began)


def grow(taught: Examples, held: Examples, training: Training, began: float) -> Learnt:
    """Learn from measured buildings. Processor time counts from `began`."""
    known = [k for k in range(len(LABELS)) if not np.isnan(taught.truth[:, k]).all()]
    growers = {LABELS[k]: _Grower(taught, held, k, training) for k in known}
    most = training.parameters.epochs or _MOST_EPOCHS
    allowed = 60 * (training.parameters.cpu_minutes or math.inf)
    history: list[Round] = []
    epochs, share = 0, 0.0
    while share < 1:
        epochs = min(epochs + _EPOCHS_IN_ROUND, most)
        grown = training.pool.map(_Grower.grow_to, growers.values(), repeat(epochs))
        losses = np.mean(list(grown), axis=0)
        seconds = time.process_time() - began
        ended = Round(
            stage=_STAGE,
            epochs=epochs,
            cpu_seconds=round(seconds, 1),
            training_loss=losses[0],
            validation_loss=losses[1],
        )
        history.append(ended)
        has_stopped = all(it.has_stopped for it in growers.values())
        share = min(1.0, max(epochs / most, seconds / allowed, has_stopped))
        training.progress(_STAGE, share, ended)
    tensors = {name: it.best() for name, it in growers.items()}
    probabilities = Forest(tensors).probabilities(held.features)
    thresholds = best_thresholds(held.truth, probabilities)
    covered = {name: thresholds[name] for name in growers}
    return Learnt(tensors, held.truth, probabilities, covered, history, "cpu")


def _joined(parts: list[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


class _Grower:
    """One operator's trees, which stop growing when the validation loss stops falling."""

    def __init__(self, taught: Examples, held: Examples, label: int, training: Training) -> None:
        can_validate = not np.isnan(held.truth[:, label]).all()
        self._taught, self._held = (
            _matrix(it, label) for it in (taught, held if can_validate else taught)
        )
        truth = self._taught.get_label()
        settings = _SETTINGS | {
            "seed": training.parameters.seed,
            # Otherwise all boosters draw from one stream, and each depends on the others.
            "seed_per_iteration": True,
            # Smoothed, since the logit of a label with one class is infinite.
            "base_score": (float(truth.sum()) + 0.5) / (len(truth) + 1),
        }
        self._booster = xgboost.Booster(settings, [self._taught, self._held])
        self._losses = (math.inf, math.inf)
        self._least, self._best_count, self._stale = math.inf, 0, 0

    @property
    def has_stopped(self) -> bool:
        return self._stale >= _PATIENCE

    def grow_to(self, count: int) -> tuple[float, float]:
        """Return the training and the validation loss."""
        if self.has_stopped:
            return self._losses
        for tree in range(self._booster.num_boosted_rounds(), count):
            self._booster.update(self._taught, tree)
        self._losses = self._loss(self._taught), self._loss(self._held)
        self._stale += 1
        if self._losses[1] < self._least - _LEAST_GAIN:
            self._least, self._best_count, self._stale = self._losses[1], count, 0
        return self._losses

    def best(self) -> np.ndarray:
        return tensor_of(self._booster[: self._best_count])

    def _loss(self, matrix: xgboost.DMatrix) -> float:
        return float(self._booster.eval(matrix).rpartition(":")[2])


def _matrix(examples: Examples, label: int) -> xgboost.DMatrix:
    is_known = ~np.isnan(examples.truth[:, label])
    return xgboost.DMatrix(examples.features[is_known], examples.truth[is_known, label], nthread=1)
