"""Cross-validation, with the channels selected anew in each fold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from scalewright.geometry.vectors import Floats, Indices
from scalewright.villages.features import Vectors
from scalewright.villages.styles.classifier import fitted_classifier
from scalewright.villages.styles.selection import Progress, Selection

FOLDS = 5


@dataclass(frozen=True)
class Trial:
    """The margins of villages while they were held out, and the numbers of their true styles."""

    margins: Floats
    codes: Indices

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.margins.argmax(axis=1) == self.codes))

    @property
    def confusion(self) -> Indices:
        one_hot = np.eye(self.margins.shape[1], dtype=int)
        return one_hot[self.codes].T @ one_hot[self.margins.argmax(axis=1)]

    @property
    def sharpness(self) -> float:
        """The factor that calibrates the margins.

        The targets are softened as in Platt's method, or a few right answers would mean certainty.
        """
        count, styles = self.margins.shape
        targets = (count * np.eye(styles)[self.codes] + 1) / (count + styles)

        def loss(exponent: float) -> float:
            return -np.sum(targets * log_softmax(self.margins * np.exp(exponent), axis=1))

        return float(np.exp(minimize_scalar(loss, bounds=(-6, 1), method="bounded").x))


def cross_validated(
    vectors: Vectors,
    styles: ArrayLike,
    population: Vectors,
    select: Callable[[Vectors, Indices], Selection],
    progress: Progress | None = None,
) -> Trial | None:
    """None if no style has two labels."""
    codes, splits = np.unique(styles, return_inverse=True)[1], list(folds(styles))
    margins = []
    for done, (train, test) in enumerate(splits, 1):
        kept = select(vectors[train], codes[train]).channels
        known = vectors[:, kept]
        classifier = fitted_classifier(known[train], codes[train], population=population[:, kept])
        margins.append(classifier.margins(known[test]))
        if progress:
            progress("validating", done, len(splits))
    tested = [codes[test] for _, test in splits]
    return Trial(np.concatenate(margins), np.concatenate(tested)) if splits else None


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
