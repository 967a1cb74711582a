"""Black or white patches that stand for no data, told from shadows and bright roofs by size."""

from itertools import compress

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from scalewright.villages.imagery.pictures import Mask

# JPEG leaves a flat colour a little uneven, and a fringe of some pixels round it.
BLACK, WHITE = 3, 251
_FRINGE = 2
# A blank patch holds a square of this side, or runs along the file's edge for twice as far.
SIDE_M = 30.0
_DECLARED_SIDE_M = 10.0
# Where more of the other pixels are as pure, the camera has clipped, and a patch is a roof.
_CLIPPED = 0.002

# Whether the file ends at the left, the top, the right and the bottom.
Ends = tuple[bool, bool, bool, bool]


def blank_in(
    colours: NDArray[np.uint8], pixel_m: float, ends: Ends, declared: float | None
) -> Mask:
    """The colours, (3, rows, columns), must reach `SIDE_M` past the part that matters."""
    blank = np.zeros(colours.shape[1:], bool)
    for value, pure in ((0, colours.max(0) <= BLACK), (255, colours.min(0) >= WHITE)):
        side = max(3, round((_DECLARED_SIDE_M if value == declared else SIDE_M) / pixel_m))
        blank |= _patches(pure, side, ends, may_be_roof=value == 255 and value != declared)
    return blank


def _patches(pure: Mask, side: int, ends: Ends, *, may_be_roof: bool) -> Mask:
    rims = (np.s_[:, :1], np.s_[:1, :], np.s_[:, -1:], np.s_[-1:, :])
    runs = [(rim, min(2 * side, pure[rim].size)) for rim in compress(rims, ends)]
    runs = [(rim, least) for rim, least in runs if pure[rim].sum() >= least]
    step = max(1, side // 25)
    solid = ndimage.minimum_filter(pure[::step, ::step], side // step, mode="constant")
    if not runs and not solid.any():
        return np.zeros_like(pure)
    labels, count = ndimage.label(pure)
    is_blank = np.zeros(count + 1, bool)
    for rim, least in runs:
        is_blank |= np.bincount(labels[rim].ravel(), minlength=count + 1) >= least
    is_large = is_blank.copy()
    is_large[labels[::step, ::step][solid]] = True
    is_large[0] = False
    # The specks in a patch's own fringe are no sign of clipping.
    others = pure[::step, ::step][~ndimage.maximum_filter(is_large[labels[::step, ::step]], 9)]
    if not may_be_roof or others.sum() <= _CLIPPED * len(others):
        is_blank = is_large
    is_blank[0] = False
    return ndimage.maximum_filter(is_blank[labels], 2 * _FRINGE + 1)
