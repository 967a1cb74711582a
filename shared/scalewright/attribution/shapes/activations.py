"""What the ResU-Net's layers hold while it draws a building."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from scalewright.attribution.shapes.gradients import Raster, part_around
from scalewright.errors import InputError
from scalewright.resunet.architecture import tiles_of
from scalewright.resunet.network import ResUNet

MOST_CHANNELS = 64
# How many pixels a cell spans, in the blocks that are coarser than the window.
_STRIDES = {"conv2": 2, "conv3": 4, "bridge": 8, "upconv3": 4, "upconv2": 2}
_MARGIN = 12


class Activation(NamedTuple):
    maps: Raster  # (channels, rows, columns), of the ground around the target
    channels: list[int]  # their numbers in the layer
    width: int  # how many channels the layer has


def layers_of(network: ResUNet, names: Sequence[str]) -> dict[str, nn.Module]:
    layers = {name: layer for name, layer in network.named_modules() if name}
    if unknown := [name for name in names if name not in layers]:
        raise InputError(f"The network has no layer {unknown[0]!r}. It has: {', '.join(layers)}.")
    return {name: layers[name] for name in names}


def activations_of(
    network: ResUNet, layers: dict[str, nn.Module], inputs: Raster, target: Raster
) -> dict[str, Activation]:
    """In the one pass of those served that draws most of the target, which bounds their size."""
    tile = max(tiles_of(target.shape), key=lambda it: target[it.answered][it.kept].sum())
    found: dict[str, Activation] = {}

    def keep(name: str, _layer: nn.Module, _inputs: object, output: Tensor) -> None:
        stride = _STRIDES.get(name.partition(".")[0], 1)
        found[name] = _most_varied(_around(target[tile.seen], output[0].numpy(), stride))

    hooks = [layer.register_forward_hook(partial(keep, name)) for name, layer in layers.items()]
    try:
        with torch.no_grad():
            network(torch.tensor(inputs[None, :, *tile.seen]))
    finally:
        for hook in hooks:
            hook.remove()
    return {name: found[name] for name in layers}


def _around(target: Raster, maps: Raster, stride: int) -> Raster:
    """An unpadded layer has lost as many cells at one end of the window as at the other."""
    lost = (np.array(target.shape) // stride - maps.shape[1:]) // 2
    rows, columns = (
        slice(max(0, span.start // stride - cells), span.stop // stride - cells)
        for span, cells in zip(part_around(target, _MARGIN), lost, strict=True)
    )
    return maps[:, rows, columns]


def _most_varied(maps: Raster) -> Activation:
    channels = np.sort(np.argsort(-maps.std(axis=(1, 2)), kind="stable")[:MOST_CHANNELS])
    return Activation(maps[channels], channels.tolist(), len(maps))
