"""A grid of pixels on the ground, and what the imagery shows in it."""

from typing import NamedTuple

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray

from scalewright.geometry.parts import Geometries

# The least x and y, and then the greatest.
Box = tuple[float, float, float, float]
Mask = NDArray[np.bool_]
Rgb = NDArray[np.uint8]  # (rows, columns, 3)


class Grid(NamedTuple):
    transform: Affine  # from pixels to the imagery's CRS, or to a chip's own pixels
    shape: tuple[int, int]

    @property
    def box(self) -> Box:
        return moved_box((0, 0, self.shape[1], self.shape[0]), self.transform)


class Picture(NamedTuple):
    rgb: Rgb  # black where it is not valid
    valid: Mask
    transform: Affine


def moved(geometries: Geometries, transform: Affine) -> Geometries:
    matrix = np.reshape(transform[:6], (2, 3))
    return shapely.transform(geometries, lambda xy: xy @ matrix[:, :2].T + matrix[:, 2])


def moved_box(box: Box, transform: Affine) -> Box:
    xs, ys = zip(*(transform @ (x, y) for x in box[::2] for y in box[1::2]), strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def grown(box: Box, x: float, y: float) -> Box:
    return box[0] - x, box[1] - y, box[2] + x, box[3] + y


def clipped(box: Box, limit: Box) -> Box:
    return (
        max(box[0], limit[0]),
        max(box[1], limit[1]),
        min(box[2], limit[2]),
        min(box[3], limit[3]),
    )


def whole_pixels(box: Box) -> tuple[int, int, int, int]:
    """The box rounded outwards, though not for an error of rounding."""
    left, top = (int(np.floor(it + 1e-3)) for it in box[:2])
    right, bottom = (int(np.ceil(it - 1e-3)) for it in box[2:])
    return left, top, right, bottom
