"""Every village's style, how sure it is, and why."""

from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.geometry.vectors import Floats, Indices
from scalewright.villages.features import Features, Vectors
from scalewright.villages.labels import PROBABILITY
from scalewright.villages.styles.familiarity import Examples
from scalewright.villages.styles.model import StyleModel
from scalewright.villages.styles.reasons import reasons
from scalewright.villages.styles.suggesting import MOST_CANDIDATES, to_label_next

STATUSES = ("classified", "mixed", "unfamiliar", "no_buildings", "no_imagery")
# A village is mixed if its second style is at least so likely, as a share of its first.
MIXED = 0.5
# Of a village's ground, for a person to judge its style by.
_SHOWN_ENOUGH = 0.5


@dataclass(frozen=True)
class Classification:
    """Rows are in the order of the features, and are empty where a village has no style.

    Attributes:
        villages: `village_id`, `buildings`, `status`, `style`, `confidence`, `second_style`,
            `label`, `label_next`, `why`, `p_` and the name of each style, and the geometry.
        probabilities: For each village and each of `styles`.
        shap: What each selected channel adds to the log odds of the village's own style.
        strangeness: The distance to the nearest labelled village. Over 1 is unfamiliar.
    """

    villages: gpd.GeoDataFrame
    styles: tuple[str, ...]
    probabilities: Floats
    shap: Floats
    strangeness: Floats

    def summary(self) -> dict[str, Any]:
        statuses, styles = (self.villages[it].value_counts() for it in ("status", "style"))
        suggested = self.villages.dropna(subset="label_next").sort_values("label_next")
        return {
            "villages": len(self.villages),
            "statuses": {it: int(statuses.get(it, 0)) for it in STATUSES},
            "styles": {it: int(styles.get(it, 0)) for it in self.styles},
            "label_next": list(suggested["village_id"]),
        }


def classify(features: Features, model: StyleModel) -> Classification:
    """A mixed or unfamiliar village still gets its likeliest style. One without buildings, none."""
    every, given = model.vectors(features), features.villages.reset_index(drop=True)
    has_style = np.isfinite(every).all(axis=1)
    vectors = np.where(np.c_[has_style], every[:, model.card.channels], np.nan)
    probabilities = model.classifier.probabilities(vectors)
    ranked = np.argsort(-probabilities, axis=1, kind="stable")[:, :2]
    confidence, runner_up = np.take_along_axis(probabilities, ranked, axis=1).T
    is_mixed = runner_up >= MIXED * confidence
    strangeness = _strangeness(every, ranked, is_mixed, model)
    status = np.select(
        [given["covered"].eq(0) & ~has_style, ~has_style, strangeness > 1, is_mixed],
        ["no_imagery", "no_buildings", "unfamiliar", "mixed"],
        "classified",
    )
    styles = pd.array(model.card.styles, "str")
    first, second = (pd.Series(styles[it]).where(has_style) for it in ranked.T)
    table = given[["village_id", "buildings"]].assign(
        status=status,
        style=first,
        confidence=confidence,
        second_style=second,
        label=model.labels_of(features).array,
    )
    doubt = np.where(strangeness > 1, 1, 1 - confidence + runner_up)
    is_shown = given["covered"].to_numpy() >= _SHOWN_ENOUGH
    suggested = _suggested(table, is_shown, every, doubt, model.examples)
    table["label_next"] = pd.Series(range(1, len(suggested) + 1), suggested, "Int64")
    shap, names = (
        model.classifier.shap(vectors, ranked[:, 0]),
        map(model.name_of, model.card.channels),
    )
    table["why"] = reasons(table, shap, model.classifier.standardised(vectors), list(names))
    table[[PROBABILITY + it for it in styles]] = probabilities
    villages = gpd.GeoDataFrame(table, geometry=given.geometry.array)
    return Classification(villages, model.card.styles, probabilities, shap, strangeness)


def _strangeness(
    every: Vectors, ranked: Indices, is_mixed: NDArray[np.bool_], model: StyleModel
) -> Floats:
    """A blend is far from all examples, so it is also tried with its second style taken out."""
    examples, labels = model.examples, np.array(list(model.card.labels.values()))
    centres = np.array([examples.vectors[labels == it].mean(axis=0) for it in model.card.styles])
    strangeness = examples.strangeness(every)
    rows = np.flatnonzero(is_mixed & (strangeness > 1))
    unblended = every[rows] + (centres[ranked[rows, 0]] - centres[ranked[rows, 1]]) / 2
    strangeness[rows] = np.minimum(strangeness[rows], examples.strangeness(unblended))
    return strangeness


def _suggested(
    table: pd.DataFrame,
    is_shown: NDArray[np.bool_],
    every: Vectors,
    doubt: Floats,
    examples: Examples,
) -> Indices:
    rows = np.flatnonzero(table["style"].notna() & table["label"].isna() & is_shown)
    # A sample by the ids' hashes does not depend on the order of the rows.
    hashes = pd.util.hash_array(table["village_id"].to_numpy(object)[rows])
    rows, spread = rows[hashes.argsort()[:MOST_CANDIDATES]], examples.spread
    return rows[to_label_next(every[rows] / spread, doubt[rows], examples.vectors / spread)]
