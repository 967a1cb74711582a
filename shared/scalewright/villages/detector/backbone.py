"""A frozen, pretrained network from timm, which gives four stages of features."""

import hashlib
import json
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import safetensors
import timm
import torch
from torch import Tensor, nn
from torchvision.transforms.v2.functional import normalize

from scalewright.errors import InputError
from scalewright.learning.fitting import device
from scalewright.villages.detector.hub import WEIGHTS, located

STRIDES = (4, 8, 16, 32)
# A transformer has one stride throughout, so its later blocks stand in for stages.
_TRANSFORMER = {"dynamic_img_size": True, "dynamic_img_pad": True, "out_indices": (-7, -4, -2, -1)}


class Backbone(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name, self._place = name, located(name)
        try:
            family = json.loads((self._place / "config.json").read_bytes())["architecture"]
            options = _TRANSFORMER if family.startswith("vit_") else {"out_indices": range(-4, 0)}
            trunk: Any = timm.create_model(
                f"local-dir:{self._place}", pretrained=True, features_only=True, **options
            )
        except (KeyError, ValueError, TypeError, RuntimeError, safetensors.SafetensorError):
            raise InputError(
                f"The backbone {name} is damaged, or is not one of timm's with four stages."
            ) from None
        self.trunk = trunk
        self.requires_grad_(False).eval()
        self.channels: list[int] = trunk.feature_info.channels()
        self.mean, self.std = (trunk.pretrained_cfg[it] for it in ("mean", "std"))

    @cached_property
    def digest(self) -> str:
        """Tells these weights from any others that the name may come to stand for."""
        with (self._place / WEIGHTS).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]

    def channels_at(self, level: int) -> int:
        return self.channels[STRIDES.index(2**level)]

    @torch.inference_mode()
    def maps(self, images: np.ndarray, level: int) -> Tensor:
        """As a detector's, but of the stage at that level."""
        return self(normalize(pixels_of(images), self.mean, self.std))[STRIDES.index(2**level)]

    def train(self, mode: bool = True) -> "Backbone":
        return super().train(False)

    def forward(self, images: Tensor) -> list[Tensor]:
        """From normalised images, whose sides are multiples of 32, to maps at the strides."""
        sides, patch = images.shape[-2:], self.trunk.feature_info.reduction()[-1]
        if patch != STRIDES[-1]:
            # Each of a transformer's patches then stands for exactly 16 pixels.
            images = _resized(images, [side // 16 * patch for side in sides])
        stages = zip(self.trunk(images), STRIDES, strict=True)
        return [_resized(stage, [side // stride for side in sides]) for stage, stride in stages]


@lru_cache(maxsize=2)
@torch.inference_mode(False)
def backbone_named(name: str) -> Backbone:
    """Ready to run. It is frozen, so all its users may share it."""
    return Backbone(name).to(device()).to(memory_format=torch.channels_last)


def pixels_of(images: np.ndarray) -> Tensor:
    """From uint8 to shares of white, where the networks run."""
    return torch.tensor(images).to(device(), memory_format=torch.channels_last) / 255


def _resized(maps: Tensor, size: list[int]) -> Tensor:
    if list(maps.shape[-2:]) == size:
        return maps
    return nn.functional.interpolate(maps, size, mode="bilinear")
