"""What the tasks of a job about villages work from, and which of its stages it needs."""

from collections.abc import Callable
from typing import Any, Self
from uuid import UUID

from pydantic import BaseModel

from scalewright.api import ModelUsed
from scalewright.cores import usable_cores
from scalewright_db import tasks
from scalewright_db.datasets import Dataset
from scalewright_db.settings import settings
from scalewright_db.tasks import Payload
from scalewright_workers.inputs import VillagesInputs, inputs_of
from scalewright_workers.stages import START, Work

LEVEL, PARTS, JOIN, FIT = "level", "extract", "join", "fit"
# A village takes as long to extract as so many buildings would take in the slowest other task.
_BUILDINGS_A_VILLAGE = 625
# A task may take any time, but not so long without a step.
_SILENT_SECONDS = 3600


class Order(BaseModel, frozen=True):
    inputs: VillagesInputs
    villages: Dataset
    features: UUID  # the job that holds them, which may be this one

    @classmethod
    def of(cls, work: Work) -> Self:
        return cls(inputs=inputs_of(work.job), **work.output_of(START))

    def model(self, work: Work) -> ModelUsed | None:
        """The style model that the job was given, or has fitted by now."""
        fitted = outcome_of(work, FIT)
        return ModelUsed(**fitted["model"]) if fitted else self.inputs.model

    def outputs(self) -> dict[str, Any]:
        return {"villages": self.villages.id, "features": self.features}


def outcome_of(work: Work, stage: str) -> Any:
    """What an earlier stage's only task returned, or None if the stage was skipped."""
    return next(iter(list(tasks.outputs(work.connection, work.job.id, stage))), None)


def if_new(work: Work) -> list[Payload]:
    return [] if Order.of(work).inputs.features else [{}]


def if_level_is_open(work: Work) -> list[Payload]:
    inputs = Order.of(work).inputs
    return if_new(work) if inputs.extraction.parameters.level == "auto" else []


def if_fitting(work: Work) -> list[Payload]:
    return [{}] if Order.of(work).inputs.fitting else []


def runs_of_villages(work: Work) -> list[Payload]:
    count = Order.of(work).villages.contents.count if if_new(work) else 0
    size = max(settings().task_size // _BUILDINGS_A_VILLAGE, 1)
    return [{"rows": [at, min(at + size, count)]} for at in range(0, count, size)]


def following(work: Work, message: str, part: float = 1) -> Callable[[str, int, int], None]:
    """The library's `progress`, for a task that is that part of its stage."""
    work.report(0, message)
    pulse = work.pulse(_SILENT_SECONDS)
    return lambda _stage, done, total: pulse(part * done / max(total, 1))


def threads() -> int:
    """All cores but one, which is left to other jobs."""
    return max(usable_cores() - 1, 1)
