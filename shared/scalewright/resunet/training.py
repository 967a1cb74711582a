"""From pairs of maps to a ResU-Net."""

import hashlib
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from scalewright import __version__
from scalewright.errors import InputError
from scalewright.learning.exporting import exported
from scalewright.learning.fitting import Batch, Course, device, fit, tensors_of
from scalewright.learning.muon import Muon
from scalewright.learning.regime import Progress, Regime, Tensors
from scalewright.operators.lessons import groups_of, held_out
from scalewright.parameters import CheckParameters
from scalewright.result import Result
from scalewright.resunet.architecture import Architecture
from scalewright.resunet.card import Card, Taught
from scalewright.resunet.crops import Sample, crops_of
from scalewright.resunet.loss import shape_loss
from scalewright.resunet.model import GRAPH, ShapeModel
from scalewright.resunet.network import WEIGHTS, ResUNet, network_of
from scalewright.resunet.pairs import Examples, Pair
from scalewright.resunet.parameters import Preset, TrainParameters
from scalewright.resunet.views import Ground
from scalewright.threads import thread_pool

FEWEST_BUILDINGS = 20
MOST_BUILDINGS = 1_000_000
_BATCH = {"cpu": 16, "cuda": 64}
# By default a new network sees so many crops, and one that is fine-tuned a tenth of them.
_CROPS = 200_000
_MOST_EPOCHS = 100
_ROUNDS = 20
_MOST_VALIDATION = 640
_LEARNING_RATE, _FINE_RATE = 3e-3, 1e-3
_WEIGHT_DECAY = 0.1


def train(
    pairs: Pair | Mapping[str, Pair],
    *,
    scale: int | str,
    preset: Preset = "slim",
    width: int | None = None,
    boundary_weight: float = TrainParameters().boundary_weight,
    seed: int = 0,
    epochs: int | None = None,
    cpu_minutes: float | None = None,
    start_from: ShapeModel | None = None,
    checkpoints: str | PathLike[str] | None = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> ShapeModel:
    """Train a ResU-Net, on a GPU if there is one. Some blocks are held back to choose its weights.

    Args:
        pairs: Of one place, or of several by name.
        scale: That of the targets, and the only one at which the model may be used.
        preset, width, boundary_weight, seed, epochs, cpu_minutes: See `TrainParameters`.
        start_from: A model of the same preset and width to fine-tune. Its scale may be another.
        checkpoints: A folder to save to after each round. The same training resumes from it.
        workers: The number of threads.
        progress: Called often with the stage, its share done, and any round that has just ended.
    """
    scale, began = CheckParameters.parse(scale=scale).scale, time.process_time()
    parameters = TrainParameters.parse(
        preset=preset,
        width=width,
        boundary_weight=boundary_weight,
        seed=seed,
        epochs=epochs,
        cpu_minutes=cpu_minutes,
    )
    named = {"pair": pairs} if isinstance(pairs, Pair) else dict(pairs)
    architecture = Architecture.of(parameters.preset, parameters.width)
    _check(named, architecture, start_from)
    lessons = [_Lesson.of(*it, scale, architecture, seed, workers) for it in named.items()]
    if max(it.taught.buildings for it in lessons) < FEWEST_BUILDINGS:
        raise InputError(
            f"Training needs at least {FEWEST_BUILDINGS} redrawn buildings in one place; "
            f"there are {max(it.taught.buildings for it in lessons)}."
        )

    torch.manual_seed(seed)
    start = start_from.tensors if start_from else {}
    network = network_of(architecture, start) if start else ResUNet(architecture)
    folder = Path(checkpoints, _digest(lessons, parameters, start)) if checkpoints else None
    regime = Regime(seed, cpu_minutes, folder, workers, progress or (lambda *_: None))
    history = fit(_Hastened(network), _course(lessons, architecture, parameters, start), regime)
    card = Card(
        made_by=__version__,
        scale=scale,
        architecture=architecture,
        parameters=parameters,
        taught=tuple(it.taught for it in lessons),
        started_from=(start_from.card.model_copy(update={"history": ()}),) if start_from else (),
        trained_on=device(),
        # A resumed training has spent time in other processes.
        cpu_seconds=round(max(time.process_time() - began, history[-1].cpu_seconds), 1),
        history=tuple(history),
    )
    return model_of(network, card)


def model_of(network: ResUNet, card: Card) -> ShapeModel:
    side = card.architecture.side_for(0)
    example = {"windows": np.zeros((1, 2, side, side), np.float32)}
    graph = exported(network.cpu(), example, {0: "tiles", 2: "rows", 3: "columns"})
    return ShapeModel(card, tensors_of(network, WEIGHTS) | {GRAPH: np.frombuffer(graph, np.uint8)})


def is_held_back(examples: Examples, seed: int) -> NDArray[np.bool_]:
    """Which examples a training with that seed validates on. They are whole blocks."""
    footprints = examples.survey.footprints.select(examples.footprints)
    return held_out(groups_of(examples.survey)[footprints.rows], footprints.anchors.real, seed)


@dataclass(frozen=True)
class _Lesson:
    taught: Taught
    weight: float
    training: list[Sample]
    validation: list[Sample]

    @classmethod
    def of(
        cls, name: str, pair: Pair, scale: int, architecture: Architecture, seed: int, workers: int
    ) -> Self:
        with thread_pool(workers) as pool:
            examples = Examples.of(pair, scale, pool)
        ground, is_held = Ground(examples.survey, architecture), is_held_back(examples, seed)
        is_usable = np.isin(examples.footprints, ground.drawable)
        training, validation = (
            [
                Sample.of(ground.view(examples.footprints[k]), examples.targets[k])
                for k in np.flatnonzero(is_usable & is_picked)
            ]
            for is_picked in (~is_held, is_held)
        )
        taught = Taught(
            name=name,
            is_engine_made=isinstance(pair.target, Result),
            buildings=is_usable.sum(),
            merged=examples.is_merged[is_usable].sum(),
            with_holes=examples.has_hole[is_usable].sum(),
        )
        return cls(taught, pair.weight * math.sqrt(taught.buildings), training, validation)


class _Hastened(nn.Module):
    """Channels last, and in bfloat16 where the hardware has it: twice as fast to train."""

    def __init__(self, network: ResUNet) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)
        self._has_bfloat16 = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if device() == "cuda"
            else bool(torch.cpu.get_capabilities().get("avx512_bf16"))
        )

    def forward(self, windows: Tensor) -> Tensor:
        with torch.autocast(windows.device.type, torch.bfloat16, enabled=self._has_bfloat16):
            return self.network(windows.contiguous(memory_format=torch.channels_last))


