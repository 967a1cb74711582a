"""A trained model, and its file: one safetensors file, with the card as JSON in its header."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache, cached_property
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Floats, Indices
from scalewright.learning.model_files import ModelFormat
from scalewright.learning.regime import Tensors
from scalewright.lineage import LABELS
from scalewright.operators.card import FORMAT_VERSION, Card
from scalewright.operators.kinds import Predictor, predictor_of
from scalewright.parameters import SHIPPED

_FORMAT = ModelFormat("operators", Card, FORMAT_VERSION, "operators train")
SHIPPED_FILE = Path(__file__).with_name("shipped.safetensors")
# Coarser than the rounding of any runtime, so that a batch's size or a device rarely shows.
_DECIMALS = 4
# Within this ratio of a scale that it has learnt, a model needs no warning.
_LIKE_SCALE = 1.2


@dataclass(frozen=True, eq=False)
class OperatorModel:
    """Says which operators each building needs."""

    card: Card
    tensors: Tensors

    @classmethod
    def load(cls, path: str | PathLike[str] = SHIPPED) -> "OperatorModel":
        """Open a model's file, or by default the shipped model. Nothing in it is unpickled."""
        return _shipped() if str(path) == SHIPPED else cls(*_FORMAT.read(Path(path)))

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        _FORMAT.write(self.card, self.tensors, Path(path), overwrite=overwrite)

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
    return OperatorModel(*_FORMAT.read(SHIPPED_FILE))
