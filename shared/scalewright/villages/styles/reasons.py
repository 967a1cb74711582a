"""A sentence for each village, from its SHAP values."""

import numpy as np
import pandas as pd

from scalewright.geometry.vectors import Floats

_OPENINGS = {
    "classified": "Looks like {0}",
    "mixed": "Between {0} and {1}, nearer {0}",
    "unfamiliar": "Unlike the labelled villages, but nearest {0}",
    "no_buildings": "No buildings were found",
    "no_imagery": "The imagery does not show it",
}
_MOST_REASONS = 3
# A channel is worth a mention if it counts for this share of the one that counts most.
_NOTABLE = 0.25


def reasons(villages: pd.DataFrame, shap: Floats, semantics: Floats, names: list[str]) -> pd.Series:
    """High and low are against the average village."""
    phrases = np.array([[f"{level} {it}" for it in names] for level in ("low", "high")], object)
    ranked = np.argsort(-shap, axis=1)
    picked = np.c_[ranked[:, :_MOST_REASONS], ranked[:, -1]]
    values = np.take_along_axis(shap, picked, axis=1)
    values[:, -1] *= -1
    is_notable = values > _NOTABLE * np.abs(shap).max(axis=1, keepdims=True)
    is_notable[:, 0] = values[:, 0] > 0
    is_high = np.take_along_axis(semantics, picked, axis=1) > 0
    said = np.where(is_notable, phrases[is_high.astype(int), picked], "").tolist()
    columns = (villages[it].tolist() for it in ("status", "style", "second_style"))
    return pd.Series(list(map(_sentence, *columns, said)), villages.index, "str")


def _sentence(status: str, style: str, second_style: str, phrases: list[str]) -> str:
    """
    >>> _sentence("classified", "Hakka", "Canton", ["high patio", "low M7", "", "high M12"])
    'Looks like Hakka: high patio and low M7, despite high M12.'
    """
    sentence = _OPENINGS[status].format(style, second_style)
    if favouring := [it for it in phrases[:-1] if it]:
        sentence += ": " + " and ".join(filter(None, [", ".join(favouring[:-1]), favouring[-1]]))
    return sentence + (f", despite {phrases[-1]}." if phrases[-1] else ".")
