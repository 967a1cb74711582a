"""From a contour to straight walls: the fewest and plainest lines that pass through its points.

Each line has a price, and each point costs its squared distance from its line. A line that the
source already has is the cheapest, then one square to its walls, then any other. So a wall which
the network has left alone keeps its very place. Dynamic programming finds the cheapest sequence.
"""

import math
from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.boxes import grain_of
from scalewright.geometry.outlines import bounds_of, new_outline, ring_through
from scalewright.geometry.vectors import (
    Floats,
    Indices,
    Outline,
    Points,
    ascending,
    cross,
    dot,
    is_outside,
    lines_meet,
    norm,
    turn,
    unit,
)

_SQUARE, _FREE = -1, -2
_MOST_GRAINS = 8
# Grains nearer than this, which is three degrees, are one.
_SAME_GRAIN = 0.2
# Lengths are pixels. A new wall that is longer is found in parts, which are then joined.
_LONGEST = 300
# Two lines meet in a corner if they cross this near to where the points pass from one to the other.
_CORNER = 3.0
_LEAST_STEP = 0.3
# A shorter wall has no direction to speak of.
_SHORTEST_KNOWN = 0.5
# The cosines between which a turn is a bend of a curve: 31 degrees, and one.
_BEND = (0.857, 0.99985)
# A new wall replaces the source's walls that face its way, within this distance.
_REPLACED = 8.0


class Prices(NamedTuple):
    """In square pixels."""

    known: float = 3.0
    curve: float = 0.05  # a known line that is one of a curve's many
    shared: float = 0.05  # or a neighbour's wall to lean on, where a shortcut would leave a slit
    square: float = 3.3
    free: float = 5.0
    slant: float = 0.15  # for each point of a free line
    outlier: float = 1.0  # the most that a point costs on a known line
    balance: float = 0.1  # for each point, what is given up for a new wall to keep the area


class Known(NamedTuple):
    """The lines that the source already has."""

    edges: Outline
    directions: Points
    fees: Floats


class _Wall(NamedTuple):
    first: int  # of its points
    last: int
    through: complex
    along: complex


@kernel
def known_lines(own: Outline, others: Outline, reach: int, prices: Prices) -> Known:
    """The building's walls, and those of its neighbours, which it may continue or lean on."""
    room, count, near = len(own) + 2 * len(others), 0, bounds_of(own, float(reach))
    edges, directions, fees = new_outline(room), np.empty(room, np.complex128), np.empty(room)
    for walls, tail, fee in (
        (own, 0, prices.known),
        (others, 0, prices.known),
        (others, 1, prices.shared),
    ):
        for k in range(len(walls)):
            start, end = walls[k, tail], walls[k, 1 - tail]
            if norm(end - start) >= _SHORTEST_KNOWN and not is_outside(start, end, near):
                edges[count, 0], edges[count, 1], directions[count] = start, end, unit(end - start)
                fees[count] = prices.curve if _is_of_curve(walls, k) else fee
                count += 1
    return Known(edges[:count], directions[:count], fees[:count])


@leaf
def _is_of_curve(walls: Outline, k: int) -> bool:
    after = (k + 1) % len(walls)
    along = walls[k, 1] - walls[k, 0]
    first = turn(walls[k - 1, 1] - walls[k - 1, 0], along).real
    second = turn(along, walls[after, 1] - walls[after, 0]).real
    return min(first, second) > _BEND[0] and max(first, second) < _BEND[1]


@kernel
def ring_along(
    points: Points, sides: Points, known: Known, own: Outline, prices: Prices
) -> Outline:
    """The contour as a ring of straight walls, or nothing if it is too small to have three."""
    sums, grains = _sums(points - points[0]), _grains(known.edges)
    starts, lines = _cheapest(points, sides, sums, known, grains, prices)
    walls, is_new, last = [_Wall(0, 0, 0j, 0j)][:0], [True][:0], len(points)
    while last:
        first, line = starts[last], lines[last]
        if line >= 0:
            wall = _Wall(first, last, known.edges[line, 0], known.directions[line])
        else:
            wall = _fitted(points, sums, first, last, grains[: len(grains) * (line == _SQUARE)])
        walls.insert(0, wall)
        is_new.insert(0, line == _SQUARE)
        last = first
    for k in range(len(walls)):
        if is_new[k]:
            start = _joint(points, walls[k - 1], walls[k])[1]
            end = _joint(points, walls[k], walls[(k + 1) % len(walls)])[0]
            walls[k] = _balanced(walls[k], start, end, own, prices.balance)
    corners = [0j][:0]
    for k in range(len(walls)):
        end, start = _joint(points, walls[k - 1], walls[k])
        if end != start:
            corners.extend([end, start])
        elif abs(cross(walls[k - 1].along, walls[k].along)) > 1e-3:
            corners.append(end)
    return ring_through(np.array(corners if len(corners) > 2 else corners[:0]))


