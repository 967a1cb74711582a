"""Integrated gradients of the ResU-Net. This needs PyTorch and Captum, but no geo stack."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from scalewright.attribution.explanation import Progress, part_of
from scalewright.attribution.integrating import TOLERANCE, completeness_error, integrated, yardstick
from scalewright.learning.fitting import device
from scalewright.resunet.architecture import RIM, STRIDE, Architecture, Part, tiles_of
from scalewright.resunet.network import ResUNet

Raster = NDArray[np.float32]

# The paper's baselines: empty ground, and ground that is half building in both channels.
BASELINES = (0.0, 0.5)
# Pixels times channels in a pass: few enough for a processor's cache, or enough to fill a GPU.
_PASS = {"cpu": 2**20, "cuda": 2**25}
# Serving convolves in full 32 bits, where cuDNN would by default round to TF32.
as_served = torch.backends.cudnn.flags(enabled=True, allow_tf32=False)


@dataclass(frozen=True)
class Attribution:
    values: Raster  # (2, rows, columns), signed, in the unit of `value`
    value: float  # the sum of the target's weights times the predicted probabilities
    baseline_value: float
    error: float  # by what share of their difference the sum of `values` misses it
    steps: int  # of the tile that needed most

    @property
    def is_complete(self) -> bool:
        return self.error < TOLERANCE


class _Pass(NamedTuple):
    seen: Part
    window: Tensor  # that part of the inputs
    total: Callable[[Tensor], Tensor]  # its term of the explained sum, for a batch of windows


class Attributor:
    """Works on a copy of the network, and on CUDA where it is present."""

    def __init__(self, network: ResUNet, architecture: Architecture) -> None:
        self.device = device()
        self._architecture = architecture
        self._network = _folded(network).requires_grad_(False)
        self._network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @as_served
    def probabilities(self, inputs: Raster) -> Raster:
        """The network's answer for each pixel of a window, and 0 in its rim."""
        answer = np.zeros(inputs.shape[1:], np.float32)
        for tile in tiles_of(answer.shape):
            shares = self._shares(self._tensor(inputs[:, *tile.seen])[None])[0]
            answer[tile.answered][tile.kept] = shares[tile.kept].cpu().numpy()
        return answer

    @as_served
    def attribute(
        self,
        inputs: Raster,
        target: Raster,
        baseline: float,
        progress: Progress = lambda _: None,
    ) -> Attribution:
        """Explain the sum of `target`, a weight for each pixel, times the probabilities."""
        passes = list(self._passes(inputs, target))
        allowance = self._allowance(passes, baseline) if len(passes) > 1 else None
        values, value, baseline_value, steps = np.zeros_like(inputs), 0.0, 0.0, 0
        for done, (seen, window, total) in enumerate(passes):
            integral = integrated(
                total,
                (window,),
                (torch.full_like(window, baseline),),
                batch=max(1, _PASS[self.device] // (window[0].numel() * self._architecture.width)),
                progress=part_of(progress, done, len(passes)),
                allowance=allowance,
            )
            values[:, *seen] += integral.attributions[0].cpu().numpy()
            value += integral.value
            baseline_value += integral.baseline_value
            steps = max(steps, integral.steps)
        error = completeness_error(float(values.sum(dtype=float)), value, baseline_value)
        return Attribution(values, value, baseline_value, error, steps)

    def _passes(self, inputs: Raster, target: Raster) -> Iterator[_Pass]:
        """The tiles that serving uses, cut down to what bears on the target if that is exact."""
        for tile in tiles_of(target.shape):
            weights = np.zeros_like(target)
            weights[tile.answered][tile.kept] = target[tile.answered][tile.kept]
            if weights.any():
                field = part_around(weights, RIM, STRIDE)
                seen = tile.seen if self._architecture.is_padded else field
                total = partial(self._total, self._tensor(weights[seen][RIM:-RIM, RIM:-RIM]))
                yield _Pass(seen, self._tensor(inputs[:, *seen]), total)

    def _allowance(self, passes: list[_Pass], baseline: float) -> float:
        """What each pass may miss, for their sum to be complete even if their changes cancel."""
        value = sum(float(it.total(it.window[None])) for it in passes)
        start = sum(float(it.total(torch.full_like(it.window[None], baseline))) for it in passes)
        return TOLERANCE * yardstick(value, start) / len(passes)

    def _total(self, weights: Tensor, windows: Tensor) -> Tensor:
        return (self._shares(windows) * weights).sum((1, 2))

    def _shares(self, windows: Tensor) -> Tensor:
        return self._network(windows.contiguous(memory_format=torch.channels_last))[:, 0].sigmoid()

    def _tensor(self, raster: Raster) -> Tensor:
        return torch.tensor(raster, dtype=torch.float32, device=self.device)


def part_around(raster: Raster, margin: int, step: int = 1) -> Part:
    """The box round the pixels that are not 0, widened by a margin and to multiples of a step."""
    rows, columns = (
        slice(max(0, first - margin) // step * step, (last + margin) // step * step + step)
        for first, last in ((int(it.min()), int(it.max())) for it in raster.nonzero())
    )
    return rows, columns


def _folded(network: ResUNet) -> ResUNet:
    """A copy whose convolutions do the work of the batch norms that follow them."""
    network = copy.deepcopy(network).eval()
    for layers in network.modules():
        if isinstance(layers, nn.Sequential):
            for k, layer in enumerate(layers):
                if isinstance(layer, nn.BatchNorm2d):
                    layers[k - 1] = fuse_conv_bn_eval(cast(nn.Conv2d, layers[k - 1]), layer)
                    layers[k] = nn.Identity()
    return network
