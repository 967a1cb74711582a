"""Training the block model, on batches of whole blocks."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import torch

from scalewright.geometry.vectors import Indices
from scalewright.learning.exporting import exported
from scalewright.learning.fitting import (
    Batch,
    Course,
    device,
    fit,
    load_into,
    logits_and_truth,
    tensors_of,
)
from scalewright.learning.muon import Muon
from scalewright.operators.block.calibration import WEIGHTS, Examples, calibrated
from scalewright.operators.block.describing import describe
from scalewright.operators.block.inference import GRAPH
from scalewright.operators.block.network import BlockNetwork
from scalewright.operators.block.scene import Scene
from scalewright.operators.kinds import Learnt, Training
from scalewright.operators.lessons import Lesson, main_footprints
from scalewright.operators.scores import best_thresholds

_BATCH = {"cpu": 1_024, "cuda": 2_048}
_FEWEST_BATCHES = 6  # in an epoch
_LONGEST_RUN = 192
# Given many more, the network learns its towns by heart. Few labels still need some steps.
_EPOCHS = 12
_FEWEST_STEPS = 144
_MOST_ROUNDS = 30
_LEARNING_RATE = 8e-3
# With fewer labels than this, fine-tuning takes smaller steps, and so forgets less.
_PLENTY = 100_000
_WEIGHT_DECAY = 0.1
_MOST_EXAMPLES = 5_000


@dataclass(frozen=True)
class _Place:
    """A lesson as the network sees it. A run is rows of one unit that lie together."""

    scene: Scene
    truth: np.ndarray
    training: list[Indices]
    validation: list[Indices]

    @classmethod
    def of(cls, lesson: Lesson, use_roads: bool) -> Self:
        survey, starts = lesson.survey, lesson.survey.plan.units.starts
        scene, footprints, order, _ = describe(survey, 0, len(starts) - 1, use_roads)
        unit, mains = (
            np.repeat(np.arange(len(starts) - 1), np.diff(starts)),
            main_footprints(survey),
        )

        def runs(rows: Indices) -> list[Indices]:
            picked = order[np.isin(footprints[order], mains[rows])]
            wholes = np.split(picked, np.flatnonzero(np.diff(unit[picked])) + 1)
            return [
                whole[k : k + _LONGEST_RUN]
                for whole in wholes
                for k in range(0, len(whole), _LONGEST_RUN)
            ]

        truth = lesson.truth[survey.footprints.rows[footprints]].astype(np.float32)
        return cls(scene, truth, runs(lesson.training_rows), runs(lesson.validation_rows))


def learn(lessons: Sequence[Lesson], training: Training) -> Learnt:
    parameters = training.parameters
    places = list(training.pool.map(lambda it: _Place.of(it, parameters.use_roads), lessons))
    torch.manual_seed(parameters.seed)
    network = BlockNetwork()
    if training.start:
        load_into(network, training.start, WEIGHTS)
    else:
        nodes = torch.from_numpy(np.concatenate([place.scene.nodes for place in places]))
        network.means, network.spreads = nodes.mean(0), nodes.std(0).clamp(min=0.05)

    course = _course(places, training)
    history = fit(network, course, training.regime)
    logits, truth = logits_and_truth(network, course.validation())
    nodes = torch.cat([batch.inputs[0] for batch in course.validation()])
    model = calibrated(network.cpu(), _examples(places, parameters.seed), (nodes, truth), logits)
    probabilities = model.blended(logits, nodes, model.blend).sigmoid().double().numpy()
    example = places[0].scene.around(np.arange(1))._asdict()
    graph = np.frombuffer(exported(model, example, {0: "buildings"}), np.uint8)
    tensors, known = tensors_of(model, "") | {GRAPH: graph}, truth.double().numpy()
    thresholds = best_thresholds(known, probabilities)
    return Learnt(tensors, known, probabilities, thresholds, history, device())


def _course(places: list[_Place], training: Training) -> Course:
    runs = [(place, run) for place in places for run in place.training]
    # A place counts by the root of its size, so that one large town does not set the style.
    sizes = {id(place): sum(map(len, place.training)) for place in places}
    chances = np.array([sizes[id(place)] ** -0.5 for place, _ in runs])
    total = sum(sizes.values())
    chances *= total / (chances @ [len(run) for _, run in runs])
    size = min(_BATCH[device()], math.ceil(total / _FEWEST_BATCHES))
    epochs = training.parameters.epochs or max(_EPOCHS, round(_FEWEST_STEPS * size / total))
    rounds = min(epochs, _MOST_ROUNDS)
    steps = math.ceil(epochs * total / size / rounds)

    def endless(random: np.random.Generator) -> Iterator[tuple[_Place, Indices]]:
        while True:
            times = (chances + random.random(len(runs))).astype(int)
            yield from (runs[k] for k in random.permutation(np.repeat(np.arange(len(runs)), times)))

    held = [(place, run) for place in places for run in place.validation]
    return Course(
        stage="block",
        batches=lambda random: (
            it for _, it in zip(range(steps), _batches(endless(random), size), strict=False)
        ),
        validation=lambda: _batches(held, 4 * size),
        steps=steps,
        rounds=rounds,
        epochs_in_round=epochs / rounds,
        patience=_MOST_ROUNDS // 3,
        learning_rate=_LEARNING_RATE
        * (min(1.0, total / _PLENTY) ** 0.5 if training.start else 1.0),
        optimiser=partial(Muon, weight_decay=_WEIGHT_DECAY),
        anneals=True,
        averages=True,
    )


def _batches(runs: Iterable[tuple[_Place, Indices]], size: int) -> Iterator[Batch]:
    taken, count = [], 0
    for place, run in runs:
        taken.append((place, run))
        count += len(run)
        if count >= size:
            yield _batch(taken)
            taken, count = [], count % size
    if taken:
        yield _batch(taken)


def _batch(runs: list[tuple[_Place, Indices]]) -> Batch:
    scenes, truths, count = [], [], 0
    for place in {id(place): place for place, _ in runs}.values():
        core = np.unique(np.concatenate([run for owner, run in runs if owner is place]))
        scene = place.scene.around(core)
        scenes.append(scene._replace(neighbours=scene.neighbours + count))
        context = (0, len(scene.nodes) - len(core))
        truths.append(np.pad(place.truth[core], (context, (0, 0)), constant_values=np.nan))
        count += len(scene.nodes)
    inputs = [torch.from_numpy(np.concatenate(column)) for column in zip(*scenes, strict=True)]
    return Batch(inputs, torch.from_numpy(np.concatenate(truths)))


def _examples(places: list[_Place], seed: int) -> Examples:
    """Some of the training rows, at random."""
    rows = [(place, np.concatenate(place.training)) for place in places]
    nodes = np.concatenate([place.scene.nodes[own] for place, own in rows])
    truth = np.concatenate([place.truth[own] for place, own in rows])
    some = np.random.default_rng(seed).permutation(len(nodes))[:_MOST_EXAMPLES]
    return torch.from_numpy(nodes[some]), torch.from_numpy(truth[some])
