"""Integrated gradients with Captum, in as many steps as completeness needs. No geo stack.

A network's answer changes in a few short stretches of the path from the baseline to the input,
so that is where the steps go. Each step gives the function's value as well as its gradient, so
every stretch between two steps has a completeness error of its own, and the worst are halved.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from captum.attr import IntegratedGradients
from numpy.typing import NDArray
from torch import Tensor

from scalewright.errors import SetUpError

TOLERANCE = 0.02
MOST_STEPS = 1_024
# With fewer, the attributions may add up and yet lie in the wrong places.
_FIRST_STEPS = 17
# A stretch this short that still misses holds a jump, which no gradient shows.
_SHORTEST = 2.0**-18
# Gradients wait here until their weights are known. Any that do not fit are computed again.
KEPT_BYTES = 2**26

Tensors = tuple[Tensor, ...]


@dataclass(frozen=True)
class Integral:
    attributions: Tensors  # one for each input, of its shape
    value: float  # of the function, at the inputs
    baseline_value: float
    error: float  # by what share of their difference the attributions' sum misses it
    steps: int

    @property
    def is_complete(self) -> bool:
        return self.error < TOLERANCE


def integrated(
    function: Callable[..., Tensor],
    inputs: Tensors,
    baselines: Tensors,
    *,
    batch: int,
    progress: Callable[[float], None] = lambda _: None,
    allowance: float | None = None,
) -> Integral:
    """The inputs have no batch axis. The function takes a batch, and gives a number for each.

    `allowance` is by how much the sum may miss, where this is one term of a larger sum.
    """
    path = _Path(function, inputs, baselines, batch, progress)
    places = new = np.linspace(0, 1, _FIRST_STEPS)
    while len(new):
        path.visit(new)
        places = np.union1d(places, new)
        values, slopes = np.array([path.visited[it] for it in places]).T
        misses = np.diff(places) * (slopes[:-1] + slopes[1:]) / 2 - np.diff(values)
        allowed = allowance or TOLERANCE * yardstick(values[-1], values[0])
        new = _middles_of_worst(places, misses, allowed)[: MOST_STEPS - len(places)]

    attributions = path.integral(places)
    value, baseline_value = float(values[-1]), float(values[0])
    error = completeness_error(_total(attributions), value, baseline_value)
    progress(1.0)
    return Integral(attributions, value, baseline_value, error, len(places))


def completeness_error(attributed: float, value: float, baseline_value: float) -> float:
    return abs(attributed - (value - baseline_value)) / yardstick(value, baseline_value)


def yardstick(value: float, baseline_value: float) -> float:
    """The change to explain, but at least a thousandth of either value and of 1.

    Where the two nearly coincide, any miss at all would be a vast share of their difference.
    """
    return max(abs(value - baseline_value), 1e-3 * max(abs(value), abs(baseline_value), 1.0))


def _middles_of_worst(places: NDArray, misses: NDArray, allowed: float) -> NDArray:
    # Large misses may cancel by luck, and the root of their squares is what to expect without.
    if max(abs(misses.sum()), np.linalg.norm(misses)) < allowed:
        return places[:0]
    is_halved = (abs(misses) >= abs(misses).max() / 2) & (np.diff(places) > _SHORTEST)
    return (places[:-1] + places[1:])[is_halved] / 2


def _total(parts: Tensors) -> float:
    return sum(float(it.sum(dtype=torch.float64)) for it in parts)


class _Path:
    """The straight line from the baselines, at place 0, to the inputs, at place 1."""

    def __init__(
        self,
        function: Callable[..., Tensor],
        inputs: Tensors,
        baselines: Tensors,
        batch: int,
        progress: Callable[[float], None],
    ) -> None:
        self._function, self._batch, self._progress = function, batch, progress
        self._starts = baselines
        self._spans = tuple(end - start for end, start in zip(inputs, baselines, strict=True))
        self._room = KEPT_BYTES // max(1, sum(it.nbytes for it in self._spans))
        self._kept: dict[float, Tensors] = {}
        self.visited: dict[float, tuple[float, float]] = {}  # the function's value and slope

    def visit(self, places: NDArray) -> None:
        for place, value, parts in self._steps(places.tolist()):
            self.visited[place] = value, _total(parts)
            if len(self._kept) < self._room:
                self._kept[place] = parts

    def integral(self, places: NDArray) -> Tensors:
        """By the trapezoidal rule."""
        lengths = np.diff(places, prepend=0, append=1)
        weights = dict(zip(places.tolist(), (lengths[:-1] + lengths[1:]) / 2, strict=True))
        totals = tuple(map(torch.zeros_like, self._spans))

        def add(place: float, parts: Tensors) -> None:
            for total, part in zip(totals, parts, strict=True):
                total.add_(part, alpha=weights[place])

        for place, parts in self._kept.items():
            add(place, parts)
        for place, _, parts in self._steps([it for it in weights if it not in self._kept]):
            add(place, parts)
        return totals

    def _steps(self, places: list[float]) -> Iterator[tuple[float, float, Tensors]]:
        while places:
            # How many steps it will take is not known, so the share only ever nears the end.
            self._progress(len(self.visited) / (len(self.visited) + _FIRST_STEPS))
            some = places[: self._batch]
            try:
                values, parts = self._pass(some)
            except torch.OutOfMemoryError:
                if len(some) == 1:
                    raise SetUpError(
                        "The GPU has too little free memory for even one step of the explanation. "
                        "Stop what else runs on it, or set CUDA_VISIBLE_DEVICES to nothing."
                    ) from None
                self._batch = len(some) // 2
                continue
            places = places[len(some) :]
            yield from zip(some, values, zip(*parts, strict=True), strict=True)

    def _pass(self, places: list[float]) -> tuple[list[float], Tensors]:
        """At each place, the function's value, and its gradient times the path's span."""
        values: list[float] = []

        def recording(*points: Tensor) -> Tensor:
            answers = self._function(*points).flatten()
            values.extend(answers.tolist())
            return answers

        points = tuple(
            torch.stack([start + place * span for place in places])
            for start, span in zip(self._starts, self._spans, strict=True)
        )
        # Captum lets no caller place its steps, so each is a path of its own, of no length.
        method = IntegratedGradients(recording, multiply_by_inputs=False)
        gradients = method.attribute(points, points, n_steps=1)
        pairs = zip(gradients, self._spans, strict=True)
        return values, tuple(gradient.detach().to(span.dtype) * span for gradient, span in pairs)
