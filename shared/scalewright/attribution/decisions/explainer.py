"""Explaining the operators that a model of any kind chose for a building."""

from importlib import import_module

import numpy as np

from scalewright.attribution.decisions.explanation import OperatorExplanation
from scalewright.attribution.decisions.places import Places
from scalewright.attribution.decisions.reasons import Reader
from scalewright.attribution.decisions.telling import Decision
from scalewright.attribution.explanation import Progress
from scalewright.attribution.parameters import ExplainParameters
from scalewright.errors import InputError
from scalewright.generalisation.survey import Survey
from scalewright.lineage import LABELS
from scalewright.operators.kinds import PACKAGES
from scalewright.operators.model import OperatorModel
from scalewright.threads import thread_pool


class Explainer:
    def __init__(self, survey: Survey, model: OperatorModel, parameters: ExplainParameters) -> None:
        covered = model.card.thresholds
        if unknown := [it for it in parameters.decisions if it not in covered]:
            raise InputError(
                f"This model does not predict {' or '.join(unknown)}. "
                f"Ask about any of: {', '.join(covered)}."
            )
        self._survey, self._model, self._places = survey, model, Places(survey)
        self._asked = [LABELS.index(it) for it in dict.fromkeys(parameters.decisions)]
        module = import_module(f"{__package__}.{PACKAGES[model.card.parameters.kind]}")
        self._reader: Reader = module.Reader(survey, model)

    def __call__(self, row: int, progress: Progress) -> OperatorExplanation:
        model, place = self._model, self._places[row]
        with thread_pool(1) as pool:
            served = model.probabilities(self._survey, pool, np.array([row]))
        probabilities, is_chosen = served[0], model.decisions(served)[0]
        labels = (
            self._asked or np.flatnonzero(is_chosen).tolist() or [int(np.nanargmax(probabilities))]
        )
        decisions = [
            Decision(
                LABELS[k],
                float(probabilities[k]),
                model.card.thresholds[LABELS[k]],
                bool(is_chosen[k]),
                reasons,
            )
            for k, reasons in zip(labels, self._reader(place, labels, progress), strict=True)
        ]
        progress(1.0)
        return OperatorExplanation(place, model, self._reader.device, decisions)
