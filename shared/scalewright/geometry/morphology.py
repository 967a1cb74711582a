"""Growing and shrinking shapes while their corners stay sharp."""

import numpy as np

from scalewright.compiling import kernel
from scalewright.geometry.outlines import new_outline, put_ring, ring_end
from scalewright.geometry.overlay import overlay, union
from scalewright.geometry.vectors import Outline, norm, unit

# Cosine of the sharpest turn that is mitred. A sharper one is cut off.
_SHARPEST_MITRE = -0.8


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
    return overlay(offset_curves(union(offset_curves(outline, width / 2)), -width / 2), cutters)


@kernel
def opened(outline: Outline, width: float, cutters: Outline) -> Outline:
    """The shape without its parts that are narrower than the width, less the cutters."""
    return overlay(offset_curves(union(offset_curves(outline, -width / 2)), width / 2), cutters)
