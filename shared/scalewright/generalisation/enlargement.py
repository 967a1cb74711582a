"""Enlargement: the symbol for a building too small to have a shape of its own."""

import math

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.boxes import Box
from scalewright.geometry.outlines import ring_through
from scalewright.geometry.vectors import Outline

# Enough for each bend to count as gentle, and few enough for each to be seen.
_CIRCLE_CORNERS = 20


@leaf
def symbol_for(box: Box, area: float, side: float) -> Box:
    """The box shrunk to the building's area, then grown to the shortest side allowed."""
    shrink = math.sqrt(min(1.0, area / (box.length * box.width)))
    return Box(box.centre, box.axis, max(side, box.length * shrink), max(side, box.width * shrink))


@kernel
def circle(centre: complex, area: float) -> Outline:
    """A regular polygon of that area that prints as a circle."""
    count = max(_CIRCLE_CORNERS, int(20 * area**0.25))
    step = 2 * math.pi / count
    radius = math.sqrt(2 * area / (count * math.sin(step)))
    corners = np.empty(count, np.complex128)
    for i in range(count):
        corners[i] = centre + complex(math.cos(i * step), math.sin(i * step)) * radius
    return ring_through(corners)
