"""The networks at the paper's sizes. This needs PyTorch and PyG, but nothing of the geo stack."""

import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch_geometric.data import HeteroData
from torch_geometric.nn import HeteroConv, SAGEConv

OPERATORS = ("enlargement", "aggregation", "typification", "displacement")
# The modalities that each kind of model sees, in the order of its embedding.
MODALITIES = {"raster": ("raster",), "graph": ("graph",), "fused": ("raster", "graph")}
NODE_FEATURES = {"focal": 10, "context": 10, "road": 2}
# Four types of edge, each in both directions.
RELATIONS = tuple(
    (tail, "to", head)
    for tail in NODE_FEATURES
    for head in NODE_FEATURES
    if tail != head or tail == "context"
)

_WIDTH = 128
_DROPOUT = 0.5
# The focal building has few pixels, and with equal weights would start out lost among the others.
_FOCAL_GAIN = 4.0


class RasterTrunk(nn.Sequential):
    """AlexNet's five convolutions."""

    width = 256 * 7 * 7

    def __init__(self) -> None:
        super().__init__(
            first := nn.Conv2d(3, 64, 11, stride=4, padding=2),
            *_pooled(),
            nn.Conv2d(64, 192, 5, padding=2),
            *_pooled(),
            nn.Conv2d(192, 384, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(384, 256, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(256, 256, 3, padding=1),
            *_pooled(),
            nn.Flatten(),
        )
        for layer in self:
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
                nn.init.zeros_(layer.bias)
        first.weight.data[:, 0] *= _FOCAL_GAIN

    def forward(self, rasters: Tensor) -> Tensor:
        return super().forward(rasters.to(torch.float32, memory_format=torch.channels_last))


def _pooled() -> tuple[nn.Module, nn.Module]:
    # The same as rectifying first, on a quarter of the values.
    return nn.MaxPool2d(3, stride=2), nn.ReLU()


class GraphTrunk(nn.Module):
    """Three layers with a SAGEConv for each relation. Its embedding is the focal node's."""

    width = _WIDTH
    means: Tensor
    spreads: Tensor

    def __init__(self) -> None:
        super().__init__()
        hidden = dict.fromkeys(NODE_FEATURES, _WIDTH)
        # Nothing reads the other nodes after the last layer.
        to_focal = [it for it in RELATIONS if it[2] == "focal"]
        self.layers = nn.ModuleList(
            [_layer(NODE_FEATURES, RELATIONS), _layer(hidden, RELATIONS), _layer(hidden, to_focal)]
        )
        self.register_buffer("means", torch.zeros(NODE_FEATURES["focal"]))
        self.register_buffer("spreads", torch.ones(NODE_FEATURES["focal"]))

    def standardise(self, graphs: HeteroData) -> None:
        """Fit the inputs' scaling to these, as some features vary far less than others."""
        self.means = graphs["focal"].x.mean(dim=0)
        self.spreads = graphs["focal"].x.std(dim=0, correction=0).clamp(min=0.05)

    def forward(self, graphs: HeteroData) -> Tensor:
        # A road node's two features are a building's first two.
        nodes = {
            name: (graphs[name].x - self.means[:count]) / self.spreads[:count]
            for name, count in NODE_FEATURES.items()
        }
        edges = graphs.edge_index_dict
        for layer in self.layers:
            nodes = {name: it.relu() for name, it in layer(nodes, edges).items()}
        return nodes["focal"]


def _layer(widths: dict[str, int], relations: Sequence[tuple[str, str, str]]) -> HeteroConv:
    convolutions = {it: SAGEConv((widths[it[0]], widths[it[2]]), _WIDTH) for it in relations}
    for convolution in convolutions.values():
        # PyG's default shrinks the signal at each layer.
        for linear in (convolution.lin_l, convolution.lin_r):
            nn.init.kaiming_normal_(linear.weight, nonlinearity="linear")
    # It warns of the last layer, which updates only the focal node.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "There exist node types")
        return HeteroConv(convolutions, aggr="mean")


class Heads(nn.ModuleList):
    """From an embedding to a logit for each of `OPERATORS`."""

    def __init__(self, width: int) -> None:
        super().__init__(
            nn.Sequential(
                nn.Linear(width, _WIDTH), nn.ReLU(), nn.Dropout(_DROPOUT), nn.Linear(_WIDTH, 1)
            )
            for _ in OPERATORS
        )

    def forward(self, embeddings: Tensor) -> Tensor:
        return torch.cat([head(embeddings.float()) for head in self], dim=1)

    def start_as(self, narrower: "Heads") -> None:
        """Answer as heads do that read only the end of the embedding."""
        own = self.state_dict()
        for name, weights in narrower.state_dict().items():
            own[name].zero_()[..., -weights.shape[-1] :] = weights


class Classifier(nn.Module):
    """A model of any of the kinds. It takes an input for each of its modalities."""

    def __init__(self, kind: str) -> None:
        super().__init__()
        trunks = {it: RasterTrunk() if it == "raster" else GraphTrunk() for it in MODALITIES[kind]}
        self.trunks = nn.ModuleDict(trunks)
        self.heads = Heads(sum(it.width for it in trunks.values()))
        # By the prefix of their tensors in a model's file. A trunk's is the same in every kind.
        self.parts: dict[str, nn.Module] = {f"{name}.trunk.": it for name, it in trunks.items()}
        self.parts[f"{kind}.heads."] = self.heads

    def embed(self, *inputs: Any) -> Tensor:
        pairs = zip(self.trunks.values(), inputs, strict=True)
        return torch.cat([trunk(it) for trunk, it in pairs], dim=1)

    def forward(self, *inputs: Any) -> Tensor:
        return self.heads(self.embed(*inputs))
