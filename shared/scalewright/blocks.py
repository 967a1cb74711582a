"""Street blocks: the faces of the drawn network. All that no roads enclose is one more."""

from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np
import shapely
from pyproj import CRS

from scalewright.compiling import kernel
from scalewright.geometry.index import Index, index_of, query
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Floats, Indices, Points, Records
from scalewright.ground import nominal_metres
from scalewright.threads import chunks
from scalewright.tiling import MOST_VERTICES, joined, pieces_in, tiles_of, vertices_by_cell

OUTSIDE = -1
_CELL_M = 250.0
_SHARES = 8
# No block so large is ever built up, so its area need not be known.
_OPEN_COUNTRY_M2 = 1e8
_AREA_STEP = 1e-6


@dataclass(frozen=True)
class Blocks:
    """The pieces of blocks. One that spans several tiles has a piece in each."""

    pieces: Geometries
    names: Indices  # of each piece's block
    areas: Floats  # of each piece's block, in the CRS


def street_blocks(
    lines: Geometries, crs: CRS, pool: Executor, most_vertices: int = MOST_VERTICES
) -> Blocks:
    """The blocks that the lines enclose."""
    bounds = shapely.bounds(lines)

    def in_tile(tile: Floats) -> tuple[Geometries, Records]:
        is_near = ((bounds[:, :2] <= tile[2:]) & (bounds[:, 2:] >= tile[:2])).all(axis=1)
        return pieces_in(tile, lines[is_near], crs)

    tiles = tiles_of(*vertices_by_cell(lines, crs), crs, most_vertices)
    found, doors = zip(*pool.map(in_tile, tiles), strict=True)
    for own, first in zip(doors, np.cumsum([0, *map(len, found)]), strict=False):
        own["piece"] += first
    pieces = np.concatenate(found)
    names, areas = blocks_of_pieces(np.concatenate(doors), shapely.area(pieces), crs)
    return Blocks(*(column[names != OUTSIDE] for column in (pieces, names, areas)))


def blocks_of_pieces(doors: Records, areas: Floats, crs: CRS) -> tuple[Indices, Floats]:
    """For each piece of these areas, the first piece of its block or `OUTSIDE`, and its area."""
    firsts = joined(doors, len(areas), crs) if len(doors) else np.arange(len(areas))
    order = np.argsort(areas)
    totals = np.bincount(firsts[order] + 1, areas[order], len(areas) + 1)[firsts + 1]
    is_open = (firsts == OUTSIDE) | (totals * nominal_metres(crs) ** 2 > _OPEN_COUNTRY_M2)
    # Rounded, so that it does not depend on where the tiles happen to cut the block.
    rounded = np.exp(np.round(np.log(np.maximum(totals, 1e-300)) / _AREA_STEP) * _AREA_STEP)
    return firsts, np.where(is_open, np.inf, rounded)


def blocks_at(blocks: Blocks, places: Points, crs: CRS, pool: Executor) -> tuple[Indices, Floats]:
    """The name and the area of the block that holds each place."""
    pieces = blocks.pieces
    bounds = shapely.bounds(pieces).view(np.complex128)
    index = index_of(bounds, np.zeros(len(pieces)), _CELL_M / nominal_metres(crs))
    place, piece = np.concatenate(
        list(pool.map(partial(_candidates, index, places), chunks(len(places))))
    ).T
    owners = np.full(len(places), -1)

    def locate(share: int) -> None:
        # A prepared polygon must not be used by two threads at once.
        mine = np.flatnonzero(piece % _SHARES == share)
        points = places[place[mine]]
        shapely.prepare(pieces[share::_SHARES])
        mine = mine[shapely.contains_xy(pieces[piece[mine]], points.real, points.imag)]
        owners[place[mine]] = piece[mine]

    list(pool.map(locate, range(_SHARES)))
    return np.append(blocks.names, OUTSIDE)[owners], np.append(blocks.areas, np.inf)[owners]


@kernel
def _candidates(index: Index, places: Points, which: Indices) -> Indices:
    """A row for each pair of one of those places and a piece whose bounds hold it."""
    pairs, found = [], np.empty(len(index.bounds) + 1, np.int64)
    for i in which:
        for piece in found[: query(index, (places[i], places[i]), found)]:
            pairs.append(i)
            pairs.append(piece)
    return np.array(pairs, np.int64).reshape(-1, 2)
