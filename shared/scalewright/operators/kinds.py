"""The kinds of model. Each has a module that learns, and one that predicts without training."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from scalewright.extras import needing_models
from scalewright.learning.regime import Progress, Regime, Round, Tensors
from scalewright.operators.card import Card
from scalewright.operators.parameters import Kind, TrainParameters

if TYPE_CHECKING:
    from scalewright.generalisation.survey import Survey
    from scalewright.geometry.vectors import Floats, Indices
    from scalewright.operators.lessons import Lesson

PACKAGES = {"block": "block", "xgboost": "boosting"} | dict.fromkeys(
    ("raster", "graph", "fused"), "paper"
)


@dataclass(frozen=True)
class Training:
    """How one model is to be trained."""

    parameters: TrainParameters
    start: Tensors  # of the models to start from; empty if there are none
    checkpoints: Path | None  # a folder that holds this very training's, if it was interrupted
    pool: Executor
    workers: int
    progress: Progress

    @property
    def regime(self) -> Regime:
        seed, minutes = self.parameters.seed, self.parameters.cpu_minutes
        return Regime(seed, minutes, self.checkpoints, self.workers, self.progress)


class Learnt(NamedTuple):
    tensors: Tensors
    # For the lessons' validation rows, or some: each of `LABELS`, with NaN for any not covered.
    truth: "Floats"
    probabilities: "Floats"
    thresholds: dict[str, float]
    history: Sequence[Round]
    device: str


class Predictor(Protocol):
    device: str  # cpu or cuda

    def __call__(self, survey: "Survey", rows: "Indices", pool: Executor) -> "Floats":
        """For those rows, which all have a footprint, the probability of each of `LABELS`."""


def learner_of(kind: Kind) -> Callable[[Sequence["Lesson"], Training], Learnt]:
    return _part(kind, "learning").learn


def predictor_of(card: Card, tensors: Tensors) -> Predictor:
    return _part(card.parameters.kind, "inference").Predictor(card, tensors)


def _part(kind: Kind, name: str) -> Any:
    return needing_models(f"scalewright.operators.{PACKAGES[kind]}.{name}")
