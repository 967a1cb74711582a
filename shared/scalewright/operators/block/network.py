"""The network: a small CNN on each building's window, then messages along the block's graph."""

import torch
from torch import Tensor, nn

from scalewright.operators.block.scene import (
    CHANNELS,
    EDGE_FEATURES,
    LAYERS,
    NODE_FEATURES,
    WINDOW_PIXELS,
)

_WIDTH = 96
_MESSAGE = 48
_OPERATORS = 5
# In standard deviations. Beyond it, a measure is unlike any that was learnt from.
_FURTHEST = 8.0


class BlockNetwork(nn.Module):
    means: Tensor
    spreads: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("means", torch.zeros(NODE_FEATURES))
        self.register_buffer("spreads", torch.ones(NODE_FEATURES))
        self.measures = _perceptron(NODE_FEATURES, _WIDTH)
        self.raster = nn.Sequential(
            nn.Conv2d(CHANNELS, 24, 4, stride=4),
            nn.ReLU(),
            nn.Conv2d(24, 32, 2, stride=2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(32 * (WINDOW_PIXELS // 8) ** 2, _WIDTH),
        )
        self.layers = nn.ModuleList(_Exchange() for _ in range(LAYERS))
        self.norm = nn.LayerNorm(_WIDTH)
        self.head = nn.Linear(_WIDTH, _OPERATORS)

    def forward(self, nodes: Tensor, windows: Tensor, edges: Tensor, neighbours: Tensor) -> Tensor:
        """A logit for each building and operator. The arguments are a `Scene`."""
        standard = ((nodes - self.means) / self.spreads).clamp(-_FURTHEST, _FURTHEST)
        states = self.measures(standard) + self.raster(windows.permute(0, 3, 1, 2).float() / 4)
        for layer in self.layers:
            states = layer(states, edges, neighbours)
        return self.head(self.norm(states))


class _Exchange(nn.Module):
    """Each building hears from its neighbours. A fixed number of them needs no scatter."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_WIDTH)
        self.listener = nn.Linear(_WIDTH, _MESSAGE)
        self.speaker = nn.Linear(_WIDTH, _MESSAGE, bias=False)
        self.relation = nn.Linear(EDGE_FEATURES, _MESSAGE, bias=False)
        self.update = _perceptron(_WIDTH + _MESSAGE, _WIDTH)

    def forward(self, states: Tensor, edges: Tensor, neighbours: Tensor) -> Tensor:
        own = self.norm(states)
        said = nn.functional.embedding(neighbours, self.speaker(own))
        messages = torch.relu(said + self.relation(edges) + self.listener(own).unsqueeze(1))
        # An edge's first feature is 1 if there is a neighbour, and all are 0 if not.
        heard = (messages * edges[:, :, :1]).sum(1) / 2
        return states + self.update(torch.cat([own, heard], 1))


def _perceptron(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, outputs))
