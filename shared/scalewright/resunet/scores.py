"""IoU, and Boundary IoU (Cheng et al., 2021). A hole's edge is boundary like any other."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Mask = NDArray[np.bool_]


def iou(first: Mask, second: Mask) -> float:
    """Two empty masks agree."""
    either = np.count_nonzero(first | second)
    return np.count_nonzero(first & second) / either if either else 1.0


def boundary(mask: Mask, d: int = 1) -> Mask:
    """The mask's pixels within d of one outside it, counting diagonal steps as one."""
    return mask & ~ndimage.minimum_filter(mask, 2 * d + 1, mode="constant")


def boundary_iou(first: Mask, second: Mask, d: int = 1) -> float:
    return iou(boundary(first, d), boundary(second, d))
