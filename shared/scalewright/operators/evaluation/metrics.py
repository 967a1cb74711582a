"""Scores of one operator's answers. One that the labels do not define is None."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from scalewright.geometry.vectors import Floats, Indices
from scalewright.operators.scores import correlation, matthews

Flags = NDArray[np.bool_]

_BINS = 10
_DRAWS = 400
_FEWEST_BLOCKS = 10


class Reliability(NamedTuple):
    """For each tenth of the range of probability that has any buildings."""

    said: Floats  # the mean probability
    found: Floats  # the share that has the operator
    counts: Indices


def scores_of(truth: Floats, probabilities: Floats, decisions: Flags) -> dict[str, float | None]:
    """Over the known labels. A score of agreement needs both classes among them."""
    is_known = ~np.isnan(truth)
    truth, probabilities, decisions = truth[is_known], probabilities[is_known], decisions[is_known]
    yes, is_defined = truth == 1, has_both_classes(truth)
    hits = int((yes & decisions).sum())
    return {
        "mcc": matthews(truth, decisions),
        "f1": f1(yes, decisions),
        "precision": hits / int(decisions.sum()) if is_defined and decisions.any() else None,
        "recall": hits / int(yes.sum()) if is_defined else None,
        "roc_auc": roc_auc(truth, probabilities),
        "calibration_error": _calibration_error(truth, probabilities) if len(truth) else None,
        "errors": int((yes != decisions).sum()),
    }


def has_both_classes(truth: Floats) -> bool:
    return bool((truth == 1).any() and (truth == 0).any())


def f1(yes: Flags, decisions: Flags) -> float | None:
    if yes.all() or not yes.any():
        return None
    return float(2 * (yes & decisions).sum() / (yes.sum() + decisions.sum()))


def roc_auc(truth: Floats, probabilities: Floats) -> float | None:
    if not has_both_classes(truth):
        return None
    is_known = ~np.isnan(truth)
    return float(roc_auc_score(truth[is_known], probabilities[is_known]))


def reliability(truth: Floats, probabilities: Floats) -> Reliability:
    """The labels must all be known."""
    bins = np.searchsorted(np.linspace(0, 1, _BINS + 1)[1:-1], probabilities)
    _, bins, counts = np.unique(bins, return_inverse=True, return_counts=True)
    return Reliability(
        np.bincount(bins, probabilities) / counts, np.bincount(bins, truth) / counts, counts
    )


def mean_mcc_interval(
    truth: Floats, decisions: Flags, blocks: np.ndarray, seed: int
) -> list[float] | None:
    """A 95% interval for the mean over the columns. None where there are few blocks.

    Neighbours share their fate, so the bootstrap draws whole blocks.
    """
    names, blocks = np.unique(blocks, return_inverse=True)
    if len(names) < _FEWEST_BLOCKS or not truth.shape[1]:
        return None
    yes, no = truth == 1, truth == 0
    flags = np.hstack([yes & decisions, no & decisions, yes, no])
    by_block = np.array([np.bincount(blocks, column) for column in flags.T])
    random, means = np.random.default_rng(seed), []
    for _ in range(_DRAWS):
        times = np.bincount(random.integers(len(names), size=len(names)), minlength=len(names))
        hits, alarms, yeses, noes = (by_block @ times).reshape(4, -1)
        if (is_defined := yeses * noes > 0).any():
            means.append(correlation(hits, alarms, yeses, noes)[is_defined].mean())
    return np.quantile(means, [0.025, 0.975]).tolist()


def _calibration_error(truth: Floats, probabilities: Floats) -> float:
    said, found, counts = reliability(truth, probabilities)
    return float(np.average(abs(said - found), weights=counts))
