"""A fitted model of the user's styles."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from scalewright.errors import InputError
from scalewright.geometry.vectors import Floats
from scalewright.learning.regime import Tensors
from scalewright.villages.features import Features, Recipe, Vectors
from scalewright.villages.labels import LONGEST_NAME, tidy
from scalewright.villages.styles.card import FORMAT, Card
from scalewright.villages.styles.classifier import Classifier
from scalewright.villages.styles.familiarity import Examples

# As a share of the reach. Two extractions of one village differ by far less.
_SAME_VILLAGE = 0.25
# Within this, no arithmetic on a file's numbers can overflow.
_HUGE = np.float64(1e30)


@dataclass(frozen=True, eq=False)
class StyleModel:
    """The classifier takes the card's channels, and the examples are the card's labels."""

    card: Card
    classifier: Classifier
    examples: Examples

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        if not Path(path).is_file():
            raise InputError(
                f"There is no model file {path}. Make one with `scalewright {FORMAT.command}`."
            )
        card, tensors = FORMAT.read(Path(path))
        if not _are_sound(tensors, card):
            raise InputError(f"{path} is damaged: its numbers do not fit its card. Fit it again.")
        examples = Examples(*map(tensors.pop, ("vectors", "spread", "reach")))
        return cls(card, Classifier(card.styles, **tensors), examples)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        parts = vars(self.classifier) | vars(self.examples)
        tensors = {name: np.ascontiguousarray(parts[name]) for name in _shapes(self.card)}
        FORMAT.write(self.card, tensors, Path(path), overwrite=overwrite)

    def named(self, names: Mapping[int, str]) -> Self:
        """With these names for channels, beside those it has. An empty name removes one."""
        count = self.card.recipe.channels
        for channel in (it for it in names if it not in range(count)):
            raise InputError(f"There is no channel {channel!r}. They go from 0 to {count - 1}.")
        merged = self.card.names | {int(channel): tidy(name) for channel, name in names.items()}
        kept = {channel: name for channel, name in sorted(merged.items()) if name}
        if any(len(name) > LONGEST_NAME for name in kept.values()):
            raise InputError(f"A channel's name may have at most {LONGEST_NAME} characters.")
        return replace(self, card=self.card.model_copy(update={"names": kept}))

    def name_of(self, channel: int) -> str:
        return self.card.names.get(channel, f"M{channel}")

    def vectors(self, features: Features) -> Vectors:
        """All the channels, pooled as for this model. Features of another recipe are refused."""
        if features.recipe != self.card.recipe:
            raise InputError(
                f"The features are {_described(features.recipe)}, but the model was fitted on "
                f"{_described(self.card.recipe)}. Extract them as for the model, or fit it again."
            )
        return features.pooled(self.card.pooling)

    def semantics(self, features: Features) -> Floats:
        """The selected channels, standardised. A village that gets no style has a row of NaN."""
        return self.classifier.standardised(self.vectors(features)[:, self.card.channels])

    def labels_of(self, features: Features) -> pd.Series:
        """Each village's label, if it has one. Another region's villages may have the same ids."""
        ids = features.villages["village_id"]
        example = pd.Index(list(self.card.labels)).get_indexer(ids)
        rows = np.flatnonzero(example >= 0)
        change = self.vectors(features)[rows] - self.examples.vectors[example[rows]]
        is_same = (
            np.linalg.norm(change / self.examples.spread, axis=1)
            < _SAME_VILLAGE * self.examples.reach
        )
        return ids.where(ids.isin(ids.iloc[rows[is_same]])).map(self.card.labels).astype("str")


def _shapes(card: Card) -> dict[str, tuple[int, ...]]:
    styles, selected, every = len(card.styles), len(card.channels), card.recipe.channels
    return {
        "mean": (selected,),
        "scale": (selected,),
        "weights": (styles, selected),
        "bias": (styles,),
        "vectors": (len(card.labels), every),
        "spread": (every,),
        "reach": (1,),
    }


def _are_sound(tensors: Tensors, card: Card) -> bool:
    return (
        {name: it.shape for name, it in tensors.items()} == _shapes(card)
        and all(it.dtype.kind == "f" and (np.abs(it) < _HUGE).all() for it in tensors.values())
        and all((tensors[name] > 1 / _HUGE).all() for name in ("scale", "spread", "reach"))
    )


def _described(recipe: Recipe) -> str:
    network = recipe.backbone or "the detector"
    return (
        f"{recipe.channels} channels at level {recipe.level} of {network} ({recipe.network}) "
        f"at {recipe.pixel_m:g} m a pixel"
    )
