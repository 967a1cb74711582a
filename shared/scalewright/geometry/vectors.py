"""Points and segments."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from scalewright.compiling import kernel, leaf

Points = NDArray[np.complex128]
Outline = NDArray[np.complex128]
Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Records = NDArray[Any]
Record = Any
# The south-west and north-east corners.
Bounds = tuple[complex, complex]


@leaf
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@leaf
def cross(a: complex, b: complex) -> float:
    """Positive where b points to the left of a."""
    return a.real * b.imag - a.imag * b.real


@leaf
def norm(a: complex) -> float:
    return math.sqrt(dot(a, a))


@leaf
def unit(a: complex) -> complex:
    length = norm(a)
    return complex(a.real / length, a.imag / length) if length > 0 else 1 + 0j


@leaf
def turn(before: complex, after: complex) -> complex:
    """The cosine and sine of the turn from one direction to the next."""
    return unit(after * before.conjugate())


@leaf
def precedes(a: complex, b: complex) -> bool:
    """West to east, then south to north."""
    return (a.real < b.real) | ((a.real == b.real) & (a.imag < b.imag))


@leaf
def lowest(a: complex, b: complex) -> complex:
    return complex(min(a.real, b.real), min(a.imag, b.imag))


@leaf
def highest(a: complex, b: complex) -> complex:
    return complex(max(a.real, b.real), max(a.imag, b.imag))


@leaf
def around(a: complex, b: complex, margin: float) -> Bounds:
    """The bounds of two points, with a margin."""
    return lowest(a, b) - complex(margin, margin), highest(a, b) + complex(margin, margin)


@leaf
def is_outside(a: complex, b: complex, bounds: Bounds) -> bool:
    """Whether the segment lies wholly to one side of the bounds."""
    low, high = bounds
    return (
        (max(a.real, b.real) < low.real)
        | (min(a.real, b.real) > high.real)
        | (max(a.imag, b.imag) < low.imag)
        | (min(a.imag, b.imag) > high.imag)
    )


@leaf
def nearest_on_segment(point: complex, tail: complex, head: complex) -> complex:
    along = head - tail
    reach = dot(point - tail, along)
    if reach <= 0:
        return tail
    length = dot(along, along)
    return head if reach >= length else tail + along * (reach / length)


@leaf
def distance_to_segment(point: complex, tail: complex, head: complex) -> float:
    return norm(point - nearest_on_segment(point, tail, head))


@leaf
def segments_cross(a: complex, b: complex, c: complex, d: complex) -> bool:
    """Whether ab and cd cross at a point inside both."""
    return (
        cross(b - a, c - a) * cross(b - a, d - a) < 0
        and cross(d - c, a - c) * cross(d - c, b - c) < 0
    )


@leaf
def lines_meet(a: complex, along_a: complex, b: complex, along_b: complex) -> complex:
    """Where two lines meet, each given by a point and a direction."""
    return a + along_a * (cross(b - a, along_b) / cross(along_a, along_b))


@leaf
def closest_points(a: complex, b: complex, c: complex, d: complex) -> tuple[complex, complex]:
    """The point of ab and the point of cd that are nearest to each other."""
    if segments_cross(a, b, c, d):
        meeting = lines_meet(a, b - a, c, d - c)
        return meeting, meeting
    best = (a, nearest_on_segment(a, c, d))
    least = dot(best[0] - best[1], best[0] - best[1])
    for here, there in (
        (b, nearest_on_segment(b, c, d)),
        (nearest_on_segment(c, a, b), c),
        (nearest_on_segment(d, a, b), d),
    ):
        squared = dot(here - there, here - there)
        if squared < least:
            best, least = (here, there), squared
    return best


@leaf
def segment_distance(a: complex, b: complex, c: complex, d: complex) -> float:
    here, there = closest_points(a, b, c, d)
    return norm(here - there)


@kernel
def ascending(keys: Floats) -> Indices:
    """The stable sorting order. The one place that sorts, since each costs seconds to compile."""
    return np.argsort(keys, kind="mergesort")
