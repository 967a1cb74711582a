"""Finding the faces of a network of any size, one tile at a time.

A tile's frame cuts some faces into pieces. Where a piece lies along the frame it has a door, and
pieces whose doors face each other are one face. So only the doors need be in memory together.
"""

import numpy as np
import shapely
from pyproj import CRS

from scalewright import grid
from scalewright.geometry.flat import points_of
from scalewright.geometry.parts import Geometries
from scalewright.geometry.sets import components
from scalewright.geometry.vectors import Floats, Indices, Records
from scalewright.ground import nominal_metres

MOST_VERTICES = 100_000
EVERYWHERE = np.array([-np.inf, -np.inf, np.inf, np.inf])
# A side is an index into the tile's bounds: west, south, east or north.
DOOR = np.dtype([("piece", "i8"), ("side", "i8"), ("line", "f8"), ("low", "f8"), ("high", "f8")])

_SMALLEST_LEVEL = 3
# Where GEOS cannot node exactly it snaps, which may move a frame by a fraction of this.
_TOLERANCE_M = 0.001


def vertices_by_cell(lines: Geometries, crs: CRS) -> tuple[Indices, Indices]:
    """The first cell of each smallest tile that has any of the lines' vertices, and how many."""
    cells = grid.cells_at(points_of(lines), crs)
    return np.unique(cells - cells % 4**_SMALLEST_LEVEL, return_counts=True)


def tiles_of(cells: Indices, counts: Indices, crs: CRS, most: int = MOST_VERTICES) -> Floats:
    """The bounds of tiles that cover the sorted cells, and all between them, with no overlap."""
    if counts.sum() <= most:
        return EVERYWHERE[None]
    before = np.concatenate([[0], np.cumsum(counts)])
    firsts, found = np.zeros(1, np.int64), []
    for level in range(grid.LEVELS, _SMALLEST_LEVEL - 1, -1):
        low, high = before[np.searchsorted(cells, [firsts, firsts + 4**level])]
        is_split = (high - low > most) & (level > _SMALLEST_LEVEL)
        found.append(grid.boxes_of(firsts[~is_split], level, crs))
        firsts = (firsts[is_split, None] + np.arange(4) * 4 ** (level - 1)).ravel()
    used = grid.boxes_of(cells, _SMALLEST_LEVEL, crs)
    tiles = np.clip(np.concatenate(found), np.tile(used.min(0)[:2], 2), np.tile(used.max(0)[2:], 2))
    return tiles[(tiles[:, :2] < tiles[:, 2:]).all(axis=1)]


def pieces_in(tile: Floats, lines: Geometries, crs: CRS) -> tuple[Geometries, Records]:
    """The faces within a tile, and their doors. The lines may include any that miss the tile."""
    if np.isinf(tile).all():
        return _faces(lines), np.empty(0, DOOR)
    tolerance = _TOLERANCE_M / nominal_metres(crs)
    faces = _faces(np.append(_near(tile, lines), shapely.box(*tile).exterior))
    inside = (shapely.bounds(faces) - tile) * [1, 1, -1, -1]
    is_within = (inside > -tolerance).all(axis=1)
    pieces = faces[is_within]
    at_frame = np.flatnonzero((inside[is_within] < tolerance).any(axis=1))
    points, ring = shapely.get_coordinates(
        shapely.get_exterior_ring(pieces[at_frame]), return_index=True
    )
    is_on = abs(np.tile(points, 2) - tile) < tolerance
    edge, side = np.nonzero(is_on[:-1] & is_on[1:] & (ring[:-1] == ring[1:])[:, None])
    doors = np.empty(len(edge), DOOR)
    doors["piece"], doors["side"], doors["line"] = at_frame[ring[edge]], side, tile[side]
    doors["low"], doors["high"] = np.sort(points[[edge, edge + 1], 1 - side % 2], axis=0)
    return pieces, doors


def joined(doors: Records, pieces: int, crs: CRS) -> Indices:
    """For each piece the first of its face, or -1 if that is the open ground round the network."""
    is_wide = doors["high"] - doors["low"] > 2 * _TOLERANCE_M / nominal_metres(crs)
    pairs = []
    for side in range(4):
        mine, facing = doors[is_wide & (doors["side"] == side)], doors[doors["side"] == side ^ 2]
        facing = np.sort(
            np.append(facing, np.array((-1, 0, -np.inf, 0, 0), DOOR)), order=["line", "low"]
        )
        # Complex numbers sort as pairs do.
        middles = mine["line"] + 1j * (mine["low"] + mine["high"]) / 2
        found = facing[np.searchsorted(facing["line"] + 1j * facing["low"], middles) - 1]
        pairs.append([mine["piece"], np.where(found["line"] == mine["line"], found["piece"], -1)])
    return components(pieces + 1, *(np.concatenate(pairs, axis=1) + 1))[1:] - 1


def _faces(lines: Geometries) -> Geometries:
    # In an order of their own, so that even where GEOS must snap it does so alike.
    order = np.lexsort((shapely.length(lines), *shapely.bounds(lines).T))
    return shapely.get_parts(shapely.polygonize([shapely.union_all(lines[order])]))


def _near(tile: Floats, lines: Geometries) -> Geometries:
    """The runs of segments whose bounds meet the tile. None is cut, which would bend it."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    low, high = np.minimum(points[:-1], points[1:]), np.maximum(points[:-1], points[1:])
    is_near = (line[:-1] == line[1:]) & ((low <= tile[2:]) & (high >= tile[:2])).all(axis=1)
    if not is_near.any():
        return lines[:0]
    is_head, is_tail = np.append(False, is_near), np.append(is_near, False)
    runs = np.cumsum(is_tail & ~is_head) - 1
    return shapely.linestrings(points[is_head | is_tail], indices=runs[is_head | is_tail])
