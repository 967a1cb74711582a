"""From labels to a model of any kind."""

import hashlib
import time
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

import numpy as np

from scalewright import __version__
from scalewright.errors import InputError
from scalewright.learning.regime import Progress, Tensors
from scalewright.lineage import LABELS
from scalewright.operators.card import Card, Taught
from scalewright.operators.kinds import Training, learner_of
from scalewright.operators.labels import Labels
from scalewright.operators.lessons import Lesson
from scalewright.operators.model import OperatorModel, decided
from scalewright.operators.parameters import Kind, TrainParameters
from scalewright.operators.scores import matthews_by_label
from scalewright.threads import thread_pool

FEWEST_LABELS = 20
MOST_BUILDINGS = 2_000_000
# The kinds that a model of each kind can start from.
_STARTS = {"xgboost": (), "fused": ("raster", "graph", "fused")}


def train(
    labels: Labels | Mapping[str, Labels],
    *,
    kind: Kind = "block",
    seed: int = 0,
    epochs: int | None = None,
    cpu_minutes: float | None = None,
    use_roads: bool = True,
    start_from: OperatorModel | Iterable[OperatorModel] = (),
    checkpoints: str | PathLike[str] | None = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> OperatorModel:
    """Train a model, on a GPU if there is one. Some blocks are held back to validate it.

    Args:
        labels: Of one place, or of several by name. Their scales may differ.
        kind, seed, epochs, cpu_minutes, use_roads: See `TrainParameters`.
        start_from: A model to fine-tune. A fused model takes a raster and a graph model.
        checkpoints: A folder to save to after each round. The same training resumes from it.
        workers: The number of threads.
        progress: Called often with the stage, its share done, and any round that has just ended.
    """
    parameters = TrainParameters.parse(
        kind=kind, seed=seed, epochs=epochs, cpu_minutes=cpu_minutes, use_roads=use_roads
    )
    named = {"labels": labels} if isinstance(labels, Labels) else dict(labels)
    starts = [start_from] if isinstance(start_from, OperatorModel) else list(start_from)
    start = _start(parameters.kind, starts)
    if (count := sum(len(it.buildings) for it in named.values())) > MOST_BUILDINGS:
        raise InputError(
            f"Training takes up to {MOST_BUILDINGS:,} buildings, and these are {count:,}. "
            "Label a few typical regions instead."
        )

    learn, began = learner_of(parameters.kind), time.process_time()
    with thread_pool(workers) as pool:
        lessons = [Lesson.of(it, parameters.seed, pool) for it in named.values()]
        _require_enough(lessons)
        folder = Path(checkpoints, _digest(lessons, parameters, start)) if checkpoints else None
        training = Training(parameters, start, folder, pool, workers, progress or (lambda *_: None))
        learnt = learn([it for it in lessons if len(it.training_rows)], training)

    is_known = dict(zip(LABELS, _is_known(lessons), strict=True))
    thresholds = {name: value for name, value in learnt.thresholds.items() if is_known[name]}
    limits = np.array([thresholds.get(name, np.nan) for name in LABELS])
    scores = matthews_by_label(learnt.truth, decided(learnt.probabilities, limits))
    in_stages = {it.stage: it.cpu_seconds for it in learnt.history}
    card = Card(
        made_by=__version__,
        parameters=parameters,
        thresholds=thresholds,
        taught=tuple(
            Taught(name=name, scale=it.scale, origins=dict(it.buildings["origin"].value_counts()))
            for name, it in named.items()
        ),
        started_from=tuple(it.card.model_copy(update={"history": ()}) for it in starts),
        trained_on=learnt.device,
        # A resumed training has spent time in other processes.
        cpu_seconds=round(max(time.process_time() - began, sum(in_stages.values())), 1),
        history=tuple(learnt.history),
        validation_mcc={name: scores[name] for name in thresholds},
    )
    return OperatorModel(card, learnt.tensors)


def _start(kind: Kind, models: list[OperatorModel]) -> Tensors:
    kinds = [model.card.parameters.kind for model in models]
    if len(set(kinds)) < len(kinds) or not set(kinds) <= set(_STARTS.get(kind, (kind,))):
        raise InputError(f"A {kind} model cannot start from these kinds: {', '.join(kinds)}.")
    return {name: tensor for model in models for name, tensor in model.tensors.items()}


def _is_known(lessons: list[Lesson]) -> np.ndarray:
    return np.any([~np.isnan(it.truth[it.training_rows]).all(axis=0) for it in lessons], axis=0)


def _require_enough(lessons: list[Lesson]) -> None:
    count = sum(len(it.training_rows) + len(it.validation_rows) for it in lessons)
    if count < FEWEST_LABELS or not any(len(it.validation_rows) for it in lessons):
        raise InputError(
            f"Training needs at least {FEWEST_LABELS} labelled buildings in one place; "
            f"there are {count}."
        )


def _digest(lessons: list[Lesson], parameters: TrainParameters, start: Tensors) -> str:
    """A name for this very training, so that no other resumes from its checkpoints."""
    digest = hashlib.sha256((__version__ + parameters.model_dump_json()).encode())
    for lesson in lessons:
        survey = lesson.survey
        digest.update(str(survey.brief.scale).encode())
        for array in (survey.footprints.hashes, *survey.network[:2], lesson.truth):
            digest.update(array.tobytes())
    for name in sorted(start):
        digest.update(start[name].tobytes())
    return digest.hexdigest()[:16]
