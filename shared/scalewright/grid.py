"""A grid that is fixed to the CRS, not to the data, and is numbered along a Z-order curve.

So a run of numbers is a compact piece of ground, and four numbers in a row are one larger cell.
Stored data sets are indexed by these numbers, so they must never change.
"""

import numpy as np
from pyproj import CRS

from scalewright.geometry.vectors import Floats, Indices, Points
from scalewright.ground import nominal_metres

LEVELS = 30
CELLS = 4**LEVELS
_CELL_M = 512.0
# No line of the grid is at a round coordinate, where a surveyed road might follow it.
_ORIGIN = 2 ** (LEVELS - 1) + 0.381966
_MASKS = (0x5555555555555555, 0x3333333333333333, 0x0F0F0F0F0F0F0F0F, 0x00FF00FF00FF00FF,
          0x0000FFFF0000FFFF, 0x00000000FFFFFFFF)  # fmt: skip


def cells_at(places: Points, crs: CRS) -> Indices:
    """The number of the cell that holds each place. One that is off the grid is at its edge."""
    x, y = (
        np.clip(np.nan_to_num(axis / _cell_size(crs) + _ORIGIN), 0, 2**LEVELS - 1).astype(np.int64)
        for axis in (places.real, places.imag)
    )
    return _spread(x) | _spread(y) << 1


def cells_of(boxes: Floats, crs: CRS) -> Indices:
    """The cell that holds the middle of each box."""
    return cells_at((boxes[:, :2] / 2 + boxes[:, 2:] / 2).view(np.complex128).ravel(), crs)


def boxes_of(cells: Indices, level: int | Indices, crs: CRS) -> Floats:
    """The bounds of the squares of 4**level cells that begin with those cells."""
    x, y, side = _gathered(cells), _gathered(cells >> 1), 2**level
    return (np.stack([x, y, x + side, y + side], axis=1) - _ORIGIN) * _cell_size(crs)


def covering(boxes: Floats, level: int, crs: CRS) -> Floats:
    """Fewer boxes that cover these: one for all whose middles share a square of 4**level cells."""
    boxes = boxes[np.isfinite(boxes).all(axis=1)]
    squares = cells_of(boxes, crs) >> 2 * level
    order = np.argsort(squares)
    starts = np.flatnonzero(np.diff(squares[order], prepend=-1))
    low, high = boxes[order, :2], boxes[order, 2:]
    return np.hstack([np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)])


def _cell_size(crs: CRS) -> float:
    return _CELL_M / nominal_metres(crs)


def _spread(bits: Indices) -> Indices:
    """With a zero before each bit."""
    for step in reversed(range(5)):
        bits = (bits | bits << 2**step) & _MASKS[step]
    return bits


def _gathered(bits: Indices) -> Indices:
    bits = bits & _MASKS[0]
    for step in range(5):
        bits = (bits | bits >> 2**step) & _MASKS[step + 1]
    return bits