def _course(
    lessons: list[_Lesson], architecture: Architecture, parameters: TrainParameters, start: Tensors
) -> Course:
    weights = [it.weight for it in lessons]
    samples, chances = _pooled([it.training for it in lessons], weights)
    held, held_chances = _pooled([it.validation for it in lessons], weights)
    size = _BATCH[device()] // (4 if architecture.is_padded else 1)
    usual = min(_MOST_EPOCHS, _CROPS / (10 if start else 1) / len(samples))
    epochs = parameters.epochs or usual
    total = math.ceil(epochs * len(samples) / size)
    rounds = min(_ROUNDS, math.ceil(total / _ROUNDS))
    steps = math.ceil(total / rounds)

    def batches(
        among: list[Sample], odds: np.ndarray, count: int, random: np.random.Generator
    ) -> Iterator[Batch]:
        for picks in random.choice(len(among), (count, size), p=odds):
            windows, truth = crops_of([among[k] for k in picks], architecture, random)
            yield Batch([torch.from_numpy(windows)], torch.from_numpy(truth))

    checks = math.ceil(min(len(held), _MOST_VALIDATION * size / _BATCH[device()]) / size)
    return Course(
        stage="resunet",
        batches=partial(batches, samples, chances, steps),
        validation=lambda: batches(held, held_chances, checks, np.random.default_rng(0)),
        steps=steps,
        rounds=rounds,
        epochs_in_round=epochs / rounds,
        patience=rounds,
        learning_rate=_FINE_RATE if start else _LEARNING_RATE,
        optimiser=partial(Muon, weight_decay=_WEIGHT_DECAY),
        anneals=True,
        loss=partial(shape_loss, boundary_weight=parameters.boundary_weight),
    )


def _pooled(
    places: Sequence[list[Sample]], weights: list[float]
) -> tuple[list[Sample], np.ndarray]:
    """All the samples, and the chance of each."""
    interests = [np.array([it.interest for it in place]) for place in places]
    odds = np.concatenate([w * it / it.sum() for w, it in zip(weights, interests, strict=True)])
    return [it for place in places for it in place], odds / odds.sum()


def _check(pairs: dict[str, Pair], architecture: Architecture, start: ShapeModel | None) -> None:
    if not pairs or not all(0 < pair.weight < math.inf for pair in pairs.values()):
        raise InputError("Training needs at least one pair of maps, each with a weight above 0.")
    if (count := sum(len(pair.source) for pair in pairs.values())) > MOST_BUILDINGS:
        raise InputError(
            f"Training takes up to {MOST_BUILDINGS:,} buildings, and these are {count:,}. "
            "Give a few typical regions instead."
        )
    if start and start.card.architecture != architecture:
        raise InputError(
            "The model to start from has another size. Give "
            f"--preset {start.card.parameters.preset} --width {start.card.architecture.width}."
        )


def _digest(lessons: list[_Lesson], parameters: TrainParameters, start: Tensors) -> str:
    """A name for this very training, so that no other resumes from its checkpoints."""
    digest = hashlib.sha256((__version__ + parameters.model_dump_json()).encode())
    for lesson in lessons:
        digest.update(str(lesson.weight).encode())
        for sample in lesson.training:
            digest.update(np.concatenate(sample[:3]).tobytes())
    for name in sorted(start):
        digest.update(start[name].tobytes())
    return digest.hexdigest()[:16]
