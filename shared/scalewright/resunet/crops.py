"""Examples as crops of one size, which are drawn afresh each time, turned and shifted."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import shapely

from scalewright.geometry.vectors import Outline
from scalewright.resunet.architecture import RIM, Architecture
from scalewright.resunet.rasters import Raster, coverage, distances
from scalewright.resunet.views import View

# In pixels: the extent of a house.
_USUAL = 28
_MOST_CORNERS = 24


class Sample(NamedTuple):
    """Outlines in pixels, about the middle of the building."""

    own: Outline
    others: Outline
    target: Outline
    extent: complex

    @classmethod
    def of(cls, view: View, target: shapely.Polygon) -> Self:
        rows, columns = view.grid.shape
        window = np.array([0, columns, complex(columns, rows), 1j * rows])
        corners = view.grid.to_crs(window)
        # A merged block would otherwise be held once for each of its houses.
        near = shapely.intersection(target, shapely.Polygon(np.c_[corners.real, corners.imag]))
        parts = shapely.get_parts(near)
        outline = view.grid.outline_of(shapely.multipolygons(parts[shapely.area(parts) > 0]))
        own, others, outline = (it - window[2] / 2 for it in (view.own, view.others, outline))
        return cls(own, others, outline, complex(np.ptp(own.real), np.ptp(own.imag)))

    @property
    def interest(self) -> float:
        """How often to show it. A lone rectangle has little to teach."""
        return min(len(self.own), _MOST_CORNERS) - 2.5 + (len(self.target) > len(self.own)) * 3


def crops_of(
    samples: Sequence[Sample], architecture: Architecture, random: np.random.Generator
) -> tuple[Raster, Raster]:
    """The network's inputs, and the truth, which is NaN out of reach."""
    side = architecture.side_for(_USUAL)
    crops = np.stack([_crop(it, side, architecture.reach, random) for it in samples])
    return crops[:, :2], crops[:, 2:, RIM:-RIM, RIM:-RIM]


def _crop(sample: Sample, side: int, reach: int, random: np.random.Generator) -> Raster:
    # A building that is larger than the crop is shown around a point of its walls.
    tail, head = sample.own[random.integers(len(sample.own))]
    point, room = tail + random.random() * (head - tail), side - 2 * RIM - reach
    x, y = (max(0.0, it - room) / 2 for it in (sample.extent.real, sample.extent.imag))
    middle = complex(np.clip(point.real, -x, x), np.clip(point.imag, -y, y))
    turn, shift = 1j ** random.integers(4), complex(*random.uniform(-2, 2, 2) + side / 2)
    own, others, target = ((it - middle) * turn + shift for it in sample[:3])
    crop = np.stack([coverage(it, side, side) for it in (own, others, target)])
    crop[2, distances(own, crop[0], reach + 1.0) > reach] = np.nan
    return crop[:, ::-1] if random.integers(2) else crop
