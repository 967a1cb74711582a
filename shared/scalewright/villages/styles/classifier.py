"""A linear discriminant that is shrunk for few labels, and whose SHAP values are exact."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax

from scalewright.geometry.vectors import Floats, Indices
from scalewright.villages.features import Vectors

# The belief that channels are independent weighs as much as so many villages for each channel.
_PRIOR = 1.0


@dataclass(frozen=True)
class Classifier:
    """`weights` has a row for each style, and applies to channels that are standardised."""

    styles: tuple[str, ...]
    mean: Floats
    scale: Floats
    weights: Floats
    bias: Floats

    def standardised(self, vectors: Vectors) -> Floats:
        return (vectors - self.mean) / self.scale

    def margins(self, vectors: Vectors) -> Floats:
        return self.standardised(vectors) @ self.weights.T + self.bias

    def probabilities(self, vectors: Vectors) -> Floats:
        return softmax(self.margins(vectors), axis=1)

    def predict(self, vectors: Vectors) -> NDArray[np.str_]:
        return np.array(self.styles)[self.margins(vectors).argmax(axis=1)]

    def shap(self, vectors: Vectors, codes: Indices) -> Floats:
        """What each channel adds to the margin of a style, beyond the average village's."""
        return self.standardised(vectors) * self.weights[codes]

    def sharpened(self, factor: float) -> Self:
        return replace(self, weights=self.weights * factor, bias=self.bias * factor)


def moments(vectors: Vectors) -> tuple[Floats, Floats]:
    """Each channel's mean and standard deviation. That of a constant channel is taken as 1."""
    mean, scale = vectors.mean(axis=0, dtype=float), vectors.std(axis=0, dtype=float)
    return mean, np.where(scale > 1e-6 * np.abs(mean), scale, 1)


def fitted_classifier(
    vectors: Vectors, styles: ArrayLike, *, population: Vectors | None = None
) -> Classifier:
    """All styles are taken as equally common: a count of labels says nothing about that.

    `population` is all the villages, labelled or not, by which the channels are standardised.
    """
    names, codes = np.unique(styles, return_inverse=True)
    mean, scale = moments(vectors if population is None else population)
    standard = (vectors - mean) / scale
    centres = np.array([standard[codes == it].mean(axis=0) for it in range(len(names))])
    residuals, prior = standard - centres[codes], _PRIOR * len(mean)
    scatter = residuals.T @ residuals + prior * np.eye(len(mean))
    weights = np.linalg.solve(scatter / (len(codes) - len(names) + prior), centres.T).T
    bias = -(weights * centres).sum(axis=1) / 2
    # Centred, a margin is the log odds of a style against the geometric mean of all.
    return Classifier(
        tuple(names.tolist()), mean, scale, weights - weights.mean(axis=0), bias - bias.mean()
    )
