"""The jobs of village classification. Their code needs an extra, so a task loads it when run."""

from collections.abc import Callable
from typing import Any

from scalewright.extras import needing_models
from scalewright_workers.stages import START, WAITING_FOR_GPU, Stage, Work
from scalewright_workers.villages import ordering


def _loaded(module: str, function: str) -> Callable[[Work], Any]:
    def run(work: Work) -> Any:
        return getattr(needing_models(f"{__name__}.{module}"), function)(work)

    return run


def _on_gpu(name: str, module: str, split: Callable[[Work], Any], weight: float) -> Stage:
    return Stage(name, WAITING_FOR_GPU, _loaded(module, name), split, weight, lambda _: "gpu")


_STARTING = Stage(START, "Starting", _loaded("gathering", "start"))
_EXTRACTING = [
    _on_gpu(ordering.LEVEL, "extracting", ordering.if_level_is_open, 5),
    _on_gpu(ordering.PARTS, "extracting", ordering.runs_of_villages, 80),
    Stage(ordering.JOIN, "Storing the features", _loaded("gathering", "join"), ordering.if_new),
]
_FITTING = _on_gpu(ordering.FIT, "fitting", ordering.if_fitting, 5)

DETECT = [
    Stage(START, "Starting", lambda _: None, weight=0),
    _on_gpu("detect", "detecting", lambda _: [{}], 1),
]
EXTRACT = [_STARTING, *_EXTRACTING]
FIT = [_STARTING, _FITTING]
REPORT = [_STARTING, *_EXTRACTING, _FITTING, _on_gpu("report", "reporting", lambda _: [{}], 10)]
