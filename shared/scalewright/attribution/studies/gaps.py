"""The gaps between a building and its neighbours, and how much attribution falls in them."""

from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage

from scalewright.attribution.studies.cases import Case
from scalewright.geometry.vectors import Floats
from scalewright.resunet.rasters import Raster
from scalewright.resunet.scores import Mask

# In pixels. Anything wider is open ground.
WIDEST_GAP = 8
_FEWEST_PIXELS = 5
# A partly covered pixel is nearer to the baseline of 0.5, and gets less for that reason alone.
_MOST_COVER = 0.1


class Gap(NamedTuple):
    pixels: Mask
    # Weights on open ground, which sum to 1 and lie as far from the building as the gap does.
    comparable: Floats

    @classmethod
    def of(cls, case: Case, *, is_merged: bool) -> Self | None:
        """The gaps that the target fills, or else those that it keeps; None if it has none."""
        view, (own, others) = case.view, case.view.inputs
        if not others.any():
            return None
        is_empty = (own + others <= _MOST_COVER) & view.in_reach
        is_narrow = _closed(own + others)
        pixels = is_empty & is_narrow & ~_closed(own) & ~_closed(others) & (case.truth == is_merged)
        is_open = is_empty & ~is_narrow & ~case.truth

        rings = np.ceil(view.own_distances).clip(0).astype(int)
        in_open = np.bincount(rings[is_open], minlength=rings.max() + 1)
        pixels &= in_open[rings] > 0
        if pixels.sum() < _FEWEST_PIXELS:
            return None
        shares = np.bincount(rings[pixels], minlength=len(in_open)) / pixels.sum()
        return cls(pixels, is_open * (shares / in_open.clip(1))[rings])

    def measures(self, values: Raster, in_reach: Mask) -> dict[str, float]:
        """Of the absolute values in both channels. The shares are of all that is in reach."""
        sizes = abs(values).sum(axis=0, dtype=np.float64)
        with np.errstate(divide="ignore", invalid="ignore"):
            return {
                "ratio": sizes[self.pixels].mean() / (sizes * self.comparable).sum(),
                "attribution_share": sizes[self.pixels].sum() / sizes[in_reach].sum(),
                "pixel_share": self.pixels.sum() / in_reach.sum(),
            }


def _closed(cover: Raster) -> Mask:
    """A square is used, since it leaves alone the corner in which two square walls meet."""
    return ndimage.grey_closing(cover >= 0.5, WIDEST_GAP + 1)
