"""The conditions of a training, and what it reports. This needs no PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel

Tensors = dict[str, np.ndarray]


class Round(BaseModel, frozen=True):
    """One round of training, after which the network was validated."""

    stage: str  # which network, where a model has several
    epochs: float  # of this stage, so far
    cpu_seconds: float  # likewise
    training_loss: float
    validation_loss: float


# The stage, the share of it that is done, and its latest round if one has just ended.
Progress = Callable[[str, float, Round | None], None]


@dataclass(frozen=True)
class Regime:
    seed: int
    cpu_minutes: float | None
    checkpoints: Path | None  # a folder that holds this very training's, if it was interrupted
    workers: int
    progress: Progress
