"""Street fronts: keeping a row of buildings whose depth a road's symbol would swallow."""

import numpy as np

from scalewright.compiling import kernel
from scalewright.generalisation.obstacles import Obstacles
from scalewright.generalisation.workspace import Sources, source_of
from scalewright.geometry.boxes import Box, outline_of
from scalewright.geometry.outlines import appended, approach_segment, bounds_of, new_outline
from scalewright.geometry.vectors import (
    Indices,
    Outline,
    around,
    cross,
    dot,
    is_outside,
    norm,
    unit,
)


@kernel
def front_strips(
    sources: Sources, members: Indices, obstacles: Obstacles, depth: float, setback: float
) -> Outline:
    """A strip of the depth beside the road, wherever a member is within the setback of its edge."""
    strips, used = new_outline(0), 0
    for member in members:
        piece = sources.pieces[member]
        outline = source_of(sources, member)
        low, high = bounds_of(outline, setback)
        for road in range(obstacles.roads):
            tail, head = obstacles.segments[road, 0], obstacles.segments[road, 1]
            edge = obstacles.clearances[road]
            if is_outside(tail, head, around(low, high, edge)):
                continue
            along = unit(head - tail)
            inward = along * (1j if cross(along, piece["anchor"] - tail) > 0 else -1j)
            start, end, back = np.inf, -np.inf, 0.0
            for i in range(len(outline)):
                position = dot(outline[i, 0] - tail, along)
                start, end = min(start, position), max(end, position)
                back = max(back, dot(outline[i, 0] - tail, inward))
            start, end = max(start, 0.0), min(end, norm(head - tail))
            is_deep_enough = back >= edge + depth and setback == 0
            if end <= start or is_deep_enough:
                continue
            if approach_segment(outline, tail, head, edge + setback)[0] < edge + setback:
                centre = tail + along * ((start + end) / 2) + inward * (edge + 0.4 * depth)
                strip = outline_of(Box(centre, along, end - start, 1.2 * depth))
                strips, used = appended(strips, used, strip)
    return strips[:used]
