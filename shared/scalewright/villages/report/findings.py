"""What the page says, as rows. However large the input, there are only so many."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from scalewright.reporting.wording import percent
from scalewright.villages.features import Features
from scalewright.villages.label_ids import listed
from scalewright.villages.proximity.relating import Proximity
from scalewright.villages.styles.classifying import Classification
from scalewright.villages.styles.model import StyleModel

Row = dict[str, Any]

_MOST_CHANNELS = 32
_MOST_NOTES = 10
_BARS = 5
_EXAMPLES = 4
_STABLE = 0.25
_MANY_UNFAMILIAR = 0.2


@dataclass(frozen=True)
class Findings:
    features: Features
    model: StyleModel
    classification: Classification
    near: Proximity
    ablation: pd.DataFrame

    @cached_property
    def styles(self) -> list[Row]:
        card, counts = self.model.card, self.classification.summary()["styles"]
        labels, importance = pd.Series(card.labels).value_counts(), np.array(card.importance)
        confusion = np.array(card.confusion or np.zeros((len(card.styles),) * 2), int)
        mistakes = confusion * ~np.eye(len(confusion), dtype=bool)
        return [
            {
                "name": style,
                "villages": counts[style],
                "labels": labels[style],
                "right": confusion[at, at],
                "tested": confusion[at].sum(),
                "taken_for": card.styles[mistakes[at].argmax()] if mistakes[at].any() else None,
                "bars": self._bars(importance[at], importance.max()),
            }
            for at, style in enumerate(card.styles)
        ]

    @cached_property
    def channels(self) -> list[Row]:
        """In the order of their selection, but those with names first."""
        card, importance = self.model.card, np.array(self.model.card.importance)
        rows = [
            {
                "channel": channel,
                "name": card.names.get(channel),
                "stability": card.stability[at],
                "style": card.styles[(best := importance[:, at].argmax())],
                "is_high": self.model.classifier.weights[best, at] > 0,
            }
            for at, channel in enumerate(card.channels)
        ]
        return sorted(rows, key=lambda it: not it["name"])[:_MOST_CHANNELS]

    @cached_property
    def examples(self) -> dict[str, list[Row]]:
        villages, strangeness = self.near.classified, self.classification.strangeness
        each = {2: 4, 3: 4, 4: 2, 5: 2, 6: 2}.get(len(self.near.styles), 1)
        second, first = np.sort(self.classification.probabilities, axis=1)[:, -2:].T

        def most(status: str, how: np.ndarray) -> np.ndarray:
            rows = np.flatnonzero(villages["status"] == status)
            return rows[np.argsort(-how[rows], kind="stable")[:_EXAMPLES]]

        rows = {
            "next": villages["label_next"].dropna().sort_values().index,
            "typical": np.concatenate(self.near.typical_of_styles(each)),
            "mixed": most("mixed", second / first),
            "unfamiliar": most("unfamiliar", strangeness),
        }
        return {kind: [self._village(it) for it in its] for kind, its in rows.items()}

    @cached_property
    def clusters(self) -> list[Row]:
        ids, typical = self.near.classified["village_id"], self.near.typical_of_clusters()
        return [
            {
                "number": number,
                "villages": counts.sum(),
                "mix": (counts[counts > 0] / counts.sum()).sort_values(ascending=False).to_dict(),
                "typical": ids[rows].tolist(),
            }
            for (number, counts), rows in zip(self.near.mix().iterrows(), typical, strict=True)
        ]

    def notes(self) -> list[str]:
        card, statuses = self.model.card, self.near.classified["status"]
        notes = [*card.notes, *self.features.notes][:_MOST_NOTES]
        if (share := statuses.eq("unfamiliar").mean()) > _MANY_UNFAMILIAR:
            notes.append(
                f"{percent(share)} of the villages are unlike the labelled ones. A style may be "
                "missing, or the imagery may differ in camera, season or light."
            )
        villages = self.near.classified.dropna(subset=["label", "style"])
        if disputed := villages["village_id"][villages["label"] != villages["style"]].tolist():
            notes.append(
                "The model gives these villages another style than their label, and this page "
                f"shows the model's: {listed(disputed)}."
            )
        if np.median(card.stability) < _STABLE:
            notes.append(
                "Most of the selected channels change from one resample to the next, so do not "
                "read much into any one of them. More labels will steady them."
            )
        if len(card.channels) == 1:
            notes.append(
                "With one channel a cosine is 1 or -1, so the network and the clusters say little. "
                "Fit the model with more channels."
            )
        return notes

    def _village(self, row: int) -> Row:
        village, shap = self.near.classified.iloc[row], self.classification.shap[row]
        second = self.near.styles.index(village["second_style"])
        return village.dropna().to_dict() | {
            "second_confidence": self.classification.probabilities[row, second],
            "bars": self._bars(shap, abs(shap).max()),
        }

    def _bars(self, values: np.ndarray, longest: float) -> list[Row]:
        return [
            {
                "name": self.model.name_of(self.model.card.channels[at]),
                "value": values[at],
                "length": abs(values[at]) / longest,
            }
            for at in np.argsort(-abs(values), kind="stable")[:_BARS]
            if values[at]
        ]
