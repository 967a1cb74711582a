"""From a contour to straight walls: the fewest and plainest lines that pass through its points.

Each line has a price, and each point costs its squared distance from its line. A line that the
source already has is the cheapest, then one square to the window, then any other. So a wall which
the network has left alone keeps its very place. Dynamic programming finds the cheapest sequence.
"""

import math
from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.outlines import ring_through
from scalewright.geometry.vectors import (
    Indices,
    Outline,
    Points,
    cross,
    dot,
    lines_meet,
    norm,
    unit,
)

_SQUARE, _FREE = -1, -2
# In pixels. A new wall that is longer is found in parts, which are then joined.
_LONGEST = 300
# Two lines meet in a corner if they cross this near to where the points pass from one to the other.
_CORNER = 3.0


class Prices(NamedTuple):
    """In square pixels."""

    known: float = 1.0
    square: float = 1.5
    free: float = 3.0
    outlier: float = 1.0  # the most that a point costs on a known line
    parallel: float = 1.0  # what is given up for a new wall to follow a known direction


class _Wall(NamedTuple):
    first: int  # of its points
    last: int
    line: int  # which known one, or else its kind
    through: complex
    along: complex


@kernel
def ring_along(points: Points, sides: Points, known: Outline, prices: Prices) -> Outline:
    """The contour as a ring of straight walls, or nothing if it is too small to have three."""
    sums = _sums(points - points[0])
    starts, lines = _cheapest(points, sides, sums, known, prices)
    walls, last = [_Wall(0, 0, 0, 0j, 0j)][:0], len(points)
    while last:
        walls.append(_wall(points, sums, starts[last], last, lines[last], known, prices))
        last = starts[last]
    walls.reverse()
    corners = [0j][:0]
    for k in range(len(walls)):
        before, after = walls[k - 1], walls[k]
        _add_corners(corners, before, after, (points[before.last - 1] + points[after.first]) / 2)
    return ring_through(np.array(corners if len(corners) > 2 else corners[:0]))


@kernel
def _sums(points: Points) -> np.ndarray:
    """Running sums of z, z² and |z|², from which any run's best line follows at once."""
    sums = np.zeros((len(points) + 1, 3), np.complex128)
    for k, point in enumerate(points):
        sums[k + 1, 0] = sums[k, 0] + point
        sums[k + 1, 1] = sums[k, 1] + point * point
        sums[k + 1, 2] = sums[k, 2] + dot(point, point)
    return sums


@leaf
def _spread(sums: np.ndarray, first: int, last: int) -> tuple[complex, complex, float]:
    """A run's mean, and about it the sums of z² and of |z|²."""
    total = sums[last, 0] - sums[first, 0]
    mean = total * (1 / (last - first))
    squares = sums[last, 1] - sums[first, 1] - total * mean
    return mean, squares, (sums[last, 2] - sums[first, 2]).real - dot(total, mean)


@kernel
def _cheapest(
    points: Points, sides: Points, sums: np.ndarray, known: Outline, prices: Prices
) -> tuple[Indices, Indices]:
    """For the cheapest walls that end before each point: where the last starts, and its line."""
    count = len(points)
    costs, starts, lines = np.zeros(count + 1), np.zeros(count + 1, np.int64), np.arange(count + 1)
    running, since = np.full(len(known), np.inf), np.zeros(len(known), np.int64)
    directions = np.array([unit(known[k, 1] - known[k, 0]) for k in range(len(known))])
    for last in range(1, count + 1):
        costs[last] = np.inf
        for k in range(len(known)):
            if costs[last - 1] + prices.known < running[k]:
                running[k], since[k] = costs[last - 1] + prices.known, last - 1
            miss = cross(directions[k], points[last - 1] - known[k, 0]) ** 2
            is_backward = cross(sides[last - 1], directions[k]) < -0.5
            running[k] += prices.outlier if is_backward else min(miss, prices.outlier)
            if running[k] < costs[last]:
                costs[last], starts[last], lines[last] = running[k], since[k], k
        for first in range(last - 2, max(-1, last - _LONGEST), -1):
            _, squares, size = _spread(sums, first, last)
            free = costs[first] + (size - norm(squares)) / 2
            if free > costs[last] + 4 * prices.free:
                break
            square = costs[first] + (size - abs(squares.real)) / 2
            for cost, kind in ((square + prices.square, _SQUARE), (free + prices.free, _FREE)):
                if cost < costs[last]:
                    costs[last], starts[last], lines[last] = cost, first, kind
    return starts, lines


@leaf
def _wall(
    points: Points,
    sums: np.ndarray,
    first: int,
    last: int,
    line: int,
    known: Outline,
    prices: Prices,
) -> _Wall:
    if line >= 0:
        return _Wall(first, last, line, known[line, 0], unit(known[line, 1] - known[line, 0]))
    # A corner's pixel is cut by two walls, and misplaces both.
    ends = 1 if last - first > 3 else 0
    mean, squares, _ = _spread(sums, first + ends, last - ends)
    angle = math.atan2(squares.imag, squares.real) / 2
    along, least = complex(math.cos(angle), math.sin(angle)), prices.parallel
    if line == _SQUARE:
        along = 1 + 0j if squares.real > 0 else 1j
        least = (norm(squares) - abs(squares.real)) / 2
    for k in range(len(known)):
        direction = unit(known[k, 1] - known[k, 0])
        fit = dot(squares, direction * direction)
        misfit = (norm(squares) - abs(fit)) / 2
        # Only a long wall can be told from one that is nearly square.
        if misfit < least - prices.parallel / 20:
            along, least = direction if fit > 0 else direction * 1j, misfit
    is_forward = dot(along, points[last - 1] - points[first]) > 0
    return _Wall(first, last, line, points[0] + mean, along if is_forward else -along)


@kernel
def _add_corners(corners: list[complex], before: _Wall, after: _Wall, handover: complex) -> None:
    end, start = _foot(before, handover), _foot(after, handover)
    if abs(cross(before.along, after.along)) > 1e-6:
        corner = lines_meet(before.through, before.along, after.through, after.along)
        # Where the lines run nearly together, it matters little where along them they meet.
        if norm(corner - handover) < _CORNER * (3 if norm(end - start) < 0.3 else 1):
            corners.append(corner)
            return
    if norm(end - start) > 0.3:
        corners.extend([end, start])
    elif abs(cross(before.along, after.along)) > 1e-3:
        corners.append((end + start) / 2)


@leaf
def _foot(wall: _Wall, point: complex) -> complex:
    return wall.through + wall.along * dot(point - wall.through, wall.along)
