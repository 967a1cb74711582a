"""The paper's ablation: five ways to describe a village, and how well each parts the styles."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from scalewright.errors import InputError
from scalewright.villages.features import Features, Vectors
from scalewright.villages.parameters import Pooling, ProximityParameters
from scalewright.villages.proximity.similarity import (
    MOST_COMPARED,
    Matrix,
    Rows,
    clusters_of,
    directions,
    sample,
    silhouette,
)
from scalewright.villages.styles.classifier import fitted_classifier, moments
from scalewright.villages.styles.model import StyleModel
from scalewright.villages.styles.selection import Progress, select_channels
from scalewright.villages.styles.validation import FOLDS, folds

SCORES = ("accuracy", "accuracy_low", "accuracy_high", "silhouette", "ari", "nmi")
_MOST_RESAMPLES = 100
_TOO_FEW = "Too few of the model's labelled villages are among these."


@dataclass(frozen=True)
class Setting:
    number: int
    name: str
    pooling: Pooling | None  # by default the model's
    reduction: Literal["pca", "selection"] | None


SETTINGS = (
    Setting(1, "Whole image, all channels", "image", None),
    Setting(2, "Whole image, principal components", "image", "pca"),
    Setting(3, "Buildings, all channels", "buildings", None),
    Setting(4, "Buildings, principal components", "buildings", "pca"),
    Setting(5, "Selected channels", None, "selection"),
)


def ablation(
    features: Features, model: StyleModel, *, progress: Progress | None = None, **parameters: object
) -> pd.DataFrame:
    """A row for each setting: `setting`, `name`, `dimensions`, `tested`, the `SCORES` and `note`.

    Accuracy is cross-validated on the model's labelled villages, with its 95 % range. The
    silhouette is that of the k-means clusters, and ARI and NMI compare clusters with the labels
    of villages that were held out. A score that cannot be had is NaN, and `note` says why.
    See `ProximityParameters`.
    """
    return Trial(features, model, ProximityParameters.parse(**parameters)).table(progress)


class Trial:
    """The same villages for every setting: the labelled ones, and a sample of the others."""

    def __init__(self, features: Features, model: StyleModel, asked: ProximityParameters) -> None:
        self._model, self._asked = model, asked
        labels = model.labels_of(features).reset_index(drop=True)
        is_seen = np.isfinite(model.vectors(features)).all(axis=1)
        # In the order of their ids, which gives the folds that the model was validated on.
        ids = features.villages["village_id"].reset_index(drop=True)
        labelled = ids[labels.notna()].sort_values().index.to_numpy()
        others = np.flatnonzero(is_seen & labels.isna())
        self.rows = np.r_[labelled, others[sample(len(others), MOST_COMPARED, asked.seed)]]
        self._labels = labels[labelled].to_numpy()
        self._has_every_label = len(labelled) == len(model.card.labels)
        self._pooled = {
            "image": features.over_image[self.rows],
            "buildings": features.over_buildings[self.rows],
        }

    @cached_property
    def units(self) -> dict[Setting, Matrix]:
        """For each setting that can be computed, the unit vector of each of `rows`."""
        possible = [it for it in SETTINGS if not self._obstacle(it)]
        return {it: directions(self._reduced(it)) for it in possible}

    def table(self, progress: Progress | None = None) -> pd.DataFrame:
        rows = []
        for setting in SETTINGS:
            row = {"setting": setting.number, "name": setting.name, "note": self._obstacle(setting)}
            rows.append(row if row["note"] else row | self._scores(setting, progress))
            if progress:
                progress("ablating", setting.number * FOLDS, len(SETTINGS) * FOLDS)
        table = pd.DataFrame(
            rows, columns=["setting", "name", "dimensions", "tested", *SCORES, "note"]
        )
        return table.astype(
            dict.fromkeys(SCORES, float) | {"dimensions": "Int64", "tested": "Int64", "note": "str"}
        )

    def _vectors(self, setting: Setting) -> Vectors:
        return self._pooled[setting.pooling or self._model.card.pooling]

    def _obstacle(self, setting: Setting) -> str | None:
        if len(self.rows) < 3:
            return "Fewer than three villages have features."
        if not np.isfinite(self._vectors(setting)).all():
            return "Buildings were not looked for in all of these villages."
        return None

    def _reduced(self, setting: Setting, fold: tuple[Rows, Rows] | None = None) -> Matrix:
        """Standardised, and reduced without a look at the villages that the fold tests."""
        vectors, card = self._vectors(setting), self._model.card
        if setting.reduction == "selection" and fold is None:
            return self._model.classifier.standardised(vectors[:, card.channels])
        known = np.delete(np.arange(len(vectors)), fold[1] if fold else [])
        mean, scale = moments(vectors[known])
        standard = (vectors - mean) / scale
        if setting.reduction == "pca":
            count = min(len(card.channels), len(known) - 1)
            with np.errstate(invalid="ignore"):
                return PCA(count, svd_solver="full").fit(standard[known]).transform(standard)
        if setting.reduction == "selection" and fold:
            selection = select_channels(
                vectors[fold[0]],
                self._labels[fold[0]],
                channels=len(card.channels),
                resamples=min(math.ceil(card.resamples / FOLDS), _MOST_RESAMPLES),
                seed=card.seed,
            )
            return standard[:, selection.channels]
        return standard

    def _scores(self, setting: Setting, progress: Progress | None) -> dict[str, object]:
        units, card = self.units[setting], self._model.card
        scores = {
            "dimensions": units.shape[1],
            "silhouette": silhouette(units, self._clusters(units), self._asked.seed),
        }
        if not 1 < len(set(self._labels)) < len(self._labels):
            return scores | {"note": _TOO_FEW}
        outcomes, splits = [], list(folds(self._labels))
        for done, fold in enumerate(splits, (setting.number - 1) * FOLDS):
            if progress:
                progress("ablating", done, len(SETTINGS) * FOLDS)
            try:
                outcomes.append(self._held_out(setting, *fold))
            except InputError:  # the fold's few labels select no channel
                return scores | {"note": _TOO_FEW}
        labels, answers, clusters = map(np.concatenate, zip(*outcomes, strict=True))
        right, tested = int((answers == labels).sum()), len(labels)
        if setting.reduction == "selection" and card.confusion and self._has_every_label:
            # Fitting ran these very folds, and knew by what rule it counted the channels.
            right, tested = int(np.trace(card.confusion)), int(np.sum(card.confusion))
        low, high = binomtest(right, tested).proportion_ci(method="wilson")
        return scores | {
            "tested": tested,
            "accuracy": right / tested,
            "accuracy_low": low,
            "accuracy_high": high,
            "ari": adjusted_rand_score(labels, clusters),
            "nmi": normalized_mutual_info_score(labels, clusters),
        }

    def _held_out(self, setting: Setting, train: Rows, test: Rows) -> tuple[np.ndarray, ...]:
        """The tested villages' labels, the classifier's answers, and their clusters.

        A cluster goes by its commonest label in training, so that those of all folds compare.
        """
        labels, reduced = self._labels, self._reduced(setting, (train, test)).astype(np.float32)
        classifier = fitted_classifier(reduced[train], labels[train], population=reduced)
        clusters = self._clusters(directions(reduced))
        names = pd.crosstab(clusters[train], labels[train]).idxmax(axis=1)
        named = names.reindex(clusters[test], fill_value="").to_numpy()
        return labels[test], classifier.predict(reduced[test]), named

    def _clusters(self, units: Matrix) -> Rows:
        count = self._asked.clusters or len(self._model.card.styles)
        return clusters_of(units, count, self._asked.seed)
