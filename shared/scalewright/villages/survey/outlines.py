"""From the detector's soft masks to polygons with straight walls, square where the roof is."""

import math

import numpy as np
import shapely

from scalewright.compiling import kernel, leaf
from scalewright.geometry.boxes import axis_of, grain_of
from scalewright.geometry.flat import coordinates
from scalewright.geometry.outlines import area, contains, new_outline
from scalewright.geometry.parts import Geometries, single_parts
from scalewright.geometry.vectors import Floats, Outline
from scalewright.resunet.contours import contours_of
from scalewright.resunet.rasters import Raster
from scalewright.resunet.walls import Known, Prices, ring_along

# A mask is redrawn along its walls, with cells of so many pixels, but so few and so many to a side.
_CELL, _FEWEST_CELLS, _MOST_CELLS = 2.0, 16, 36
# A mask is blurred and its corners are round, so a wall must earn more than a drawn one's.
_SQUARED = Prices(square=18.0, free=45.0, slant=0.8)
# A small round mask is a blurred house, but right angles would make a staircase of a large one.
_CURVED = Prices(square=1.0, free=1.0, slant=0.0)
_ROUND_SIDE, _SPOKES = 50, 32
_SHARPER = 3.0
_SAMPLES = (0.25 + 0.25j, 0.75 + 0.25j, 0.25 + 0.75j, 0.75 + 0.75j)
_FEWEST_POINTS = 12


def outlines_of(masks: np.ndarray, boxes: Floats) -> Geometries:
    """In the pixels of the boxes. None where a mask holds no shape."""
    polygons = np.full(len(boxes), None, object)
    for k, (mask, box) in enumerate(zip(masks, boxes, strict=True)):
        corner, size = complex(*box[:2]), complex(*(box[2:] - box[:2]))
        if min(size.real, size.imag) >= 1:
            rings = _traced(np.pad(mask, 1), size, _SQUARED, _CURVED)
            shell, *holes = (coordinates(it[:, 0] + corner) for it in rings)
            polygons[k] = shapely.Polygon(shell, holes) if len(shell) else None
    is_faulty = ~shapely.is_valid(polygons)
    polygons[is_faulty] = largest_parts(shapely.make_valid(polygons[is_faulty]))
    return polygons


def largest_parts(geometries: Geometries) -> Geometries:
    """Each one's largest polygon, or None."""
    parts, rows = single_parts(geometries)
    largest = np.full(len(geometries), None, object)
    order = np.argsort(shapely.area(parts))
    order = order[shapely.area(parts[order]) > 0]
    largest[rows[order]] = parts[order]
    return largest


@kernel
def _traced(mask: Raster, size: complex, squared: Prices, curved: Prices) -> list[Outline]:
    """The largest shape's shell and then its holes, from the corner of the box."""
    side = math.sqrt(size.real * size.imag * mask.mean())
    prices = curved if side > _ROUND_SIDE and _is_round(mask, size) else squared
    step = _axis(mask, size) * min(max(_CELL, side / _MOST_CELLS), side / _FEWEST_CELLS)
    none = new_outline(0)
    if not abs(step) > abs(size) / 400:
        return [none]
    reach = int(abs(size) / abs(step) / 2) + 3
    origin = size / 2 - step * complex(reach, reach)
    field = np.zeros((2 * reach, 2 * reach), np.float32)
    for row in range(1, 2 * reach - 1):
        for column in range(1, 2 * reach - 1):
            for within in _SAMPLES:
                chance = _at(mask, size, origin + step * (complex(column, row) + within))
                field[row, column] += min(1.0, max(0.0, (chance - 0.5) * _SHARPER + 0.5)) / 4
    known = Known(none, np.empty(0, np.complex128), np.empty(0))
    shell, holes = none, [none][:0]
    for points, sides in contours_of(field):
        if len(points) >= _FEWEST_POINTS:
            ring = ring_along(points, sides, known, none, prices) * step + origin
            if area(ring) > area(shell):
                shell = ring
            elif area(ring) < 0:
                holes.append(ring)
    return [shell] + [it for it in holes if contains(shell, it[0, 0])]


@leaf
def _axis(mask: Raster, size: complex) -> complex:
    """The direction that the mask's edges follow, or lie square to."""
    grain = 1e-12 + 0j
    # The outermost cells only show where the box ends.
    for row in range(2, mask.shape[0] - 2):
        for column in range(2, mask.shape[1] - 2):
            across = (mask[row, column + 1] - mask[row, column - 1]) / size.real
            down = (mask[row + 1, column] - mask[row - 1, column]) / size.imag
            if across or down:
                grain += grain_of(complex(across, down)) * (across**2 + down**2)
    return axis_of(grain)


@leaf
def _is_round(mask: Raster, size: complex) -> bool:
    """Whether it ends, all round, near the ellipse that fills its box."""
    for k in range(_SPOKES):
        angle = 2 * math.pi * k / _SPOKES
        spoke = complex(math.cos(angle) * size.real, math.sin(angle) * size.imag) / 2
        if (
            not _at(mask, size, size / 2 + 0.88 * spoke)
            > 0.5
            > _at(mask, size, size / 2 + 1.1 * spoke)
        ):
            return False
    return True


@leaf
def _at(mask: Raster, size: complex, point: complex) -> float:
    """Between the cells of a mask that has an empty border round its box."""
    x = point.real / size.real * (mask.shape[1] - 2) + 0.5
    y = point.imag / size.imag * (mask.shape[0] - 2) + 0.5
    if not (0 <= x < mask.shape[1] - 1 and 0 <= y < mask.shape[0] - 1):
        return 0.0
    column, row = int(x), int(y)
    upper = mask[row, column] + (mask[row, column + 1] - mask[row, column]) * (x - column)
    lower = mask[row + 1, column] + (mask[row + 1, column + 1] - mask[row + 1, column]) * (
        x - column
    )
    return upper + (lower - upper) * (y - row)
