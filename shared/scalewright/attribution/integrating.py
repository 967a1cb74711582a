"""Integrated gradients with Captum, in as many steps as completeness needs. No geo stack."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from captum.attr import IntegratedGradients
from torch import Tensor

TOLERANCE = 0.02
MOST_STEPS = 1_024


@dataclass(frozen=True)
class Integral:
    attributions: tuple[Tensor, ...]  # one for each input, of its shape
    value: float  # of the function, at the inputs
    baseline_value: float
    error: float  # by what share of their difference the attributions' sum misses it
    steps: int

    @property
    def is_complete(self) -> bool:
        return self.error < TOLERANCE


def integrated(
    function: Callable[..., Tensor],
    inputs: tuple[Tensor, ...],
    baselines: tuple[Tensor, ...],
    *,
    batch: int,
    progress: Callable[[float], None] = lambda _: None,
) -> Integral:
    """The inputs have no batch axis. The function takes a batch, and gives a number for each."""
    ends, starts = (tuple(it[None] for it in side) for side in (inputs, baselines))
    with torch.no_grad():
        value, baseline_value = float(function(*ends)), float(function(*starts))
    steps = 8
    while True:
        parts = IntegratedGradients(function).attribute(
            ends, starts, n_steps=steps, internal_batch_size=batch
        )
        missed = sum(float(it.sum()) for it in parts) - (value - baseline_value)
        error = abs(missed) / max(abs(value - baseline_value), 1e-9)
        progress(0.5)
        if error < TOLERANCE or steps >= MOST_STEPS:
            return Integral(tuple(it[0] for it in parts), value, baseline_value, error, steps)
        steps *= 2
