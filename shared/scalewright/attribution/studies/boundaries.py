"""Does a building's boundary weigh more than its interior?"""

import math

import numpy as np
from scipy.stats import mannwhitneyu

from scalewright.resunet.rasters import Raster
from scalewright.resunet.scores import Mask, boundary


def split(values: Raster, building: Mask, d: int) -> tuple[Raster, Raster]:
    """The absolute values on the boundary, and those in the interior."""
    is_boundary = boundary(building, d)
    return abs(values[is_boundary]), abs(values[building & ~is_boundary])


def boundary_test(values: Raster, building: Mask, d: int) -> dict[str, float]:
    """The one-sided Mann-Whitney U test. A building without an interior has only NaNs.

    The `effect` is the chance that a boundary pixel outweighs an interior one.
    """
    outer, inner = split(values, building, d)
    if not len(inner):
        return dict.fromkeys(("p", "effect", "ratio"), math.nan)
    test = mannwhitneyu(outer.astype(np.float64), inner, alternative="greater")
    return {
        "p": float(test.pvalue),
        "effect": float(test.statistic) / (len(outer) * len(inner)),
        "ratio": float(outer.mean() / inner.mean()) if inner.any() else math.nan,
    }
