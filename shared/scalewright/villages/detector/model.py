"""A trained Mask R-CNN: from pixels to buildings, and to the maps of its feature pyramid."""

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchvision.models.detection import MaskRCNN

from scalewright.errors import InputError
from scalewright.learning.fitting import device
from scalewright.learning.regime import Tensors
from scalewright.parameters import SHIPPED
from scalewright.villages.detector import foreign
from scalewright.villages.detector.backbone import backbone_named, pixels_of
from scalewright.villages.detector.card import FORMAT, SHIPPED_FILE, Card
from scalewright.villages.detector.network import (
    CHANNELS,
    FROZEN,
    LEVELS,
    Found,
    found_in,
    level_of,
    normalised,
    slim_network,
)

Images = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Detector:
    """Images are (n, 3, rows, columns) at the card's pixel size, with sides in multiples of 32."""

    card: Card
    tensors: Tensors

    @classmethod
    def load(cls, path: str | PathLike[str] = SHIPPED) -> "Detector":
        """Open a detector's file or the weights of one of torchvision's. By default the shipped."""
        if str(path) == SHIPPED:
            return _shipped()
        return cls(*(foreign.read if foreign.is_foreign(Path(path)) else FORMAT.read)(Path(path)))

    @classmethod
    def of(cls, network: MaskRCNN, card: Card) -> "Detector":
        """Kernels are kept in 16 bits, which halves the file and changes no answer that matters."""
        own = {k: it.cpu() for k, it in network.state_dict().items() if not k.startswith(FROZEN)}
        kept = {k: it.half() if it.dim() > 1 else it for k, it in own.items()}
        return cls(card, {name: it.numpy().copy() for name, it in kept.items()})

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        FORMAT.write(self.card, self.tensors, Path(path), overwrite=overwrite)

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256((self.card.backbone_digest or "").encode())
        for name in sorted(self.tensors):
            digest.update(self.tensors[name].tobytes())
        return digest.hexdigest()[:16]

    def channels_at(self, level: int) -> int:
        return CHANNELS

    @torch.inference_mode()
    def maps(self, images: Images, level: int) -> Tensor:
        """The pyramid's level, as (n, 256, rows, columns) at a stride of 2 ** level."""
        return level_of(self._network, pixels_of(images), level)

    @torch.inference_mode()
    def find(self, images: Images, least_score: float) -> tuple[list[Found], dict[int, Tensor]]:
        """Each image's buildings, and the levels of the pyramid in which they were found."""
        pixels = pixels_of(images)
        pyramid = self._network.backbone(normalised(self._network, pixels))
        levels = dict(zip(LEVELS, pyramid.values(), strict=False))
        return found_in(self._network, pixels, pyramid, least_score), levels

    def new_network(self) -> MaskRCNN:
        """With these weights, for the caller to change."""
        if self.card.backbone is None:
            network = foreign.network_of(self.card.design)
        else:
            backbone = backbone_named(self.card.backbone)
            if backbone.digest != self.card.backbone_digest:
                raise InputError(
                    f"The weights of {backbone.name} here are not those that the detector was "
                    "trained over. Fetch the backbone again, or copy it from where it was trained."
                )
            network = slim_network(backbone)
        frozen = {k: it for k, it in network.state_dict().items() if k.startswith(FROZEN)}
        try:
            network.load_state_dict(frozen | {k: torch.tensor(v) for k, v in self.tensors.items()})
        except RuntimeError:
            raise InputError(f"The weights do not fit a {self.card.design} detector.") from None
        return network

    @cached_property
    def _network(self) -> MaskRCNN:
        return self.new_network().eval().to(device(), memory_format=torch.channels_last)


@cache
def _shipped() -> Detector:
    return Detector(*FORMAT.read(SHIPPED_FILE))
