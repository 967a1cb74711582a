"""What a style model says of itself, and its file."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from scalewright.learning.model_files import ModelFormat
from scalewright.villages.features import Recipe
from scalewright.villages.labels import LONGEST_NAME
from scalewright.villages.parameters import MOST_CHANNELS, Pooling

FORMAT_VERSION = 1
MOST_STYLES = 50
MOST_LABELS = 5_000

Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME, pattern=r"^[^\x00\t\r\n]+$")]
Share = Annotated[float, Field(ge=0, le=1)]


class Card(BaseModel, frozen=True, allow_inf_nan=False):
    format_version: int = FORMAT_VERSION
    made_by: str  # the release
    recipe: Recipe
    pooling: Pooling
    resamples: int
    seed: int
    styles: tuple[Name, ...] = Field(min_length=2, max_length=MOST_STYLES)
    channels: tuple[int, ...] = Field(min_length=1, max_length=MOST_CHANNELS)
    names: dict[int, Name] = {}  # the user's own, for some of the channels
    importance: tuple[tuple[float, ...], ...]  # mean |SHAP|, for each style and each of `channels`
    stability: tuple[Share, ...]  # for each of `channels`
    labels: dict[str, Name] = Field(max_length=MOST_LABELS)  # the style of each labelled village
    # Both are cross-validated, and missing if no style has two labels.
    accuracy: Share | None
    confusion: tuple[tuple[int, ...], ...] | None  # a row for each label, a column for each answer
    notes: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        styles, channels = len(self.styles), len(self.channels)
        if not (
            len({it.casefold() for it in self.styles}) == styles
            and set(self.labels.values()) == set(self.styles)
            and len(set(self.channels)) == len(self.stability) == channels
            and all(0 <= it < self.recipe.channels for it in (*self.channels, *self.names))
            and _lengths(self.importance) == [channels] * styles
            and (self.confusion is None or _lengths(self.confusion) == [styles] * styles)
        ):
            raise ValueError("its styles, channels and labels do not agree")
        return self


def _lengths(rows: Iterable[tuple[float, ...]]) -> list[int]:
    return [len(row) for row in rows]


FORMAT = ModelFormat("styles", Card, FORMAT_VERSION, "villages fit")
