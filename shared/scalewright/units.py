"""Units of work: the buildings of one block that are near enough to affect one another."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pyproj import CRS

from scalewright.compiling import kernel, leaf
from scalewright.footprints import Footprints
from scalewright.frames import frames_of
from scalewright.geometry.sets import listed, unite
from scalewright.geometry.vectors import Floats, Indices, Outline, Records
from scalewright.ground import nominal_metres

_SMALLEST_CELL_M = 25.0
# The most by which a neighbour's margin is the wider, as the scale of the CRS varies.
_MOST_STRETCH = 1.1


@dataclass(frozen=True)
class Units:
    """Units from west to east, an order that owes nothing to that of the rows."""

    members: Indices  # the footprints, unit by unit
    starts: Indices  # where each unit starts among them, and the last ends
    frames: Records
    block_areas: Floats

    def select(self, is_picked: NDArray[np.bool_]) -> Self:
        sizes = np.diff(self.starts)
        members, starts = self.members[is_picked.repeat(sizes)], np.cumsum([0, *sizes[is_picked]])
        return type(self)(members, starts, self.frames[is_picked], self.block_areas[is_picked])


def units_of(
    footprints: Footprints,
    blocks: Indices,
    block_areas: Floats,
    radius_mm: float,
    crs: CRS,
    scale: int,
) -> Units:
    """Divide the blocks, so that units of one block are more than twice the radius apart.

    The block and its area are given for each footprint.
    """
    margins, cell = _margins_and_cell(footprints, radius_mm, crs, scale)
    members, starts = _units(footprints.bounds, margins, blocks, cell)
    frames = frames_of(footprints.bounds[members], starts, crs, scale)
    order = np.lexsort(
        (np.add.reduceat(footprints.hashes[members], starts[:-1]), frames["origin"].real)
    )
    sizes = np.diff(starts)[order]
    new_starts = np.concatenate([[0], np.cumsum(sizes)])
    positions = np.repeat(starts[order] - new_starts[:-1], sizes) + np.arange(len(members))
    return Units(members[positions], new_starts, frames[order], block_areas[members[starts[order]]])


def linking_distance(footprints: Footprints, radius_mm: float, crs: CRS, scale: int) -> Floats:
    """For each footprint, how far off in the CRS another may be and yet be linked to it."""
    margins, cell = _margins_and_cell(footprints, radius_mm, crs, scale)
    return margins * (1 + _MOST_STRETCH) + cell


def _margins_and_cell(
    footprints: Footprints, radius_mm: float, crs: CRS, scale: int
) -> tuple[Floats, float]:
    """Footprints are linked if their bounds, with the margins, share a cell of this size."""
    radius = radius_mm * scale / 1000
    return radius / footprints.metres, max(2 * radius, _SMALLEST_CELL_M) / nominal_metres(crs)


@kernel
def _units(
    bounds: Outline, margins: Floats, blocks: Indices, cell: float
) -> tuple[Indices, Indices]:
    parents = np.arange(len(bounds))
    # A hash table of block, x, y and the first footprint there. Numba's dict takes thrice as long.
    cells, used = np.full((1024, 4), -1), 0
    for i in range(len(bounds)):
        low = (bounds[i, 0] - complex(margins[i], margins[i])) * (1 / cell)
        high = (bounds[i, 1] + complex(margins[i], margins[i])) * (1 / cell)
        for x in range(int(np.floor(low.real)), int(np.floor(high.real)) + 1):
            for y in range(int(np.floor(low.imag)), int(np.floor(high.imag)) + 1):
                first = _claim(cells, blocks[i], x, y, i)
                unite(parents, i, first)
                used += first == i
                if 2 * used > len(cells):
                    cells = _larger(cells)
    return listed(parents)


@leaf
def _claim(cells: Indices, block: int, x: int, y: int, item: int) -> int:
    """The first item to have claimed that cell of the block."""
    slot = ((block * 0x9E3779B1 + (x << 24) + y) * 0x2545F4914F6CDD1D >> 32) & (len(cells) - 1)
    while cells[slot, 3] >= 0:
        if cells[slot, 0] == block and cells[slot, 1] == x and cells[slot, 2] == y:
            return cells[slot, 3]
        slot = (slot + 1) & (len(cells) - 1)
    cells[slot, 0], cells[slot, 1], cells[slot, 2], cells[slot, 3] = block, x, y, item
    return item


@kernel
def _larger(cells: Indices) -> Indices:
    larger = np.full((4 * len(cells), 4), -1)
    for slot in range(len(cells)):
        if cells[slot, 3] >= 0:
            _claim(larger, cells[slot, 0], cells[slot, 1], cells[slot, 2], cells[slot, 3])
    return larger
