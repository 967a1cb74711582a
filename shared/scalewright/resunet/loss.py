"""Cross-entropy, and the boundary term that the paper proposes. This needs PyTorch alone."""

import torch
from torch import Tensor, nn

from scalewright.learning.fitting import loss_of

# Most pixels are plainly in or out, so the mean cross-entropy alone is a very small number.
_PER_PIXEL = 10.0


def shape_loss(logits: Tensor, truth: Tensor, boundary_weight: float) -> Tensor:
    """The truth is each pixel's coverage, or NaN where the answer does not count."""
    shares = logits.sigmoid() * ~truth.isnan()
    missed = 1 - soft_boundary_iou(shares, truth.nan_to_num()).mean()
    return _PER_PIXEL * loss_of(logits, truth) + boundary_weight * missed


def soft_boundary_iou(first: Tensor, second: Tensor) -> Tensor:
    """Of each pair of masks, with d = 1. For masks of 0 and 1, it is Boundary IoU itself."""
    rims = [mask + nn.functional.max_pool2d(-mask, 3, 1, 1) for mask in (first, second)]
    both, either = torch.minimum(*rims).sum((1, 2, 3)), torch.maximum(*rims).sum((1, 2, 3))
    return (both + 1e-6) / (either + 1e-6)
