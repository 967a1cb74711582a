"""Training the paper's models."""

from collections.abc import Sequence

import numpy as np
import torch

from scalewright.errors import InputError
from scalewright.geometry.vectors import Indices
from scalewright.learning import fitting
from scalewright.learning.regime import Round, Tensors
from scalewright.lineage import LABELS
from scalewright.operators.kinds import Learnt, Training
from scalewright.operators.lessons import Lesson
from scalewright.operators.paper.courses import Examples, InputsOf, course_of
from scalewright.operators.paper.inference import COVERED, probabilities_of
from scalewright.operators.paper.inputs import Inputs
from scalewright.operators.paper.networks import MODALITIES, Classifier, GraphTrunk, Heads
from scalewright.operators.paper.scenes import Scenes
from scalewright.operators.paper.thresholds import threshold_of

_MOST_FOR_THRESHOLDS = 3_000
_MOST_FOR_SCALING = 256


def learn(lessons: Sequence[Lesson], training: Training) -> Learnt:
    parameters = training.parameters
    inputs = Inputs(
        [Scenes(it.survey, training.pool, use_roads=parameters.use_roads) for it in lessons]
    )
    random = np.random.default_rng(parameters.seed)
    taught = _examples(lessons, [it.training_rows for it in lessons], inputs, random)
    held_out = _examples(lessons, [it.validation_rows for it in lessons], inputs, random)
    teacher = _Teacher(inputs, taught, held_out, training)
    network = teacher.fused() if parameters.kind == "fused" else teacher.single(parameters.kind)

    samples, truth = held_out.select(slice(_MOST_FOR_THRESHOLDS))
    probabilities = probabilities_of(network.eval(), inputs, samples)
    thresholds = {LABELS[k]: threshold_of(truth[:, k], probabilities[:, k]) for k in COVERED}
    return Learnt(
        _tensors_of(network), truth, probabilities, thresholds, teacher.history, fitting.device()
    )


def _examples(
    lessons: Sequence[Lesson], rows: Sequence[Indices], inputs: Inputs, random: np.random.Generator
) -> Examples:
    """Of those rows of each lesson, the ones that were not eliminated, shuffled."""
    samples = np.concatenate([inputs.samples(town, it) for town, it in enumerate(rows)])
    truth = np.concatenate([lesson.truth[it] for lesson, it in zip(lessons, rows, strict=True)])
    is_usable = truth[:, LABELS.index("elimination")] != 1
    is_usable &= ~np.isnan(truth[:, COVERED]).all(axis=1)
    if not is_usable.any():
        raise InputError(
            "The paper's models learn only from labelled buildings that were not eliminated, and "
            "there are too few of those. Label a larger area, or train a block model."
        )
    return Examples(samples, truth).select(random.permutation(np.flatnonzero(is_usable)))


def _tensors_of(network: Classifier) -> Tensors:
    parts = (fitting.tensors_of(part, prefix) for prefix, part in network.parts.items())
    return {name: tensor for part in parts for name, tensor in part.items()}


class _Teacher:
    """Takes a model through its stages. Each may start from what is known by then."""

    def __init__(
        self, inputs: Inputs, taught: Examples, held_out: Examples, training: Training
    ) -> None:
        self._inputs, self._taught, self._held_out = inputs, taught, held_out
        self._training, self._known = training, dict(training.start)
        self.history: list[Round] = []

    def single(self, modality: str) -> Classifier:
        network = self._started(modality)
        trunk = network.trunks[modality]
        if isinstance(trunk, GraphTrunk) and not self._knows("graph.trunk."):
            trunk.standardise(self._inputs.graphs(self._taught.samples[:_MOST_FOR_SCALING]))
        self._fit(network, modality, lambda samples: self._inputs.of(samples, [modality]))
        self._known |= _tensors_of(network)
        return network

    def fused(self) -> Classifier:
        for modality in MODALITIES["fused"]:
            if not self._knows(f"{modality}.trunk."):
                self.single(modality)
        network = self._started("fused").to(fitting.device()).eval()
        if not self._knows("fused.heads."):
            # The graph's heads have seen far more buildings than these can in the same time.
            fitting.load_into(heads := Heads(GraphTrunk.width), self._known, "graph.heads.")
            network.heads.start_as(heads)
        self._fit(network.heads, "fused", _Embeddings(network, self._inputs))
        return network

    def _knows(self, prefix: str) -> bool:
        return any(name.startswith(prefix) for name in self._known)

    def _started(self, kind: str) -> Classifier:
        torch.manual_seed(self._training.parameters.seed)
        network = Classifier(kind)
        for prefix, part in network.parts.items():
            if self._knows(prefix):
                fitting.load_into(part, self._known, prefix)
        return network

    def _fit(self, network: torch.nn.Module, stage: str, inputs_of: InputsOf) -> None:
        course = course_of(
            stage, self._taught, self._held_out, inputs_of, self._training.parameters
        )
        self.history += fitting.fit(network, course, self._training.regime)


class _Embeddings:
    """What the frozen trunks make of each building. It is computed when first asked for."""

    def __init__(self, network: Classifier, inputs: Inputs) -> None:
        self._network, self._inputs = network, inputs
        self._kept: dict[tuple[int, ...], torch.Tensor] = {}

    @torch.no_grad()
    def __call__(self, samples: Indices) -> list[torch.Tensor]:
        keys = list(map(tuple, samples.tolist()))
        if new := sorted({it for it in keys if it not in self._kept}):
            inputs = self._inputs.of(np.array(new), MODALITIES["fused"])
            embeddings = self._network.embed(*(it.to(fitting.device()) for it in inputs))
            self._kept.update(zip(new, embeddings.half().cpu(), strict=True))
        return [torch.stack([self._kept[it] for it in keys])]
