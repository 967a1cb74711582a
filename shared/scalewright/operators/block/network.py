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

_WIDTH = 80
_GATES = 80
_MESSAGE = 48
_DROPOUT = 0.1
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
        self.measures = nn.Sequential(
            nn.Linear(NODE_FEATURES, 2 * _WIDTH), nn.ReLU(), nn.Linear(2 * _WIDTH, _WIDTH)
        )
        self.raster = _Raster()
        self.layers = nn.ModuleList(_Exchange() for _ in range(LAYERS))
        self.norm = nn.LayerNorm(_WIDTH)
        self.head = nn.Linear(_WIDTH, _OPERATORS)

    def forward(self, nodes: Tensor, windows: Tensor, edges: Tensor, neighbours: Tensor) -> Tensor:
        """A logit for each building and operator. The arguments are a `Scene`."""
        standard = ((nodes - self.means) / self.spreads).clamp(-_FURTHEST, _FURTHEST)
        states = self.measures(standard) + self.raster(windows)
        for layer in self.layers:
            states = layer(states, edges, neighbours)
        return self.head(self.norm(states))


class _Raster(nn.Module):
    """Two convolutions whose stride is their size. As matrix products they take half the time."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Linear(4 * 4 * CHANNELS, 16)
        self.coarse = nn.Linear(2 * 2 * 16, 32)
        self.whole = nn.Linear(32 * (WINDOW_PIXELS // 8) ** 2, _WIDTH)

    def forward(self, windows: Tensor) -> Tensor:
        count = WINDOW_PIXELS // 8
        patches = windows.reshape(-1, count, 2, 4, count, 2, 4 * CHANNELS)
        patches = patches.permute(0, 1, 4, 2, 5, 3, 6).reshape(-1, 4 * 4 * CHANNELS)
        fine = torch.relu(self.fine(patches.float() / 4))
        coarse = torch.relu(self.coarse(fine.reshape(-1, self.coarse.in_features)))
        return self.whole(coarse.reshape(-1, self.whole.in_features))


class _Exchange(nn.Module):
    """Each building hears from its neighbours. A fixed number of them needs no scatter."""

    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(_WIDTH)
        self.listener = nn.Linear(_WIDTH, _MESSAGE)
        self.speaker = nn.Linear(_WIDTH, _MESSAGE, bias=False)
        self.relation = nn.Linear(EDGE_FEATURES, _MESSAGE, bias=False)
        self.update = _Gated(_WIDTH + _MESSAGE)

    def forward(self, states: Tensor, edges: Tensor, neighbours: Tensor) -> Tensor:
        own = self.norm(states)
        said = nn.functional.embedding(neighbours, self.speaker(own))
        messages = torch.relu(said + self.relation(edges) + self.listener(own).unsqueeze(1))
        # An edge's first feature is 1 if there is a neighbour, and all are 0 if not.
        heard = (messages * edges[:, :, :1]).sum(1) / 2
        return states + self.update(torch.cat([own, heard], 1))


class _Gated(nn.Module):
    """A perceptron whose units multiply, and so readily learn that two conditions both hold."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.gate, self.value = nn.Linear(inputs, _GATES), nn.Linear(inputs, _GATES)
        self.out = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(_GATES, _WIDTH))

    def forward(self, inputs: Tensor) -> Tensor:
        return self.out(nn.functional.silu(self.gate(inputs)) * self.value(inputs))
