"""A network that has learnt nothing, to show which findings owe nothing to learning."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from scipy.stats import spearmanr
from torch import nn

from scalewright.resunet.architecture import Architecture
from scalewright.resunet.network import ResUNet
from scalewright.resunet.rasters import Raster

_BATCH = 4


def randomised(architecture: Architecture, windows: Sequence[Raster], seed: int) -> ResUNet:
    """Fresh weights, with batch norms fitted to the windows.

    With the initial statistics the signal would fade in the deep blocks, and with a trained
    network's it would be off their scale. Either way the control would be a lesser network.
    """
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = ResUNet(architecture)
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = None  # a plain mean of all batches
    middles = np.stack([_middle(it, architecture.side_for(0)) for it in windows])
    with torch.no_grad():
        for batch in torch.from_numpy(middles).split(_BATCH):
            network(batch)
    return network.eval()


def likeness(first: Raster, second: Raster) -> dict[str, float]:
    """The rank correlations of two attributions of the same pixels."""
    pairs = {"signed": (first, second), "absolute": (abs(first), abs(second))}
    return {
        name: float(spearmanr(*pair).statistic) if all(map(_varies, pair)) else math.nan
        for name, pair in pairs.items()
    }


def _varies(values: Raster) -> bool:
    return len(np.unique(values)) > 1


def _middle(window: Raster, side: int) -> Raster:
    row, column = ((it - side) // 2 for it in window.shape[1:])
    return window[:, row : row + side, column : column + side]
