"""What a trained ResU-Net says of itself."""

from typing import Self

from pydantic import BaseModel

from scalewright.errors import InputError
from scalewright.learning.regime import Round
from scalewright.resunet.architecture import Architecture
from scalewright.resunet.parameters import TrainParameters

FORMAT_VERSION = 1


class Taught(BaseModel, frozen=True):
    """One pair of maps that the model has learnt from."""

    name: str
    is_engine_made: bool
    buildings: int
    merged: int  # of the buildings, those that the target merges with another
    with_holes: int  # and those that have a courtyard on either map


class Card(BaseModel, frozen=True):
    format_version: int = FORMAT_VERSION
    made_by: str  # the release
    scale: int  # of the maps that it draws
    architecture: Architecture
    parameters: TrainParameters
    taught: tuple[Taught, ...]
    started_from: tuple[Self, ...] = ()
    trained_on: str  # cpu or cuda
    cpu_seconds: float
    history: tuple[Round, ...] = ()

    def require_scale(self, scale: int) -> None:
        if scale != self.scale:
            raise InputError(
                f"The shape model draws maps at 1:{self.scale:,}, not 1:{scale:,}. Use that scale, "
                "or train a model for this one with `scalewright resunet train`."
            )
