"""The kinds of model. Each has a module that learns, and one that predicts without training."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from scalewright.extras import needing_models
from scalewright.operators.card import Card, Round
from scalewright.operators.parameters import Kind, TrainParameters

if TYPE_CHECKING:
    from scalewright.generalisation.survey import Survey
    from scalewright.geometry.vectors import Floats, Indices
    from scalewright.operators.lessons import Lesson

Tensors = dict[str, np.ndarray]
# The stage, the share of it that is done, and its latest round if one has just ended.
Progress = Callable[[str, float, Round | None], None]

_PACKAGES = {"block": "block", "xgboost": "boosting"} | dict.fromkeys(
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


def learn(lessons: Sequence["Lesson"], training: Training) -> Learnt:
    return _part(training.parameters.kind, "learning").learn(lessons, training)


def predictor_of(card: Card, tensors: Tensors) -> Predictor:
    return _part(card.parameters.kind, "inference").Predictor(card, tensors)


def _part(kind: Kind, name: str) -> Any:
    return needing_models(f"scalewright.operators.{_PACKAGES[kind]}.{name}")
