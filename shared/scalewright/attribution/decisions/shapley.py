"""Shapley values of named features, sampled by Captum."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from captum.attr import ShapleyValueSampling
from torch import Tensor

from scalewright.attribution.decisions.measures import Measured
from scalewright.attribution.decisions.reasons import Account
from scalewright.attribution.explanation import Progress

ORDERS = 16
_AVERAGE = "an average building of those that the model learnt from, in the same place"


def orders(count: int, samples: int) -> Iterator[list[int]]:
    """Seeded. Each comes with its reverse, so that any two players lead each other as often."""
    random = np.random.default_rng(0)
    for _ in range(samples // 2):
        order = random.permutation(count).tolist()
        yield from (order, order[::-1])


@torch.no_grad()
def shapley(
    logits: Callable[[Tensor], Tensor],
    features: Tensor,
    baselines: Tensor,
    measures: Sequence[Measured],
    progress: Progress,
) -> list[Account[Measured]]:
    """An account of each of the logits, which the function gives for each of a batch of features.

    A feature that belongs to none of the measures stays as it is.
    """
    columns = torch.zeros(len(measures), len(features), device=features.device)
    for k, measure in enumerate(measures):
        columns[k, list(measure.columns)] = 1

    def game(is_present: Tensor) -> Tensor:
        return logits(torch.where((1 - is_present) @ columns > 0, baselines, features))

    def reported(count: int, samples: int) -> Iterator[list[int]]:
        for done, order in enumerate(orders(count, samples)):
            progress(done / samples)
            yield order

    sampling, everyone = ShapleyValueSampling(game), torch.ones_like(columns[:, 0])[None]
    sampling.permutation_generator = reported
    values = sampling.attribute(everyone, n_samples=ORDERS, perturbations_per_eval=len(measures))
    ends = zip(game(0 * everyone)[0].tolist(), game(everyone)[0].tolist(), strict=True)
    return [
        Account("sampled SHAP", _AVERAGE, *end, ORDERS, dict(zip(measures, own, strict=True)))
        for end, own in zip(ends, values[0].tolist(), strict=True)
    ]
