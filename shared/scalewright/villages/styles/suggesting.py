"""Which villages to label next: those that stand for many in doubt, and that no label is near."""

import numpy as np
from sklearn.metrics import euclidean_distances

from scalewright.geometry.vectors import Floats, Indices

SUGGESTIONS = 10
# Only so many villages are compared with one another.
MOST_CANDIDATES = 1_500


def to_label_next(candidates: Floats, doubt: Floats, labelled: Floats) -> Indices:
    """Each pick is the one that most shortens the way from the candidates to their nearest label.

    >>> places = np.array([[0.0], [1], [10], [11], [12], [30]])
    >>> to_label_next(places, np.ones(6), labelled=np.zeros((1, 1)))[:2]
    array([3, 5])
    """
    if not len(candidates):
        return np.empty(0, np.intp)
    distances = euclidean_distances(candidates)
    nearest = euclidean_distances(candidates, labelled).min(axis=1)
    picks: list[int] = []
    for _ in range(min(SUGGESTIONS, len(candidates))):
        # By doubt itself, too few typical villages would be picked while labels are scarce.
        gains = np.maximum(nearest - distances, 0) @ np.sqrt(doubt)
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        nearest = np.minimum(nearest, distances[picks[-1]])
    return np.array(picks, np.intp)
