"""The sizes of a network and of its windows, in pixels. This needs no PyTorch."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, Self

from pydantic import BaseModel, Field

from scalewright.resunet.parameters import Preset

# Half a metre at 1:10,000, as in the paper.
PIXEL_MM = 0.05
PATCH = 256
# A window's sides are multiples of this, the stride of the coarsest level.
STRIDE = 8
# The network answers for all of a window but a rim of this width, which it only looks at.
RIM = 34

Part = tuple[slice, slice]


class Tile(NamedTuple):
    """One pass of the network, as rows and columns of a window."""

    seen: Part
    answered: Part  # `seen` without its rim
    kept: Part  # of the answer; the rest is the next tile's


class Architecture(BaseModel, frozen=True):
    width: int = Field(ge=2, le=128)  # the first block's channels, which each level doubles
    # If so, convolutions are padded as in the paper, and every window is of whole patches.
    is_padded: bool
    # The network draws no further than this from its building.
    reach: int = Field(ge=1, le=PATCH)

    @classmethod
    def of(cls, preset: Preset, width: int | None = None) -> Self:
        if preset == "paper":
            return cls(width=width or 64, is_padded=True, reach=32)
        return cls(width=width or 16, is_padded=False, reach=8)

    def side_for(self, extent: float) -> int:
        """The side of a window for a building of that extent."""
        least = extent + 2 * (self.reach + RIM)
        if self.is_padded:
            return PATCH + max(0, _rounded_up(least - PATCH, _STEP))
        return _rounded_up(least, STRIDE)


_STEP = (PATCH - 2 * RIM) // STRIDE * STRIDE


def tiles_of(shape: tuple[int, ...]) -> Iterator[Tile]:
    """Passes of at most a patch each. Without padding, they give just what one pass would."""
    for rows, columns in product(*map(_spans, shape[-2:])):
        yield Tile(*zip(rows, columns, strict=True))


def _spans(side: int) -> Iterator[tuple[slice, slice, slice]]:
    first = 0
    while first + PATCH < side:
        yield slice(first, first + PATCH), slice(first + RIM, first + PATCH - RIM), slice(_STEP)
        first += _STEP
    yield slice(first, side), slice(first + RIM, side - RIM), slice(None)


def _rounded_up(value: float, step: int) -> int:
    return int(-(-value // step)) * step
