"""Probabilities from one of the paper's models."""

from concurrent.futures import Executor

import numpy as np
import torch

from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Floats, Indices
from scalewright.learning import fitting
from scalewright.learning.regime import Tensors
from scalewright.lineage import LABELS
from scalewright.operators.card import Card
from scalewright.operators.paper.inputs import Inputs
from scalewright.operators.paper.networks import OPERATORS, Classifier
from scalewright.operators.paper.scenes import Scenes

COVERED = [LABELS.index(name) for name in OPERATORS]
_BATCH = {"cpu": 32, "cuda": 512}


class Predictor:
    """Between calls it keeps only the last survey's division into blocks.

    So a call with one row builds that building's raster and graph from geometry, as the paper does.
    """

    def __init__(self, card: Card, tensors: Tensors) -> None:
        self.device, self._use_roads = fitting.device(), card.parameters.use_roads
        self._network = classifier_of(card, tensors)
        self._scenes: Scenes | None = None

    def __call__(self, survey: Survey, rows: Indices, pool: Executor) -> Floats:
        scenes = self._scenes
        if scenes is None or scenes.survey is not survey:
            scenes = self._scenes = Scenes(survey, pool, use_roads=self._use_roads)
        inputs = Inputs([scenes])
        return probabilities_of(self._network, inputs, inputs.samples(0, rows))


def classifier_of(card: Card, tensors: Tensors) -> Classifier:
    """On the device, and set to evaluate."""
    network = Classifier(card.parameters.kind)
    for prefix, part in network.parts.items():
        fitting.load_into(part, tensors, prefix)
    return network.to(fitting.device()).eval()


@torch.no_grad()
def probabilities_of(network: Classifier, inputs: Inputs, samples: Indices) -> Floats:
    """Of each of `LABELS`, from a network that is on the device and set to evaluate."""
    device, probabilities = fitting.device(), np.full((len(samples), len(LABELS)), np.nan)
    by_scene = np.lexsort(samples.T[::-1])
    for start in range(0, len(samples), _BATCH[device]):
        batch = by_scene[start : start + _BATCH[device]]
        logits = network(*(it.to(device) for it in inputs.of(samples[batch], list(network.trunks))))
        probabilities[batch[:, None], COVERED] = logits.sigmoid().cpu().numpy()
    return probabilities
