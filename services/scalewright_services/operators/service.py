"""The operators service: a small prediction is answered at once, and all else becomes a job."""

from fastapi import APIRouter

from scalewright_services.common.building import service
from scalewright_services.common.examples import EXAMPLES
from scalewright_services.common.executing import AtOnce, Capability, Executor
from scalewright_services.operators import immediate, queued
from scalewright_services.operators.declaration import (
    LABEL,
    PREDICT,
    TRAIN,
    LabelExecution,
    PredictExecution,
    Predictions,
    TrainExecution,
)

PROCESSES = (PREDICT, LABEL, TRAIN)

_LABELLING = {"name": "town-25k", "source": "town", "target": "town-map", "scale": 25_000}
_TRAINING = {"name": "style", "labels": ["town-25k"], "start_from": ["shipped"], "epochs": 5}

router = APIRouter(tags=["Operators"])
_executor = Executor(router)
_executor.offer(
    Capability(
        PREDICT, PredictExecution, EXAMPLES, queued.predict, AtOnce(Predictions, immediate.predict)
    ),
    "/operators/predict",
    "A few buildings in the request are answered with their operators. All else makes a job.",
)
_executor.offer(
    Capability(LABEL, LabelExecution, {"Two data sets": _LABELLING}, queued.label),
    "/operators/label",
    "Start a job that derives a label set from two maps of one area.",
)
_executor.offer(
    Capability(TRAIN, TrainExecution, {"Fine-tuning": _TRAINING}, queued.train),
    "/operators/train",
    "Start a job that trains the next version of a model on label sets.",
)


@service("operators", router, require_warm=_executor.warmth.require)
class Operators:
    """Says which operators each building needs."""

    def __init__(self) -> None:
        _executor.warm_up(immediate.exercise)
