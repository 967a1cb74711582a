"""Outlines traced from pixels run in steps where the wall is straight."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.faults import bend_at
from scalewright.geometry.outlines import new_outline, put_ring, ring_end, thinned
from scalewright.geometry.vectors import Outline, norm
from scalewright.rules import FLAT

_FEWEST_STEPS = 5


@kernel
def without_staircases(traced: Outline, wall: float) -> Outline:
    """If the shape was traced from pixels too small to show, the straight walls behind them."""
    if len(traced) < 2 * _FEWEST_STEPS:
        return traced
    outline = thinned(traced, FLAT / 8)
    pixel = _pixel_size(outline) if len(outline) else np.inf
    if pixel > wall / 2:
        return traced
    result, used, start = new_outline(2 * len(outline)), 0, 0
    corners = np.empty(2 * len(outline), np.complex128)
    while start < len(outline):
        ring = outline[start : ring_end(outline, start)]
        start += len(ring)
        count = 0
        for i in range(len(ring)):
            if _is_riser(ring, i, pixel):
                corners[count] = (ring[i, 0] + ring[i, 1]) * 0.5
                count += 1
            elif not _is_riser(ring, (i - 1) % len(ring), pixel):
                corners[count] = ring[i, 0]
                count += 1
        if count < 3:
            return traced
        used = put_ring(result, used, corners[:count])
    smooth = thinned(result[:used], pixel)
    return smooth if len(smooth) else traced


@leaf
def _is_riser(ring: Outline, i: int, pixel: float) -> bool:
    return norm(ring[i, 1] - ring[i, 0]) < 1.5 * pixel


@leaf
def _pixel_size(outline: Outline) -> float:
    """The shortest edge, if it is a common one and all corners are square; else infinite."""
    shell = outline[: ring_end(outline, 0)]
    if len(shell) < 2 * _FEWEST_STEPS:
        return np.inf
    pixel = np.inf
    for i in range(len(shell)):
        if abs(bend_at(shell, i).real) > 0.05:
            return np.inf
        pixel = min(pixel, norm(shell[i, 1] - shell[i, 0]))
    steps = 0
    for i in range(len(shell)):
        # Two risers with a tread between them. The two sides of a bay would turn the other way.
        tread, following = (i + 1) % len(shell), (i + 2) % len(shell)
        is_step = bend_at(shell, tread).imag * bend_at(shell, following).imag < 0
        steps += is_step and _is_riser(shell, i, pixel) and _is_riser(shell, following, pixel)
    return pixel if steps >= max(_FEWEST_STEPS, 0.25 * len(shell)) else np.inf
