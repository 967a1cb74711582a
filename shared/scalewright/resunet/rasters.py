"""Outlines as rasters. Pixel [row, column] spans column to column + 1 in x, and likewise in y."""

import math

import numpy as np
from numpy.typing import NDArray

from scalewright.compiling import kernel, leaf
from scalewright.geometry.vectors import Outline, around, dot, nearest_on_segment

Raster = NDArray[np.float32]

# Sums of areas leave this much where there is nothing.
_ROUNDING = 1e-6


@kernel
def coverage(outline: Outline, rows: int, columns: int) -> Raster:
    """The share of each pixel that the shapes cover, which tells where in it a wall stands."""
    changes = np.zeros((rows, columns + 2))
    for k in range(len(outline)):
        _add_edge(changes, outline[k, 0], outline[k, 1])
    shares = np.zeros((rows, columns), np.float32)
    for row in range(rows):
        covered = 0.0
        for column in range(columns):
            covered += changes[row, column]
            if abs(covered) > _ROUNDING:
                shares[row, column] = min(abs(covered), 1.0)
    return shares


@leaf
def _add_edge(changes: np.ndarray, tail: complex, head: complex) -> None:
    """In each row that it spans, an edge covers all that lies to its east."""
    if tail.imag == head.imag:
        return
    sign, columns = 1.0 if tail.imag > head.imag else -1.0, changes.shape[1] - 2
    low, high = min(tail.imag, head.imag), max(tail.imag, head.imag)
    slope = (head.real - tail.real) / (head.imag - tail.imag)
    for row in range(max(0, math.floor(low)), min(len(changes), math.ceil(high))):
        south, north = max(low, row), min(high, row + 1)
        ends = tail.real + (south - tail.imag) * slope, tail.real + (north - tail.imag) * slope
        west, east = min(ends), max(ends) + 1e-9
        density = sign * (north - south) / (east - west)
        changes[row, 0] += density * (min(east, 0.0) - min(west, 0.0))
        for column in range(max(0, math.floor(west)), min(columns, math.ceil(east))):
            left, right = max(west, column), min(east, column + 1)
            height, middle = density * (right - left), (left + right) / 2 - column
            changes[row, column] += height * (1 - middle)
            changes[row, column + 1] += height * middle


@kernel
def distances(outline: Outline, covered: Raster, limit: float) -> Raster:
    """From each pixel's centre to the nearest wall, up to the limit; negative inside."""
    rows, columns = covered.shape
    squares = np.full((rows, columns), limit * limit, np.float32)
    for k in range(len(outline)):
        tail, head = outline[k, 0], outline[k, 1]
        low, high = around(tail, head, limit)
        for row in range(max(0, int(low.imag)), min(rows, int(high.imag) + 1)):
            for column in range(max(0, int(low.real)), min(columns, int(high.real) + 1)):
                centre = complex(column + 0.5, row + 0.5)
                offset = centre - nearest_on_segment(centre, tail, head)
                squares[row, column] = min(squares[row, column], dot(offset, offset))
    for row in range(rows):
        for column in range(columns):
            sign = -1 if covered[row, column] > 0.5 else 1
            squares[row, column] = sign * math.sqrt(squares[row, column])
    return squares
