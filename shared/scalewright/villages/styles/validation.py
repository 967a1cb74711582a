"""Cross-validation, with the channels selected anew in each fold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from scalewright.geometry.vectors import Indices

FOLDS = 5


def folds(styles: ArrayLike) -> Iterator[tuple[Indices, Indices]]:
    """Rows to train on, and rows to test. A style's only label is never held out.

    Each style is cut into runs, since villages that follow one another tend to look alike.

    >>> [test.tolist() for _, test in folds(list("aaabbc"))]
    [[0, 3], [1], [4], [2]]
    """
    codes = np.unique(styles, return_inverse=True)[1]
    counts, ranks = np.bincount(codes)[codes], pd.Series(codes).groupby(codes).cumcount().to_numpy()
    fold = np.where(counts > 1, ranks * FOLDS // counts, -1)
    for number in np.unique(fold[fold >= 0]):
        yield np.flatnonzero(fold != number), np.flatnonzero(fold == number)
