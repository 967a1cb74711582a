"""Following a model's advice."""

from concurrent.futures import Executor
from typing import Protocol

from scalewright.generalisation.scheduling import Plan
from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Floats


class Adviser(Protocol):
    """All that the engine knows of a model."""

    def probabilities(self, survey: Survey, pool: Executor) -> Floats:
        """For each row, how likely each of `LABELS` is. NaN is no opinion."""

    def notes(self, scale: int) -> tuple[str, ...]:
        """What a user should hear before trusting the advice at that scale."""


def followed(survey: Survey, probabilities: Floats, pool: Executor) -> Plan:
    return survey.plan
