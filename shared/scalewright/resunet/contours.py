"""The line at which a raster of coverage passes one half, to a fraction of a pixel."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.vectors import Points
from scalewright.resunet.rasters import Raster

_HALF = 0.5

# Points round a ring, with the inside on their left, and the outward side of the pixel at each.
Contour = tuple[Points, Points]


@kernel
def contours_of(field: Raster) -> list[Contour]:
    """The field must be empty along its edges. Each ring starts at a corner, if it has one."""
    contours, is_passed = [], np.zeros(field.shape, np.bool_)
    for row in range(1, field.shape[0] - 1):
        for column in range(1, field.shape[1] - 1):
            is_edge = field[row, column] >= _HALF > field[row, column + 1]
            if is_edge and not is_passed[row, column]:
                contours.append(_followed(field, complex(column, row), is_passed))
    return contours


@kernel
def _followed(field: Raster, start: complex, is_passed: np.ndarray) -> Contour:
    points, sides, pixel, outward = [0j][:0], [0j][:0], start, 1 + 0j
    first, least = 0, np.inf
    while not points or pixel != start or outward != 1:
        is_passed[int(pixel.imag), int(pixel.real)] |= outward == 1
        # The two pixels' shares add up to how far the wall stands beyond the inner one's far side.
        beyond = _at(field, pixel) + _at(field, pixel + outward) - _HALF
        points.append(pixel + (0.5 + 0.5j) + outward * beyond)
        sides.append(outward)
        if outward == -1j and pixel.real + pixel.imag < least:
            first, least = len(points) - 1, pixel.real + pixel.imag
        ahead = outward * 1j
        if _at(field, pixel + ahead) < _HALF:
            outward = ahead
        elif _at(field, pixel + ahead + outward) >= _HALF:
            pixel, outward = pixel + ahead + outward, -ahead
        else:
            pixel += ahead
    return np.array(points[first:] + points[:first]), np.array(sides[first:] + sides[:first])


@leaf
def _at(field: Raster, pixel: complex) -> float:
    return field[int(pixel.imag), int(pixel.real)]
