"""The models' inputs under names that a cartographer knows, and in units on the ground."""

import math
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from scalewright.geometry.vectors import Floats

Unit = Literal["m", "m²", "%", "°", ""]
_POWERS = {"m": 1, "m²": 2}


class Measured(NamedTuple):
    name: str
    columns: tuple[int, ...]  # of the model's features, which count together
    value: float
    unit: Unit
    is_least: bool  # the model tells no greater value apart

    @property
    def reading(self) -> str:
        number = f"{self.value:,.0f}" if abs(self.value) >= 100 else f"{round(self.value, 1) + 0:g}"
        return f"{number} {self.unit}".strip().replace(" °", "°") + " or more" * self.is_least


class Measure(NamedTuple):
    """One feature, or several that say much the same. The first gives the value."""

    name: str
    columns: Sequence[int]
    unit: Unit = ""
    decoded: Callable[[float], float] = float  # as map millimetres, a share, degrees or a count
    most: float = math.inf

    def of(self, features: Floats, metres_per_mm: float) -> Measured:
        value = self.decoded(float(features[self.columns[0]]))
        factor = 100 if self.unit == "%" else metres_per_mm ** _POWERS.get(self.unit, 0)
        is_least = value > 0.9999 * self.most
        return Measured(self.name, tuple(self.columns), value * factor, self.unit, is_least)


def measured(
    measures: Sequence[Measure], features: Floats, metres_per_mm: float, use_roads: bool
) -> list[Measured]:
    return [it.of(features, metres_per_mm) for it in measures if use_roads or "road" not in it.name]
