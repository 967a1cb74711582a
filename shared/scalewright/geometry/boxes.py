"""Rectangles at any angle."""

import math
from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.outlines import new_outline
from scalewright.geometry.vectors import (
    Bounds,
    Outline,
    around,
    cross,
    dot,
    highest,
    lowest,
    norm,
    unit,
)


class Box(NamedTuple):
    centre: complex
    axis: complex
    length: float  # along the axis
    width: float


@leaf
def grain_of(direction: complex) -> complex:
    """A direction with its angle taken four times, so that walls at right angles agree."""
    doubled = unit(direction) * unit(direction)
    return doubled * doubled


@leaf
def axis_of(grain: complex) -> complex:
    """One of the four directions that have this grain."""
    angle = math.atan2(grain.imag, grain.real) / 4
    return complex(math.cos(angle), math.sin(angle))


@leaf
def box_along(outline: Outline, axis: complex) -> Box:
    """The smallest box with that axis around the outline."""
    low = high = 0j
    for i in range(len(outline)):
        local = (outline[i, 0] - outline[0, 0]) * axis.conjugate()
        low, high = lowest(low, local), highest(high, local)
    size = high - low
    return Box(outline[0, 0] + (low + high) * 0.5 * axis, axis, size.real, size.imag)


@leaf
def box_around(outline: Outline) -> Box:
    """The box that follows the shape's walls, with its longer side as its length."""
    grain, total, longest = 0j, 0.0, 0j
    for i in range(len(outline)):
        wall = outline[i, 1] - outline[i, 0]
        grain += grain_of(wall) * norm(wall)
        total += norm(wall)
        if dot(wall, wall) > dot(longest, longest):
            longest = wall
    box = box_along(outline, axis_of(grain))
    if norm(grain) < 0.8 * total:
        other = box_along(outline, unit(longest))
        if other.length * other.width < box.length * box.width:
            box = other
    if box.length < box.width:
        return Box(box.centre, box.axis * 1j, box.width, box.length)
    return box


@leaf
def put_box(target: Outline, box: Box) -> None:
    along, across = box.axis * (box.length / 2), box.axis * (0.5j * box.width)
    for i, corner in enumerate((-along - across, along - across, along + across, across - along)):
        target[i, 0] = target[(i + 3) % 4, 1] = box.centre + corner


@kernel
def outline_of(box: Box) -> Outline:
    outline = new_outline(4)
    put_box(outline, box)
    return outline


@leaf
def half_extent(box: Box, direction: complex) -> float:
    """How far the box reaches from its centre in a unit direction."""
    along, across = abs(dot(box.axis, direction)), abs(cross(box.axis, direction))
    return (box.length * along + box.width * across) / 2


@leaf
def box_bounds(box: Box, margin: float) -> Bounds:
    half = complex(half_extent(box, 1 + 0j), half_extent(box, 1j))
    return around(box.centre - half, box.centre + half, margin)


@leaf
def distance_to_box(box: Box, point: complex) -> float:
    local = (point - box.centre) * box.axis.conjugate()
    beyond = complex(abs(local.real) - box.length / 2, abs(local.imag) - box.width / 2)
    return norm(highest(beyond, 0j))


@leaf
def separation(box: Box, other: Box) -> tuple[float, complex]:
    """The widest gap between two boxes along any of their axes, and the way that widens it.

    It is never more than their distance, and is negative by the depth of an overlap.
    """
    widest, away = -np.inf, 0j
    for direction in (box.axis, box.axis * 1j, other.axis, other.axis * 1j):
        offset = dot(box.centre - other.centre, direction)
        gap = abs(offset) - half_extent(box, direction) - half_extent(other, direction)
        if gap > widest:
            widest, away = gap, direction if offset >= 0 else -direction
    return widest, away
