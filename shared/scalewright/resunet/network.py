"""The ResU-Net (Zhang et al., 2018). It needs PyTorch, but nothing of the geo stack.

Its convolutions are not padded, so a pixel's logit depends on the ground around it and not on
where the window ends. That makes small windows, tiles and cropped attributions all exact.
"""

import torch
from torch import Tensor, nn

from scalewright.learning.fitting import load_into
from scalewright.learning.regime import Tensors
from scalewright.resunet.architecture import RIM, Architecture

WEIGHTS = "network."
# By how many cells each level's skip connection is larger than what comes up to meet it.
_SURPLUS = (60, 23, 5)


class ResUNet(nn.Module):
    """The blocks are named as in the paper: conv1 is the first, and upconv1 the last."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        width, self._is_padded = architecture.width, architecture.is_padded
        self.conv1 = _Block(2, width, 1, self._is_padded)
        self.conv2 = _Block(width, 2 * width, 2, self._is_padded)
        self.conv3 = _Block(2 * width, 4 * width, 2, self._is_padded)
        self.bridge = _Block(4 * width, 8 * width, 2, self._is_padded)
        self.upconv3 = _Block(12 * width, 4 * width, 1, self._is_padded)
        self.upconv2 = _Block(6 * width, 2 * width, 1, self._is_padded)
        self.upconv1 = _Block(3 * width, width, 1, self._is_padded)
        self.head = nn.Conv2d(width, 1, 1)

    def forward(self, windows: Tensor) -> Tensor:
        """From (n, 2, rows, columns) to logits of (n, 1, ...), for all but the rim."""
        first = self.conv1(windows)
        second = self.conv2(first)
        third = self.conv3(second)
        features = self.upconv3(self._joined(self.bridge(third), third, 2))
        features = self.upconv2(self._joined(features, second, 1))
        features = self.upconv1(self._joined(features, first, 0))
        # In 16 bits a logit would be too coarse to place a wall within its pixel.
        with torch.autocast(windows.device.type, enabled=False):
            logits = self.head(features.to(self.head.weight.dtype))
        return _cropped(logits, 2 * RIM * self._is_padded)

    def _joined(self, coarse: Tensor, skip: Tensor, level: int) -> Tensor:
        finer = nn.functional.interpolate(coarse, scale_factor=2.0)
        return torch.cat([finer, _cropped(skip, _SURPLUS[level] * (not self._is_padded))], 1)


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, is_padded: bool) -> None:
        super().__init__()
        self._lost = 0 if is_padded else 2 + 2 * stride
        self.residual = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, stride, int(is_padded), bias=False),
            nn.BatchNorm2d(outputs),
            nn.ReLU(inplace=True),
            nn.Conv2d(outputs, outputs, 3, 1, int(is_padded), bias=False),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut = nn.Conv2d(inputs, outputs, 1, bias=False)
        # On AVX-512, oneDNN corrupts memory in the gradient of a narrow, strided 1×1 convolution.
        self.thinning = nn.AvgPool2d(1, stride) if stride > 1 else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        shortcut = self.shortcut(self.thinning(_cropped(features, self._lost)))
        return torch.relu_(self.residual(features) + shortcut)


def _cropped(features: Tensor, cells: int) -> Tensor:
    # A slice's gradient would lose the channels-last layout, and take twice as long.
    ends = (-(cells // 2), cells // 2 - cells)
    return nn.functional.pad(features, 2 * ends) if cells else features


def network_of(architecture: Architecture, tensors: Tensors) -> ResUNet:
    """With a model's weights, ready to predict."""
    network = ResUNet(architecture)
    load_into(network, tensors, WEIGHTS)
    return network.eval()
