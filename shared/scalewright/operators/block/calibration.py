"""From the network's logits to calibrated ones, with a second opinion from simple thresholds.

A network needs thousands of labels to find a sharp rule, such as a least area. A sum of steps in
single measures finds it from a few hundred. The validation blocks decide how much each counts.
"""

import json
from typing import Self

import numpy as np
import torch
import xgboost
from torch import Tensor, nn

from scalewright.learning.fitting import load_into, loss_of
from scalewright.learning.regime import Tensors
from scalewright.operators.block.network import BlockNetwork

WEIGHTS = "network."
_MOST_STEPS = 100
_PATIENCE = 15
_BOOSTING = {
    "objective": "binary:logistic",
    "tree_method": "exact",
    "max_depth": 1,
    "base_score": 0.5,
    "min_child_weight": 0.5,
    "nthread": 1,
}
# The two opinions count alike until the labels outweigh this.
_PRIOR = 2.0

# The nodes of some buildings, and their labels.
Examples = tuple[Tensor, Tensor]


class Calibrated(nn.Module):
    measures: Tensor
    limits: Tensor
    rises: Tensor  # of each operator's logit, where each step's measure reaches its limit
    blend: Tensor  # for each operator: the network's weight, that of the steps, and an offset

    def __init__(
        self, network: BlockNetwork, measures: Tensor, limits: Tensor, rises: Tensor, blend: Tensor
    ) -> None:
        super().__init__()
        self.network = network
        buffers = {"measures": measures, "limits": limits, "rises": rises, "blend": blend}
        for name, tensor in buffers.items():
            self.register_buffer(name, tensor)

    @classmethod
    def of(cls, tensors: Tensors) -> Self:
        """From those of a model's file."""
        network = BlockNetwork()
        load_into(network, tensors, WEIGHTS)
        kinds = {"measures": torch.long} | dict.fromkeys(("limits", "rises", "blend"), torch.float)
        steps = (torch.tensor(tensors[name], dtype=kind) for name, kind in kinds.items())
        return cls(network, *steps).eval()

    def forward(self, nodes: Tensor, windows: Tensor, edges: Tensor, neighbours: Tensor) -> Tensor:
        return self.blended(self.network(nodes, windows, edges, neighbours), nodes, self.blend)

    def blended(self, logits: Tensor, nodes: Tensor, blend: Tensor) -> Tensor:
        return blend[0] * logits + blend[1] * (self.taken(nodes) @ self.rises) + blend[2]

    def taken(self, nodes: Tensor) -> Tensor:
        """For each building and step, 1 if its measure reaches the limit."""
        return (nodes.index_select(1, self.measures) >= self.limits).float()


def calibrated(
    network: BlockNetwork, training: Examples, validation: Examples, logits: Tensor
) -> Calibrated:
    """The logits are the network's, for the validation examples."""
    nodes, truth = validation
    alike = torch.tensor([[0.5], [0.5], [0.0]]).repeat(1, truth.shape[1])
    model = Calibrated(network, *_steps(training, validation), alike)
    blend = alike.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([blend], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        misfit = loss_of(model.blended(logits, nodes, blend), truth) * (~truth.isnan()).sum()
        total = misfit + _PRIOR * (blend - alike).square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    model.blend = blend.detach()
    return model


def _steps(training: Examples, validation: Examples) -> tuple[Tensor, Tensor, Tensor]:
    operators, always = training[1].shape[1], (0, float(np.finfo(np.float32).min))
    rises = {always: np.zeros(operators, np.float32)}
    for k in range(operators):
        for stump in _stumps(_known(training, k), _known(validation, k)):
            below, *above = (leaf["leaf"] for leaf in stump.get("children", [stump]))
            rises[always][k] += below
            if above:
                step = int(stump["split"].removeprefix("f")), stump["split_condition"]
                rises.setdefault(step, np.zeros(operators, np.float32))[k] += above[0] - below
    measures, limits = zip(*rises, strict=True)
    return torch.tensor(measures), torch.tensor(limits), torch.tensor(np.stack([*rises.values()]))


def _known(examples: Examples, operator: int) -> xgboost.DMatrix:
    nodes, truth = examples[0].numpy(), examples[1][:, operator].numpy()
    return xgboost.DMatrix(nodes[~np.isnan(truth)], truth[~np.isnan(truth)], nthread=1)


def _stumps(training: xgboost.DMatrix, validation: xgboost.DMatrix) -> list[dict]:
    if not (training.num_row() and validation.num_row()):
        return []
    stop = xgboost.callback.EarlyStopping(rounds=_PATIENCE, save_best=True)
    checks = [(validation, "validation")]
    booster = xgboost.train(
        _BOOSTING, training, _MOST_STEPS, evals=checks, callbacks=[stop], verbose_eval=False
    )
    return [json.loads(tree) for tree in booster.get_dump(dump_format="json")]
