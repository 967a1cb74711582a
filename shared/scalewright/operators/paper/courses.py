"""How each network is taught: the sizes of its batches, its rounds and its validations."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch

from scalewright.geometry.vectors import Floats, Indices
from scalewright.learning import fitting
from scalewright.learning.fitting import Batch, Course
from scalewright.operators.paper.inference import COVERED
from scalewright.operators.paper.resampling import resampled
from scalewright.operators.parameters import TrainParameters

# From samples to the arguments of a network.
InputsOf = Callable[[Indices], Sequence[Any]]

_LEARNING_RATE = 0.0005
_EPOCHS = 50
_PATIENCE = 5
_GPU_BATCH = 512
_MOST_IN_ROUND = 100_000
_MOST_VALIDATED = 5_000
# Of 25 kB each.
_MOST_EMBEDDINGS = 50_000
_EMBEDDINGS_A_MINUTE = 1_500


class _Pace(NamedTuple):
    """On a CPU. The last two are for each minute of a budget, which then has about eight rounds."""

    batch: int
    in_round: int
    validated: int


_PACES = {
    "raster": _Pace(16, 96, 48),
    "graph": _Pace(64, 4_000, 500),
    "fused": _Pace(64, 400, 150),
}


class Examples(NamedTuple):
    samples: Indices  # as `Inputs` takes them
    truth: Floats  # of each of `LABELS`

    def select(self, which: Indices | slice) -> Self:
        return type(self)(self.samples[which], self.truth[which])

    def balanced(self, random: np.random.Generator) -> Self:
        return self.select(resampled(self.truth[:, COVERED], random))


def course_of(
    stage: str,
    taught: Examples,
    held_out: Examples,
    inputs_of: InputsOf,
    parameters: TrainParameters,
) -> Course:
    pace, random = _PACES[stage], np.random.default_rng(parameters.seed)
    is_on_cpu = fitting.device() == "cpu"
    size = pace.batch if is_on_cpu else _GPU_BATCH
    minutes = parameters.cpu_minutes if is_on_cpu else None

    def affordable(each_minute: int, most: int) -> int:
        return min(most, size * math.ceil(each_minute * minutes / size)) if minutes else most

    def batches(examples: Examples) -> Iterator[Batch]:
        for start in range(0, len(examples.samples), size):
            samples, truth = examples.select(slice(start, start + size))
            yield Batch(inputs_of(samples), torch.tensor(truth[:, COVERED], dtype=torch.float32))

    taught = taught.balanced(random)
    if stage == "fused":
        taught = taught.select(slice(affordable(_EMBEDDINGS_A_MINUTE, _MOST_EMBEDDINGS)))
    # Balanced too, or the loss would punish the network for the balance that it was taught.
    held_out = held_out.balanced(random).select(slice(affordable(pace.validated, _MOST_VALIDATED)))
    count = len(taught.samples)
    in_round = min(count, affordable(pace.in_round, _MOST_IN_ROUND))
    return Course(
        stage,
        batches=lambda random: batches(taught.select(random.choice(count, in_round, False))),
        validation=lambda: batches(held_out),
        steps=math.ceil(in_round / size),
        rounds=math.ceil((parameters.epochs or _EPOCHS) * count / in_round),
        epochs_in_round=in_round / count,
        patience=_PATIENCE,
        learning_rate=_LEARNING_RATE,
        # A budget ends training long before it settles, unless the steps shrink towards that end.
        anneals=parameters.cpu_minutes is not None,
    )
