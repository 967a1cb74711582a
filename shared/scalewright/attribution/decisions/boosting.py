"""Reading boosted trees, which have no gradients: Shapley values serve for both accounts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from scalewright.attribution.decisions.crediting import parts_of, summed, with_rest
from scalewright.attribution.decisions.measures import measured
from scalewright.attribution.decisions.names import BOOSTING_MEASURES
from scalewright.attribution.decisions.places import Place
from scalewright.attribution.decisions.reasons import ALONE, Account, Reasons
from scalewright.attribution.decisions.shapley import ORDERS
from scalewright.attribution.explanation import Progress
from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Floats, Indices
from scalewright.network import Network
from scalewright.operators.boosting.features import features_of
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
        def logits(features: Floats) -> Floats:
            return np.array([self._forest.logits(features[None], it)[0] for it in labels], float)

        def logits_with(footprints: Indices, network: Network) -> Floats:
            sited = place.survey.footprints.select(footprints)
            survey = replace(place.survey, sited=sited, network=network)
            return logits(self._features(survey, place.row))

        progress(0.0)
        own = self._features(place.survey, place.row)
        ends = np.c_[logits_with(np.array([place.footprint]), place.network([])), logits(own)]
        parts = parts_of(place, place.near, logits_with)
        measures = measured(BOOSTING_MEASURES, own, place.metres_per_mm, self._use_roads)
        for k, (alone, logit) in enumerate(ends.tolist()):
            credits = with_rest({thing: it[k] for thing, it in parts.items()}, logit - alone)
            values = self._forest.contributions(own[None], labels[k])[0]
            pushes = {it: float(values[list(it.columns)].sum()) for it in measures}
            yield Reasons(
                Account("sampled SHAP", ALONE, alone, logit, ORDERS, summed(place, credits)),
                Account("exact TreeSHAP", _MEAN, float(values[-1]), logit, None, pushes),
                None,
                {"features": values[:-1]},
            )

    def _features(self, survey: Survey, row: int) -> Floats:
        with thread_pool(1) as pool:
            return features_of(survey, np.array([row]), pool, use_roads=self._use_roads)[0]
