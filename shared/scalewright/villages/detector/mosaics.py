"""Training images, drawn afresh each time: tiles side by side, tinted, turned and zoomed."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torchvision.transforms.v2 import functional as pictures

SIDE = 256
# In pixels: a smaller or thinner piece of a building is left unlabelled.
_LEAST_AREA, _LEAST_WIDTH = 12, 3
_ZOOM = 1.4


class Tiles(NamedTuple):
    images: Tensor  # (n, 3, SIDE, SIDE) of uint8
    buildings: Tensor  # (n, SIDE, SIDE) of int16: from 1 in each tile, and 0 where there is none

    def to(self, device: torch.device | str) -> "Tiles":
        return Tiles(self.images.to(device), self.buildings.to(device))

    def select(self, picks: Tensor) -> "Tiles":
        return Tiles(self.images[picks], self.buildings[picks])


def target_of(buildings: Tensor) -> dict[str, Tensor]:
    """One image's numbered buildings, as torchvision takes them."""
    numbers, areas = buildings.unique(return_counts=True)
    masks = buildings == numbers[(numbers > 0) & (areas >= _LEAST_AREA), None, None]
    spans = [masks.any(axis).byte() for axis in (1, 2)]
    starts = torch.stack([it.argmax(1) for it in spans], 1)
    ends = torch.stack([it.shape[1] - it.flip(1).argmax(1) for it in spans], 1)
    kept = ((ends - starts).amin(1) >= _LEAST_WIDTH).nonzero()[:, 0]
    boxes = torch.cat([starts, ends], 1)[kept].float()
    return {"boxes": boxes, "labels": torch.ones_like(kept), "masks": masks[kept].byte()}


def mosaics(tiles: Tiles, count: int, side: int) -> tuple[Tensor, Tensor]:
    """Images from 0 to 1, and their numbered buildings. It draws on torch's own random numbers."""
    across, device = math.ceil(side * _ZOOM * math.sqrt(2) / SIDE), tiles.images.device
    images, buildings = tiles.select(torch.randint(len(tiles.images), (count * across**2,)))
    offsets = (torch.arange(len(images), device=device) % across**2)[:, None, None] << 15
    numbers = ((buildings + offsets) * (buildings > 0))[:, None].float()

    def joined(parts: Tensor) -> Tensor:
        grid = parts.unflatten(0, (count, across, across)).permute(0, 3, 1, 4, 2, 5)
        return grid.reshape(count, -1, across * SIDE, across * SIDE)

    views = torch.stack([_view(side / (across * SIDE)) for _ in range(count)]).to(device)
    places = nn.functional.affine_grid(views, [count, 1, side, side], align_corners=False)
    images = nn.functional.grid_sample(joined(_tinted(images / 255)), places, align_corners=False)
    numbers = nn.functional.grid_sample(joined(numbers), places, "nearest", align_corners=False)
    return torch.stack([_softened(it) for it in images]), numbers[:, 0].long()


def _view(share: float) -> Tensor:
    """An affine map from a crop, which spans that share of the mosaic, into the mosaic."""
    turn, upright, zoom, stretch, mirror, x, y = (2 * torch.rand(7) - 1).tolist()
    angle = math.pi * (round(2 * turn) / 2 if upright > 0 else turn)
    cos, sin, size = math.cos(angle), math.sin(angle), share * _ZOOM**zoom
    wide, high = math.copysign(size, mirror), size * 1.15 ** -abs(stretch)
    room = 1 - size * (abs(cos) + abs(sin))
    return torch.tensor([[wide * cos, -high * sin, x * room], [wide * sin, high * cos, y * room]])


def _tinted(images: Tensor) -> Tensor:
    """As another camera, light and roof paint would show each of them."""

    def within(spread: float, *shape: int) -> Tensor:
        draws = torch.rand(len(images), *shape or (1,), 1, 1, device=images.device)
        return spread * (2 * draws - 1)

    grey, mean = images.mean(1, keepdim=True), images.mean((1, 2, 3), keepdim=True)
    colour = images - grey
    images = (
        grey + (1 + within(0.6)) * colour + within(0.25) * (colour.roll(1, 1) - colour.roll(2, 1))
    )
    images = (mean + (images - mean) * within(0.35).exp()) * (within(0.3) + within(0.06, 3)).exp()
    return images.clamp(1e-3, 1) ** within(0.35).exp()


def _softened(image: Tensor) -> Tensor:
    blur, noise = torch.rand(2).tolist()
    if blur < 0.25:
        image = pictures.gaussian_blur(image, [7, 7], [0.4 + 4 * blur] * 2)
    return image + max(0.0, noise - 0.7) / 10 * torch.randn_like(image)
