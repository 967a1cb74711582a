"""Growing and shrinking shapes while their corners stay sharp."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.outlines import appended, area, bounds_of, new_outline, put_ring, ring_end
from scalewright.geometry.overlay import overlay, union
from scalewright.geometry.vectors import Outline, ascending, norm, unit

# Cosine of the sharpest turn that is mitred. A sharper one is cut off.
_SHARPEST_MITRE = -0.8
_FEW_EDGES = 80
_AT_A_TIME = 6


@kernel
def offset_curves(outline: Outline, distance: float) -> Outline:
    """Curves that wind round the shape grown by the distance, or shrunk if that is negative.

    They may cross themselves; `overlay` turns them into a shape.
    """
    curves, used, start = new_outline(3 * len(outline)), 0, 0
    corners = np.empty(3 * len(outline), np.complex128)
    while start < len(outline):
        ring = outline[start : ring_end(outline, start)]
        start += len(ring)
        count = 0
        for i in range(len(ring)):
            corner = ring[i, 0]
            arriving, leaving = corner - ring[i - 1, 0], ring[i, 1] - corner
            before, after = unit(arriving), unit(leaving)
            bend = after * before.conjugate()
            first, last = corner - 1j * before * distance, corner - 1j * after * distance
            # How far the mitre lies beyond the end of the offset edge; negative inside a bend.
            overshoot = distance * bend.imag / max(1 + bend.real, 1e-12)
            room = min(norm(arriving), norm(leaving)) / 2
            if bend.real > _SHARPEST_MITRE and overshoot >= -room:
                corners[count] = first + before * overshoot
                count += 1
            elif overshoot >= 0:
                corners[count] = first + before * abs(distance)
                corners[count + 1] = last - after * abs(distance)
                count += 2
            else:
                # Passing through the corner keeps the winding right where edges are short.
                corners[count], corners[count + 1], corners[count + 2] = first, corner, last
                count += 3
        used = put_ring(curves, used, corners[:count])
    return curves[:used]


@kernel
def closed(outline: Outline, width: float, cutters: Outline) -> Outline:
    """The union of the shapes with every gap under the width filled, less the cutters."""
    return overlay(offset_curves(_grown(outline, width / 2), -width / 2), cutters)


@kernel
def _grown(outline: Outline, distance: float) -> Outline:
    """The union of the grown shapes.

    Many shapes would cross one another everywhere, so neighbours are united a few at a time.
    """
    if len(outline) <= _FEW_EDGES:
        return union(offset_curves(outline, distance))
    starts, start = [0], ring_end(outline, 0)
    while start < len(outline):
        end = ring_end(outline, start)
        if area(outline[start:end]) > 0:
            starts.append(start)
        start = end
    starts.append(len(outline))
    low, high = bounds_of(outline, 0.0)
    keys = np.empty(len(starts) - 1)
    for i in range(len(keys)):
        keys[i] = _z_order((outline[starts[i], 0] - low) * (1 / norm(high - low)))
    parts = [offset_curves(outline[starts[i] : starts[i + 1]], distance) for i in ascending(keys)]
    while True:
        united = []
        for first in range(0, len(parts), _AT_A_TIME):
            edges, used = new_outline(0), 0
            for i in range(first, min(first + _AT_A_TIME, len(parts))):
                edges, used = appended(edges, used, parts[i])
            united.append(union(edges[:used]))
        if len(united) == 1:
            return united[0]
        parts = united


@leaf
def _z_order(point: complex) -> float:
    """A key for a point of the unit square, such that near keys mean near points."""
    x, y, key = int(point.real * 65535), int(point.imag * 65535), 0
    for bit in range(16):
        key |= (x >> bit & 1) << 2 * bit | (y >> bit & 1) << 2 * bit + 1
    return float(key)


@kernel
def opened(outline: Outline, width: float, cutters: Outline) -> Outline:
    """The shape without its parts that are narrower than the width, less the cutters."""
    return overlay(offset_curves(union(offset_curves(outline, -width / 2)), width / 2), cutters)
