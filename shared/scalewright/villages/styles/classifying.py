"""Every village's style, how sure it is, and why."""

from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from scalewright.villages.features import Features
from scalewright.villages.labels import PROBABILITY
from scalewright.villages.styles.classifier import Floats
from scalewright.villages.styles.model import StyleModel
from scalewright.villages.styles.reasons import reasons
from scalewright.villages.styles.suggesting import to_label_next

STATUSES = ("classified", "mixed", "unfamiliar", "no_buildings", "no_imagery")
# A village is mixed if its second style is at least so likely, as a share of its first.
MIXED = 0.5


@dataclass(frozen=True)
class Classification:
    """Rows are in the order of the features, and are empty where a village has no style.

    Attributes:
        villages: `village_id`, `buildings`, `status`, `style`, `confidence`, `second_style`,
            `label`, `label_next`, `why`, `p_` and the name of each style, and the geometry.
        probabilities: For each village and each of `styles`.
        shap: What each selected channel adds to the log odds of the village's own style.
        strangeness: The distance to the nearest style, which is over 1 where it is unfamiliar.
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
    vectors = np.where(has_style[:, None], every[:, model.card.channels], np.nan)
    probabilities = model.classifier.probabilities(vectors)
    first, second = np.argsort(-probabilities, axis=1, kind="stable")[:, :2].T
    confidence, runner_up = (probabilities[np.arange(len(given)), it] for it in (first, second))
    shap, strangeness = model.classifier.shap(vectors, first), model.familiar.strangeness(every)
    is_unseen = given["covered"].eq(0).to_numpy(bool) | np.isnan(features.over_image).all(axis=1)
    status = np.select(
        [~has_style & is_unseen, ~has_style, strangeness > 1, runner_up >= MIXED * confidence],
        ["no_imagery", "no_buildings", "unfamiliar", "mixed"],
        "classified",
    )
    styles, semantics = pd.array(model.card.styles, "str"), model.classifier.standardised(vectors)
    table = given[["village_id", "buildings"]].assign(
        status=status,
        style=pd.Series(styles[first]).where(has_style),
        confidence=confidence,
        second_style=pd.Series(styles[second]).where(has_style),
        label=model.labels_of(features).array,
        label_next=pd.Series(pd.NA, given.index, "Int64"),
    )
    unlabelled = np.flatnonzero(has_style & table["label"].isna())
    doubt = (1 - confidence + runner_up)[unlabelled]
    suggested = unlabelled[to_label_next(semantics[unlabelled], doubt)]
    table.loc[suggested, "label_next"] = np.arange(1, len(suggested) + 1)
    table["why"] = reasons(table, shap, semantics, [*map(model.name_of, model.card.channels)])
    table[[PROBABILITY + it for it in styles]] = probabilities
    villages = gpd.GeoDataFrame(table, geometry=given.geometry.array)
    return Classification(villages, model.card.styles, probabilities, shap, strangeness)
