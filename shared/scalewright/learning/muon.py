"""The Muon optimiser (Jordan et al., 2024), which orthogonalises the step of each matrix.

On the block model it reaches a given loss in about half the time of AdamW. PyTorch's own works in
bfloat16, which most processors only emulate, and takes nothing but matrices.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95
_VARIANCE_MOMENTUM = 0.99
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ITERATIONS = 4
# Gives a matrix's step the size that AdamW's would have.
_LIKE_ADAM = 0.2
_NARROWEST = 16


class Muon(torch.optim.Optimizer):
    """Vectors and narrow matrices take steps scaled by their gradients' size, without decay."""

    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in group["params"]:
            state, gradient = self.state[weight], weight.grad
            mean = state.setdefault("mean", gradient.clone()).lerp_(gradient, 1 - _MOMENTUM)
            ahead = gradient.lerp(mean, _MOMENTUM)
            if min(len(weight), weight[0].numel()) >= _NARROWEST:
                step = _orthogonal(ahead.flatten(1)).reshape(weight.shape)
                weight.mul_(1 - group["lr"] * group["weight_decay"])
            else:
                variance = state.setdefault("variance", gradient.square())
                variance.lerp_(gradient.square(), 1 - _VARIANCE_MOMENTUM)
                step = ahead / (variance.sqrt() + 1e-8)
            weight.sub_(step, alpha=group["lr"])


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    first, second, third = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=second, alpha=third)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=first)
    return matrix * (_LIKE_ADAM * matrix.shape[1] ** 0.5)
