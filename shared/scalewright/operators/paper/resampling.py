"""Hybrid resampling by label powerset: each combination of operators is a class of its own."""

import numpy as np

from scalewright.geometry.vectors import Floats, Indices

# Without a limit, a few freak buildings would weigh as much as the commonest combination.
MOST_COPIES = 5


def resampled(truth: Floats, random: np.random.Generator) -> Indices:
    """Shuffled rows, with each combination thinned or repeated towards the mean count.

    An unknown label counts as a third value.
    """
    codes = np.nan_to_num(truth, nan=2) @ 3 ** np.arange(truth.shape[1])
    classes = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    mean = round(len(truth) / len(classes))
    drawn = [np.resize(random.permutation(it), min(mean, MOST_COPIES * len(it))) for it in classes]
    return random.permutation(np.concatenate(drawn))
