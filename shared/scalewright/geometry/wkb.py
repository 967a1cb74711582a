"""Measuring well-known binary without making geometries of it, which takes ten times as long."""

import numpy as np
from numpy.typing import NDArray

from scalewright.compiling import kernel
from scalewright.geometry.vectors import Floats, Indices

Bytes = NDArray[np.uint8]

LINE, POLYGON, MULTILINE, MULTIPOLYGON = 2, 3, 5, 6
WITH_Z = 1000
_LITTLE_ENDIAN = 1
_FLAWED = -1


@kernel
def survey(data: Bytes, offsets: Indices) -> tuple[Indices, Indices, Floats]:
    """The ISO type code, the number of vertices and the bounds of each geometry.

    The code is 0 for all but flawless lines and polygons, in ISO's form and little-endian.
    """
    count = len(offsets) - 1
    codes, vertices = np.zeros(count, np.int64), np.zeros(count, np.int64)
    bounds = np.empty((count, 4))
    for row in range(count):
        wkb, box = data[offsets[row] : offsets[row + 1]], bounds[row]
        box[:2], box[2:] = np.inf, -np.inf
        code = _code_at(wkb, 0)
        is_multiple = code % WITH_Z in (MULTILINE, MULTIPOLYGON)
        parts, at = (_number_at(wkb, 5), 9) if is_multiple else (1, 0)
        while parts > 0 and at != _FLAWED:
            at, points = _read_part(wkb, at, code - 3 * is_multiple, box)
            parts, vertices[row] = parts - 1, vertices[row] + points
        if at == len(wkb) and vertices[row]:
            codes[row] = code
    return codes, vertices, bounds


@kernel
def _read_part(wkb: Bytes, at: int, code: int, box: Floats) -> tuple[int, int]:
    """Widen the box to a line or a polygon. Return where that ends, and its vertices."""
    if code not in (LINE, POLYGON, LINE + WITH_Z, POLYGON + WITH_Z) or _code_at(wkb, at) != code:
        return _FLAWED, 0
    is_polygon, width = code % WITH_Z == POLYGON, 2 + code // WITH_Z
    rings, at = (_number_at(wkb, at + 5), at + 9) if is_polygon else (1, at + 5)
    vertices = 0
    for _ in range(rings):
        points = _number_at(wkb, at)
        end = at + 4 + 8 * width * points
        if points < (4 if is_polygon else 2) or end > len(wkb):
            return _FLAWED, 0
        values = wkb[at + 4 : end].view(np.float64)
        for point in range(points):
            x, y = values[width * point], values[width * point + 1]
            if not np.isfinite(x + y):
                return _FLAWED, 0
            box[0], box[1] = min(box[0], x), min(box[1], y)
            box[2], box[3] = max(box[2], x), max(box[3], y)
        if is_polygon and (values[0] != values[-width] or values[1] != values[1 - width]):
            return _FLAWED, 0
        at, vertices = end, vertices + points
    return at if vertices else _FLAWED, vertices


@kernel
def _code_at(wkb: Bytes, at: int) -> int:
    return _number_at(wkb, at + 1) if at < len(wkb) and wkb[at] == _LITTLE_ENDIAN else 0


@kernel
def _number_at(wkb: Bytes, at: int) -> int:
    """0 beyond the end."""
    return int(wkb[at : at + 4].view(np.uint32)[0]) if at + 4 <= len(wkb) else 0
