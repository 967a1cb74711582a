"""The paper's thresholds: halfway between the best of the ROC and precision-recall curves."""

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_curve

from scalewright.geometry.vectors import Floats


def threshold_of(truth: Floats, probabilities: Floats) -> float:
    """The mean of those with the highest Youden's J and the highest F1, over the known labels."""
    is_known = ~np.isnan(truth)
    truth, probabilities = truth[is_known], probabilities[is_known]
    if len(np.unique(truth)) < 2:
        return 0.5
    # Each curve has one end that no threshold reaches.
    alarms, hits, on_roc = (it[1:] for it in roc_curve(truth, probabilities))
    precision, recall, on_pr = precision_recall_curve(truth, probabilities)
    f1 = (2 * precision * recall / np.maximum(precision + recall, 1e-12))[:-1]
    return round(float(on_roc[(hits - alarms).argmax()] + on_pr[f1.argmax()]) / 2, 4)
