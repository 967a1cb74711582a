"""What a trained model says of itself."""

from typing import Self

from pydantic import BaseModel

from scalewright.learning.regime import Round
from scalewright.operators.parameters import TrainParameters

FORMAT_VERSION = 1


class Taught(BaseModel, frozen=True):
    """One set of labels that the model has learnt from."""

    name: str
    scale: int
    origins: dict[str, int]  # how many buildings had their labels from where


class Card(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    made_by: str  # the release
    parameters: TrainParameters
    # An operator is predicted where its probability is at least this. The model covers no others.
    thresholds: dict[str, float]
    taught: tuple[Taught, ...]
    started_from: tuple[Self, ...] = ()
    trained_on: str  # cpu or cuda
    cpu_seconds: float
    history: tuple[Round, ...] = ()
    validation_mcc: dict[str, float | None] = {}

    @property
    def scales(self) -> list[int]:
        return sorted({labels.scale for labels in self.taught})
