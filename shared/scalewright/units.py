"""Units of work: the buildings of one block that are near enough to affect one another."""

from dataclasses import dataclass

import numpy as np
from pyproj import CRS

from scalewright.compiling import kernel
from scalewright.footprints import Footprints
from scalewright.frames import frames_of
from scalewright.geometry.sets import listed, unite
from scalewright.geometry.vectors import Floats, Indices, Outline, Records
from scalewright.ground import nominal_metres

_SMALLEST_CELL_M = 25.0


@dataclass(frozen=True)
class Units:
    """Units from west to east, an order that owes nothing to that of the rows."""

    members: Indices  # the footprints, unit by unit
    starts: Indices  # where each unit starts among them, and the last ends
    frames: Records
    block_areas: Floats


def units_of(
    footprints: Footprints,
    blocks: Indices,
    block_areas: Floats,
    radius_mm: float,
    crs: CRS,
    scale: int,
) -> Units:
    """Divide the blocks, so that units of one block are more than twice the radius apart."""
    radius = radius_mm * scale / 1000
    cell = max(2 * radius, _SMALLEST_CELL_M) / nominal_metres(crs)
    members, starts = _units(footprints.bounds, radius / footprints.metres, blocks, cell)
    frames = frames_of(footprints.bounds[members], starts, crs, scale)
    order = np.lexsort(
        (np.add.reduceat(footprints.hashes[members], starts[:-1]), frames["origin"].real)
    )
    sizes = np.diff(starts)[order]
    new_starts = np.concatenate([[0], np.cumsum(sizes)])
    positions = np.repeat(starts[order] - new_starts[:-1], sizes) + np.arange(len(members))
    return Units(
        members[positions], new_starts, frames[order], block_areas[blocks[members[starts[order]]]]
    )


@kernel
def _units(
    bounds: Outline, margins: Floats, blocks: Indices, cell: float
) -> tuple[Indices, Indices]:
    parents = np.arange(len(bounds))
    first_in_cell: dict[tuple[int, int, int], int] = {}
    for i in range(len(bounds)):
        low = (bounds[i, 0] - complex(margins[i], margins[i])) * (1 / cell)
        high = (bounds[i, 1] + complex(margins[i], margins[i])) * (1 / cell)
        for x in range(int(np.floor(low.real)), int(np.floor(high.real)) + 1):
            for y in range(int(np.floor(low.imag)), int(np.floor(high.imag)) + 1):
                if (blocks[i], x, y) in first_in_cell:
                    unite(parents, i, first_in_cell[blocks[i], x, y])
                else:
                    first_in_cell[blocks[i], x, y] = i
    return listed(parents)
