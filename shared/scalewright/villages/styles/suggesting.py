"""Which villages to label next."""

import numpy as np

from scalewright.geometry.vectors import Indices
from scalewright.villages.styles.classifier import Floats

SUGGESTIONS = 10


def to_label_next(semantics: Floats, doubt: Floats, count: int = SUGGESTIONS) -> Indices:
    return np.argsort(-doubt)[:count]
