"""The specification's limits, in the form that kernels take."""

import math
from typing import NamedTuple

from scalewright.compiling import leaf
from scalewright.specification import Legibility

# The largest bend that a wall may have. A sharper one is a corner.
_GENTLE_DEGREES = 19.0
# A vertex this near to a straight line cannot be seen, in millimetres.
FLAT = 0.008
# Shapes this near, in millimetres, print as one.
WELD = 0.002
# Shapes are drawn a little within the limits, and faulted only when visibly beyond them, so that
# rounding and the CRS's own scale error never decide.
DRAWING = 1.003
CHECKING = 0.98


class Limits(NamedTuple):
    """Lengths are map millimetres."""

    side: float
    wall: float
    neck: float
    gap: float
    courtyard: float
    reach: float
    area: float
    sharpest_turn: float  # its cosine
    sharpest_bend: float  # likewise


def limits_of(rules: Legibility) -> Limits:
    sharpest_turn = -math.cos(math.radians(rules.min_corner_degrees))
    lengths = (rules.min_side, rules.min_wall, rules.min_neck, rules.min_gap, rules.min_courtyard)
    return Limits(
        *lengths,
        rules.reach,
        max(rules.min_area, rules.min_side**2),
        sharpest_turn,
        math.cos(math.radians(_GENTLE_DEGREES)),
    )


@leaf
def scaled(limits: Limits, strictness: float) -> Limits:
    """The limits, tightened or relaxed by a factor."""
    return Limits(
        limits.side * strictness,
        limits.wall * strictness,
        limits.neck * strictness,
        limits.gap * strictness,
        limits.courtyard * strictness,
        limits.reach / strictness,
        limits.area * strictness**2,
        -math.cos(math.acos(-limits.sharpest_turn) * strictness),
        math.cos(math.acos(limits.sharpest_bend) / strictness**2),
    )
