"""Teaching a Mask R-CNN from tiles. This needs nothing of the geo stack."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torchvision.models.detection import MaskRCNN

from scalewright.learning.fitting import Batch, Course, device, fit
from scalewright.learning.muon import Muon
from scalewright.learning.regime import Regime, Round
from scalewright.villages.detector.mosaics import SIDE, Tiles, mosaics, target_of
from scalewright.villages.detector.network import Found, found_in, losses_of, normalised
from scalewright.villages.detector.scores import ap50

# The mosaics in a batch, and their side.
_BATCH = {"cpu": (2, 256), "cuda": (4, 512)}
_ROUNDS = 10
_LEARNING_RATE, _FINE_RATE = 2e-3, 3e-4
_WEIGHT_DECAY = 0.2


def learn(
    network: MaskRCNN, training: Tiles, held: Tiles, epochs: float, is_new: bool, regime: Regime
) -> list[Round]:
    """Leave the network as it was when it did best on the held tiles, whose loss is 1 - AP50."""
    count, side = _BATCH[device()]
    total = math.ceil(epochs * len(training.images) / (count * (side / SIDE) ** 2))
    rounds = min(_ROUNDS, math.ceil(total / _ROUNDS))
    steps, training = math.ceil(total / rounds), training.to(device())

    def batches(_: np.random.Generator) -> Iterator[Batch]:
        return (Batch(mosaics(training, count, side), torch.empty(0)) for _ in range(steps))

    course = Course(
        stage="detector",
        batches=batches,
        validation=lambda: [Batch(held, torch.empty(0))],
        steps=steps,
        rounds=rounds,
        epochs_in_round=epochs / rounds,
        patience=rounds,
        learning_rate=_LEARNING_RATE if is_new else _FINE_RATE,
        optimiser=partial(Muon, weight_decay=_WEIGHT_DECAY * is_new),
        anneals=True,
        loss=lambda losses, _: losses.sum(),
    )
    return fit(_Pupil(network, is_new), course, regime)


@torch.no_grad()
def found_on(network: MaskRCNN, images: Tensor) -> list[Found]:
    """For each tile of uint8."""
    found = []
    for some in images.split(8):
        pixels = some.to(next(network.parameters()).device) / 255
        found += found_in(network, pixels, network.backbone(normalised(network, pixels)))
    return found


class _Pupil(nn.Module):
    """Answers with its losses, which a Mask R-CNN works out for itself."""

    def __init__(self, network: MaskRCNN, is_new: bool) -> None:
        super().__init__()
        self.network, self._is_new = network.to(memory_format=torch.channels_last), is_new

    def train(self, mode: bool = True) -> "_Pupil":
        super().train(mode)
        # A few tiles would drag a trained network's statistics away from all that it has seen.
        for part in () if self._is_new else self.modules():
            if isinstance(part, nn.BatchNorm2d):
                part.eval()
        return self

    def forward(self, images: Tensor, buildings: Tensor) -> Tensor:
        targets = [target_of(it) for it in buildings]
        if self.training:
            return losses_of(self.network, images, targets)
        truths = [it["boxes"] for it in targets]
        return torch.tensor([1 - ap50(found_on(self.network, images), truths)])
