"""Predicting with stored trees. Each operator's are XGBoost's own UBJSON, held as bytes."""

from concurrent.futures import Executor

import numpy as np
import xgboost

from scalewright.errors import InputError
from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Floats, Indices
from scalewright.learning.regime import Tensors
from scalewright.lineage import LABELS
from scalewright.operators.boosting.features import FEATURES, features_of
from scalewright.operators.card import Card
from scalewright.threads import chunks

_DAMAGED = "The model's trees are damaged. Train it again with `scalewright operators train`."


def tensor_of(booster: xgboost.Booster) -> np.ndarray:
    return np.frombuffer(booster.save_raw("ubj"), np.uint8)


class Forest:
    """The trees of each operator that has some."""

    def __init__(self, tensors: Tensors) -> None:
        self._boosters = {k: _booster(tensors[it]) for k, it in enumerate(LABELS) if it in tensors}

    def probabilities(self, features: Floats) -> Floats:
        probabilities = np.full((len(features), len(LABELS)), np.nan)
        for k, booster in self._boosters.items():
            probabilities[:, k] = booster.inplace_predict(features)
        return probabilities

    def logits(self, features: Floats, label: int) -> Floats:
        return self._boosters[label].inplace_predict(features, predict_type="margin")

    def contributions(self, features: Floats, label: int) -> Floats:
        """The exact SHAP value of each feature, and last the mean logit."""
        matrix = xgboost.DMatrix(features, nthread=1)
        return self._boosters[label].predict(matrix, pred_contribs=True)


class Predictor:
    device = "cpu"

    def __init__(self, card: Card, tensors: Tensors) -> None:
        if not card.thresholds.keys() <= tensors.keys():
            raise InputError(_DAMAGED)
        self._forest, self._use_roads = Forest(tensors), card.parameters.use_roads

    def __call__(self, survey: Survey, rows: Indices, pool: Executor) -> Floats:
        features = features_of(survey, rows, pool, use_roads=self._use_roads)
        parts = (features[which] for which in chunks(len(rows)))
        return np.concatenate(list(pool.map(self._forest.probabilities, parts)))


def _booster(tensor: np.ndarray) -> xgboost.Booster:
    # XGBoost aborts the process on an empty buffer.
    if not tensor.size:
        raise InputError(_DAMAGED)
    booster = xgboost.Booster({"nthread": 1})
    try:
        booster.load_model(bytearray(tensor.tobytes()))
    except (xgboost.core.XGBoostError, UnicodeDecodeError):
        raise InputError(_DAMAGED) from None
    if booster.num_features() != len(FEATURES):
        raise InputError(_DAMAGED)
    return booster
