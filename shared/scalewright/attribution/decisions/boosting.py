"""Reading boosted trees, which know their surroundings only by a few measures."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from scalewright.attribution.decisions.crediting import Shares, summed
from scalewright.attribution.decisions.measures import Measure, measured
from scalewright.attribution.decisions.names import BOOSTING_MEASURES
from scalewright.attribution.decisions.places import Place, Thing
from scalewright.attribution.decisions.reasons import ALONE, Account, Reasons
from scalewright.attribution.decisions.shapley import shapley
from scalewright.attribution.explanation import Progress
from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Floats
from scalewright.operators.boosting.features import FEATURES, features_of
from scalewright.operators.boosting.inference import Forest
from scalewright.operators.model import OperatorModel
from scalewright.threads import thread_pool

_MEAN = "the mean log-odds of the buildings that the model learnt from"


class Reader:
    device = "cpu"

    def __init__(self, survey: Survey, model: OperatorModel) -> None:
        self._forest, self._use_roads = Forest(model.tensors), model.card.parameters.use_roads

    def __call__(
        self, place: Place, labels: Sequence[int], progress: Progress
    ) -> Iterator[Reasons]:
        def features_with(is_kept: np.ndarray, roads: list[Thing]) -> Floats:
            sited = place.survey.footprints.select(place.near[is_kept])
            return self._features(
                replace(place.survey, sited=sited, network=place.network(roads)), place.row
            )

        def logits(batch: Tensor) -> Tensor:
            columns = [self._forest.logits(batch.numpy(), it) for it in labels]
            return torch.tensor(np.column_stack(columns))

        own, alone = (
            self._features(place.survey, place.row),
            features_with(place.near == place.footprint, []),
        )
        shares = Shares(place, place.near, features_with, own - alone)
        singly = [Measure(name, [k]).of(own, 1) for k, name in enumerate(FEATURES)]
        ways = shapley(logits, torch.tensor(own), torch.tensor(alone), singly, progress, ALONE)
        measures = measured(BOOSTING_MEASURES, own, place.metres_per_mm, self._use_roads)
        for label, way in zip(labels, ways, strict=True):
            values = self._forest.contributions(own[None], label)[0]
            pushes = {it: float(values[list(it.columns)].sum()) for it in measures}
            credits = shares.credits(np.array(list(way.pushes.values())))
            yield Reasons(
                Account(
                    way.method,
                    ALONE,
                    way.baseline_logit,
                    way.logit,
                    way.steps,
                    summed(place, credits),
                ),
                Account("exact TreeSHAP", _MEAN, float(values[-1]), way.logit, None, pushes),
                None,
                {"features": values[:-1]},
            )

    def _features(self, survey: Survey, row: int) -> Floats:
        with thread_pool(1) as pool:
            return features_of(survey, np.array([row]), pool, use_roads=self._use_roads)[0]
