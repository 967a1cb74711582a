"""A trained model, and its file: one safetensors file, with the card as JSON in its header."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import pydantic
from numpy.typing import NDArray

from scalewright.errors import InputError
from scalewright.extras import needing_models
from scalewright.files.destination import staging
from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Floats, Indices
from scalewright.lineage import LABELS
from scalewright.operators.card import FORMAT_VERSION, Card
from scalewright.operators.kinds import Predictor, Tensors, predictor_of
from scalewright.operators.parameters import SHIPPED

_CARD = "scalewright.operators"
SHIPPED_FILE = Path(__file__).with_name("shipped.safetensors")
# Coarser than the rounding of any runtime, so that a batch's size or a device rarely shows.
_DECIMALS = 4
# Within this ratio of a scale that it has learnt, a model needs no warning.
_LIKE_SCALE = 1.2


class _Version(pydantic.BaseModel):
    format_version: int


@dataclass(frozen=True, eq=False)
class OperatorModel:
    """Says which operators each building needs."""

    card: Card
    tensors: Tensors

    @classmethod
    def load(cls, path: str | PathLike[str] = SHIPPED) -> "OperatorModel":
        """Open a model's file, or by default the shipped model. Nothing in it is unpickled."""
        return _shipped() if str(path) == SHIPPED else cls._read(Path(path))

    @classmethod
    def _read(cls, path: Path) -> Self:
        safetensors = needing_models("safetensors")
        if not path.is_file():
            raise InputError(f"There is no model file {path}. The shipped model is {SHIPPED!r}.")
        try:
            with safetensors.safe_open(path, "numpy") as file:
                text = (file.metadata() or {})[_CARD]
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            if (version := _Version.model_validate_json(text).format_version) > FORMAT_VERSION:
                raise InputError(
                    f"{path} is a model of format {version}, from a later release. Upgrade."
                )
            return cls(Card.model_validate_json(text), tensors)
        except (safetensors.SafetensorError, OSError, KeyError, pydantic.ValidationError):
            raise InputError(
                f"{path} is damaged, or is not a model from `scalewright operators train`."
            ) from None

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        path, metadata = Path(path), {_CARD: self.card.model_dump_json()}
        content = needing_models("safetensors.numpy").save(self.tensors, metadata)
        with staging([path], overwrite=overwrite) as folder:
            (folder / path.name).write_bytes(content)

    @property
    def device(self) -> str:
        """Where it runs: cuda or cpu."""
        return self._predictor.device

    def probabilities(self, survey: Survey, pool: Executor, rows: Indices | None = None) -> Floats:
        """For each row, or those given, the probability of each of `LABELS`.

        It is NaN for an operator that the model does not cover.
        """
        rows = np.arange(len(survey)) if rows is None else rows
        # A row with no footprint of its own can only be eliminated.
        probabilities = np.tile(np.equal(LABELS, "elimination").astype(float), (len(rows), 1))
        if (has_footprint := np.isin(rows, survey.footprints.rows)).any():
            probabilities[has_footprint] = self._predictor(survey, rows[has_footprint], pool)
        probabilities[:, np.isnan(self._thresholds)] = np.nan
        return probabilities.round(_DECIMALS)

    def decisions(self, probabilities: Floats) -> NDArray[np.bool_]:
        return decided(probabilities, self._thresholds)

    def notes(self, scale: int) -> tuple[str, ...]:
        scales = self.card.scales
        if scales[0] / _LIKE_SCALE <= scale <= scales[-1] * _LIKE_SCALE:
            return ()
        learnt = " to ".join(f"1:{it:,}" for it in sorted({scales[0], scales[-1]}))
        return (f"The model has learnt from maps at {learnt}, and may be wrong at 1:{scale:,}.",)

    @property
    def _thresholds(self) -> Floats:
        return np.array([self.card.thresholds.get(name, np.nan) for name in LABELS])

    @cached_property
    def _predictor(self) -> Predictor:
        return predictor_of(self.card, self.tensors)


def decided(probabilities: Floats, thresholds: Floats) -> NDArray[np.bool_]:
    """Those that reach their thresholds, but never elimination together with another."""
    decisions, k = probabilities >= thresholds, LABELS.index("elimination")
    is_dropped = decisions[:, k] & (np.where(decisions, probabilities, 0).argmax(axis=1) == k)
    decisions[is_dropped] = False
    decisions[:, k] = is_dropped
    return decisions


@cache
def _shipped() -> OperatorModel:
    return OperatorModel._read(SHIPPED_FILE)
