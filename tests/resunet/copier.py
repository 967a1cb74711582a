"""A model whose every answer is known, and maps to try it on."""

from functools import cache

import shapely
import torch

from scalewright.resunet import Pair, ShapeModel
from scalewright.resunet.architecture import Architecture
from scalewright.resunet.network import ResUNet
from scalewright.resunet.training import model_of
from tests.support import box, houses

WIDTH = 4


@cache
def copier():
    """It draws its building unchanged: each pixel's logit follows from that pixel alone."""
    architecture = Architecture.of("slim", WIDTH)
    network = ResUNet(architecture).eval().requires_grad_(False)
    for weights in network.parameters():
        torch.nn.init.zeros_(weights)
    network.conv1.shortcut.weight[0, 0] = network.upconv1.shortcut.weight[0, 2 * WIDTH] = 1
    network.head.weight[0, 0], network.head.bias[0] = 8, -4
    return model_of(
        network, ShapeModel.load().card.model_copy(update={"architecture": architecture})
    )


def hamlet(name="house"):
    """Three times: a plain house, a courtyard to fill, two houses that merge, two that do not."""
    sources, targets = [], []
    for y in (0, 100, 200):
        plain, court = box(0, y, 12, 10), box(60, y, 16, 16)
        merging = [box(120, y, 10, 10), box(131.5, y, 10, 10)]
        apart = [box(180, y, 10, 10), box(193, y, 10, 10)]
        sources += [plain, court.difference(box(66, y + 6, 4, 4)), *merging, *apart]
        targets += [plain, court, shapely.union_all(merging).envelope, *apart]
    ids = [f"{name}{k}" for k in range(len(sources))]
    return Pair(houses(*sources, id=ids), houses(*targets))
