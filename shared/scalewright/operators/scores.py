"""How well decisions agree with labels, and the thresholds at which they agree best."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from scalewright.geometry.vectors import Floats
from scalewright.lineage import LABELS

Counts = Any  # a number, or an array of them


def matthews(truth: Floats, decisions: NDArray[np.bool_]) -> float | None:
    """The Matthews correlation over the known labels. None if those are all alike.

    >>> matthews(np.array([1, 1, 0, np.nan]), np.array([True, True, False, True]))
    1.0
    """
    yes, no = truth == 1, truth == 0
    if not (yes.any() and no.any()):
        return None
    return float(correlation(decisions[yes].sum(), decisions[no].sum(), yes.sum(), no.sum()))


def matthews_by_label(truth: Floats, decisions: NDArray[np.bool_]) -> dict[str, float | None]:
    return {name: matthews(truth[:, k], decisions[:, k]) for k, name in enumerate(LABELS)}


def best_thresholds(truth: Floats, probabilities: Floats) -> dict[str, float]:
    """For each of `LABELS`, the threshold of the highest Matthews correlation.

    The curve is flat at its top, so this takes the middle of the thresholds that come close.
    """
    candidates, thresholds = np.linspace(0.02, 0.98, 49), {}
    for k, name in enumerate(LABELS):
        yes, no = (np.sort(probabilities[truth[:, k] == value, k]) for value in (1, 0))
        hits, alarms = (len(it) - np.searchsorted(it, candidates) for it in (yes, no))
        scores = correlation(hits, alarms, len(yes), len(no))
        noise = 0.5 / np.sqrt(max(1, min(len(yes), len(no))))
        thresholds[name] = round(float(np.median(candidates[scores >= scores.max() - noise])), 2)
    return thresholds


def correlation(hits: Counts, alarms: Counts, yes: Counts, no: Counts) -> Floats:
    """The Matthews correlation, from the yes answers among `yes` and `no` labels."""
    said = (hits + alarms) * 1.0
    spread = np.sqrt(said * (yes + no - said) * yes * no)
    return (hits * 1.0 * no - alarms * 1.0 * yes) / np.maximum(spread, 1.0)