@kernel
def _grains(known: Outline) -> Points:
    """The directions of the longest walls, with none parallel or square to another."""
    steps, grains = known[:, 1] - known[:, 0], [1 + 0j]
    for k in ascending(-np.abs(steps)):
        nearest = min([norm(grain_of(it) - grain_of(steps[k])) for it in grains])
        if nearest > _SAME_GRAIN and len(grains) < _MOST_GRAINS:
            grains.append(unit(steps[k]))
    return np.array(grains)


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


@leaf
def _best_direction(squares: complex, grains: Points) -> tuple[complex, float]:
    """Of those along or across a grain. The points cost half of their sum of |z|², less its fit."""
    along, best = 0j, -1.0
    for k in range(len(grains)):
        fit = dot(squares, grains[k] * grains[k])
        if abs(fit) > best:
            along, best = grains[k] if fit > 0 else grains[k] * 1j, abs(fit)
    return along, best


@kernel
def _cheapest(
    points: Points, sides: Points, sums: np.ndarray, known: Known, grains: Points, prices: Prices
) -> tuple[Indices, Indices]:
    """For the cheapest walls that end before each point: where the last starts, and its line."""
    count = len(points)
    costs, starts, lines = np.zeros(count + 1), np.zeros(count + 1, np.int64), np.arange(count + 1)
    edges, directions, fees = known
    running, since = np.full(len(fees), np.inf), np.zeros(len(fees), np.int64)
    for last in range(1, count + 1):
        costs[last], starts[last], lines[last] = costs[last - 1] + prices.free, last - 1, _SQUARE
        for k in range(len(fees)):
            if costs[last - 1] + fees[k] < running[k]:
                running[k], since[k] = costs[last - 1] + fees[k], last - 1
            miss = cross(directions[k], points[last - 1] - edges[k, 0]) ** 2
            is_backward = cross(sides[last - 1], directions[k]) < -0.5
            running[k] += prices.outlier if is_backward else min(miss, prices.outlier)
            if running[k] < costs[last]:
                costs[last], starts[last], lines[last] = running[k], since[k], k
        for first in range(last - 2, max(-1, last - _LONGEST), -1):
            _, squares, size = _spread(sums, first, last)
            free = costs[first] + (size - norm(squares)) / 2
            if free > costs[last] + 4 * prices.free:
                break
            free += prices.free + prices.slant * (last - first)
            square = costs[first] + (size - _best_direction(squares, grains)[1]) / 2
            for cost, kind in ((square + prices.square, _SQUARE), (free, _FREE)):
                if cost < costs[last]:
                    costs[last], starts[last], lines[last] = cost, first, kind
    return starts, lines


@leaf
def _fitted(points: Points, sums: np.ndarray, first: int, last: int, grains: Points) -> _Wall:
    """The best line through the points that follows a grain, or without any the best of all."""
    # A corner's pixel is cut by two walls, and misplaces both.
    ends = 1 if last - first > 3 else 0
    mean, squares, _ = _spread(sums, first + ends, last - ends)
    angle = math.atan2(squares.imag, squares.real) / 2
    along = complex(math.cos(angle), math.sin(angle))
    if len(grains):
        along = _best_direction(squares, grains)[0]
    is_forward = dot(along, points[last - 1] - points[first]) > 0
    return _Wall(first, last, points[0] + mean, along if is_forward else -along)


@leaf
def _balanced(wall: _Wall, start: complex, end: complex, own: Outline, price: float) -> _Wall:
    """If the wall nearly keeps the area behind the walls that it replaces, it does so exactly."""
    length, spanned, moment = dot(end - start, wall.along), 0.0, 0.0
    for k in range(len(own)):
        tail = (own[k, 0] - start) * wall.along.conjugate()
        head = (own[k, 1] - start) * wall.along.conjugate()
        west, east = max(tail.real, 0.0), min(head.real, length)
        if west < east:
            share = ((west + east) / 2 - tail.real) / (head.real - tail.real)
            offset = tail.imag + share * (head.imag - tail.imag)
            if abs(offset) < _REPLACED:
                spanned, moment = spanned + east - west, moment + offset * (east - west)
    if spanned <= 0.6 * abs(length) or (moment / spanned) ** 2 > price:
        return wall
    return _Wall(wall.first, wall.last, start + wall.along * (1j * moment / spanned), wall.along)


@leaf
def _joint(points: Points, before: _Wall, after: _Wall) -> tuple[complex, complex]:
    """Where one wall ends and where the next starts. They differ if there is a step between."""
    handover = (points[before.last - 1] + points[after.first]) / 2
    end, start = _foot(before, handover), _foot(after, handover)
    is_step = norm(end - start) > _LEAST_STEP
    if abs(cross(before.along, after.along)) > 1e-6:
        corner = lines_meet(before.through, before.along, after.through, after.along)
        # Where the lines run nearly together, it matters little where along them they meet.
        if norm(corner - handover) < _CORNER * (1 if is_step else 3):
            return corner, corner
    return (end, start) if is_step else ((end + start) / 2, (end + start) / 2)


@leaf
def _foot(wall: _Wall, point: complex) -> complex:
    return wall.through + wall.along * dot(point - wall.through, wall.along)
