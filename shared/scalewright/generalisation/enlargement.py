"""Enlargement: the symbol for a building too small to have a shape of its own."""

import math

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.boxes import Box
from scalewright.geometry.outlines import ring_through
from scalewright.geometry.vectors import Outline
from scalewright.rules import Limits

# Enough for each bend to count as gentle, and few enough for each to be seen.
_CIRCLE_CORNERS = 20


@leaf
def symbol_for(box: Box, area: float, limits: Limits) -> Box:
    """The box with the building's own area and proportions, grown to the least legible size."""
    factor = math.sqrt(min(1.0, area / (box.length * box.width)))
    length, width = max(limits.side, box.length * factor), max(limits.side, box.width * factor)
    growth = math.sqrt(max(1.0, 1.0001 * limits.area / (length * width)))
    return Box(box.centre, box.axis, length * growth, width * growth)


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
