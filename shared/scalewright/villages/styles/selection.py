"""XGBoost-SHAP: the channels that tell the styles apart, over many resamples of the labels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import xgboost
from numpy.typing import ArrayLike, NDArray

from scalewright.errors import InputError
from scalewright.geometry.vectors import Indices
from scalewright.threads import thread_pool
from scalewright.villages.features import Vectors
from scalewright.villages.parameters import Channels

Progress = Callable[[str, int, int], None]

SHARE = 0.6
MOST_ROUNDS = 100
_USUAL_COUNT = 16


@dataclass(frozen=True)
class Selection:
    """
    Attributes:
        styles: In sorted order.
        channels: Each style's best, then each style's second best, and so on.
        importance: The mean |SHAP| for each style and each of all the channels.
        stability: For each of `channels`, the share of resamples that alone would select it.
    """

    styles: tuple[str, ...]
    channels: Indices
    importance: NDArray[np.float64]
    stability: NDArray[np.float64]


def select_channels(
    vectors: Vectors,
    styles: ArrayLike,
    *,
    channels: Channels = None,
    resamples: int = 500,
    seed: int = 0,
    workers: int = 1,
    progress: Progress | None = None,
) -> Selection:
    """`channels` is the most to keep, or "paper" for each style's best one."""
    names, codes = np.unique(styles, return_inverse=True)
    total, votes = np.zeros((len(names), vectors.shape[1])), np.zeros(vectors.shape[1])
    with thread_pool(workers) as pool:
        each = pool.map(partial(_importance, vectors, codes, seed), range(resamples))
        for done, importance in enumerate(each, 1):
            total += importance
            votes[prominent(importance, channels)] += 1
            if progress:
                progress("selecting", done, resamples)
    if not len(kept := prominent(total, channels)):
        raise InputError("The labelled villages are alike in every channel. Label some others.")
    return Selection(tuple(names.tolist()), kept, total / resamples, votes[kept] / resamples)


def prominent(importance: NDArray[np.floating], channels: Channels) -> Indices:
    """The styles take turns, so that an easy style cannot crowd out the channels of a hard one.

    >>> importance = np.array([[9, 8, 7, 0, 0], [1, 0, 0, 2, 0]])
    >>> prominent(importance, "paper"), prominent(importance, 3), prominent(importance, 5)
    (array([0, 3]), array([0, 3, 1]), array([0, 3, 1, 2]))
    """
    styles, used = np.nonzero(importance)
    values = importance[styles, used]
    turns = np.arange(len(styles)) - np.searchsorted(styles, styles)
    ranked = np.lexsort((-values, styles))
    in_turn = used[ranked][np.lexsort((-values[ranked], turns))]
    if channels == "paper":
        in_turn, channels = in_turn[: np.count_nonzero(turns == 0)], len(importance)
    count = channels or max(_USUAL_COUNT, 2 * len(importance))
    return np.array(list(dict.fromkeys(in_turn))[:count], np.intp)


def resample(vectors: Vectors, codes: Indices, seed: int, number: int) -> tuple[Indices, Indices]:
    """Rows, and an order of the channels: XGBoost settles its many ties in favour of the first."""
    random = np.random.default_rng([seed, number])
    groups = [random.permutation(np.flatnonzero(codes == it)) for it in range(codes.max() + 1)]
    rows = np.concatenate([group[: round(SHARE * len(group))] for group in groups])
    return rows, random.permutation(vectors.shape[1])


def settings(codes: Indices) -> dict[str, Any]:
    """XGBoost's, for a resample with these styles."""
    counts = np.bincount(codes)
    first_hessian = 2 * (1 - 1 / len(counts)) / len(counts)
    # Under XGBoost's default of 1, five villages of one style in ten are too few for a leaf.
    lightest_leaf = min(1.0, float(first_hessian * counts.min() / 2))
    return {
        "objective": "multi:softprob",
        "num_class": len(counts),
        "base_score": 0.5,
        "tree_method": "exact",
        "max_depth": 1,  # the classifier adds channels up, and could not use an interaction
        "min_child_weight": lightest_leaf,
        "gamma": lightest_leaf / 2,
        "nthread": 1,
    }


def _importance(vectors: Vectors, codes: Indices, seed: int, number: int) -> NDArray[np.float32]:
    rows, order = resample(vectors, codes, seed, number)
    sample = xgboost.DMatrix(vectors[rows][:, order], codes[rows], nthread=1)
    booster = xgboost.Booster(settings(codes[rows]), [sample])
    splits = 0.0
    for step in range(MOST_ROUNDS):
        booster.update(sample, step)
        # Trees without a split add nothing to any SHAP value, and later ones hardly ever split.
        if splits == (splits := np.sum(list(booster.get_score().values()))):
            break
    shap = booster.predict(sample, pred_contribs=True)[..., :-1]
    return np.abs(shap).mean(axis=0)[:, np.argsort(order)]
