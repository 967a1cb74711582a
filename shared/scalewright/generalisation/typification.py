"""Typification: redrawing a crowded row as fewer like houses, evenly spaced from end to end."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.generalisation.displacement import step_off_roads
from scalewright.generalisation.workspace import Workspace
from scalewright.geometry.boxes import Box, axis_of, grain_of, half_extent, outline_of, separation
from scalewright.geometry.vectors import Floats, Indices, cross, dot, norm, unit
from scalewright.sheet import box_of, sketch

# A row whose houses fit at this share of their width keeps them all.
_NARROWEST = 0.85
# A row's symbols take no more than so many times its ink.
_MOST_INK = 1.35
# The row's line is smoothed over this many shortest sides each way.
_SMOOTHING = 4.0
# Symbols are set this many gaps apart, which leaves a little play.
_PLAY = 1.04


@kernel
def typified(work: Workspace, row: Indices) -> list[tuple[Box, int]]:
    """The symbols for a row, each with the group nearest to it. None if all its houses fit."""
    groups, limits = work.groups, work.sheet.limits
    symbols = [(box_of(groups[0]), 0) for _ in range(0)]
    stations = np.zeros(len(row))
    width = depth = ink = 0.0
    for k in range(len(row)):
        box = box_of(groups[row[k]])
        before, after = groups[row[max(k - 1, 0)]], groups[row[min(k + 1, len(row) - 1)]]
        step = after["centre"] - before["centre"]
        is_lengthwise = abs(dot(box.axis, step)) > abs(cross(box.axis, step))
        shrink = np.sqrt(groups[row[k]]["area"] / (box.length * box.width)) / len(row)
        width += shrink * (box.length if is_lengthwise else box.width)
        depth += shrink * (box.width if is_lengthwise else box.length)
        ink += groups[row[k]]["area"]
        if k:
            stations[k] = stations[k - 1] + norm(box.centre - before["centre"])
    start, end = -width / 2, stations[-1] + width / 2
    least = max(limits.side, _NARROWEST * width)
    if len(row) * (least + limits.gap) - limits.gap <= end - start + limits.gap:
        return symbols

    width, depth = max(width, limits.side), max(depth, limits.side)
    start += _set_back(work, row, stations, 0, start + width / 2, width, depth)
    end += _set_back(work, row, stations, len(row) - 1, end - width / 2, width, depth)
    gap = _PLAY * limits.gap
    for _ in range(3):
        count, house = _fewer_houses(
            work, len(row), end - start, complex(width, depth), least, ink, gap
        )
        travel = max(end - start - house.real, (count - 1) * (house.real + gap))
        symbols.clear()
        tightest = np.inf
        for k in range(count):
            station = (start + end) / 2 + (travel * (k / (count - 1) - 0.5) if count > 1 else 0.0)
            box, nearest = _symbol_at(work, row, stations, station, house.real, house.imag)
            if symbols:
                tightest = min(tightest, separation(box, symbols[-1][0])[0])
            symbols.append((box, row[nearest]))
        if tightest >= limits.gap:
            break
        # On a bend, or where the houses stand askew, their corners need more room than their walls.
        gap += min(_PLAY * limits.gap - tightest, limits.gap / 2)
    return symbols


@leaf
def _fewer_houses(
    work: Workspace, houses: int, span: float, size: complex, least: float, ink: float, gap: float
) -> tuple[int, complex]:
    """How many symbols a row of houses of a width and depth gets, and their own width and depth."""
    limits, width, depth = work.sheet.limits, size.real, size.imag
    room = int((span + 1.3 * gap) / (least + gap))
    affordable = int(_MOST_INK * work.settings.ink * ink / (width * depth) + 0.5)
    needed = int(np.ceil(span / (width + 1.6 * limits.reach)))
    count = max(1, min(houses - 1, room, max(affordable, needed, 2)))
    # Fewer houses are drawn larger, as far as there is room, so that the row keeps its weight.
    widest = (span + gap) / count - gap
    width = max(limits.side, min(widest, max(width, min(ink / (count * depth), depth))))
    depth = max(depth, min(ink / (count * width), 1.25 * depth), 1.0001 * limits.area / width)
    return count, complex(width, depth)


@kernel
def _symbol_at(
    work: Workspace, row: Indices, stations: Floats, station: float, width: float, depth: float
) -> tuple[Box, int]:
    """A symbol on the row's smoothed line, turned like the houses there, and the nearest house."""
    spread = _SMOOTHING * max(width, work.sheet.limits.side)
    total = mean = square = 0.0
    centre = moment = grain = 0j
    first = int(np.searchsorted(stations, station - spread)) - 1
    last = int(np.searchsorted(stations, station + spread)) + 1
    nearest = max(0, min(first, len(row) - 2))
    for k in range(nearest, max(nearest + 2, min(last, len(row)))):
        offset = stations[k] - station
        weight = max(1e-9, 1 - (offset / spread) ** 2) ** 2
        group = work.groups[row[k]]
        total, mean, square = total + weight, mean + weight * offset, square + weight * offset**2
        centre += group["centre"] * weight
        moment += group["centre"] * (weight * offset)
        grain += grain_of(group["axis"]) * weight
        if abs(offset) < abs(stations[nearest] - station):
            nearest = k
    # A weighted least-squares line through the centres.
    slope = (moment * total - centre * mean) * (1 / max(total * square - mean**2, 1e-18))
    axis = axis_of(grain)
    if abs(cross(axis, slope)) > abs(dot(axis, slope)):
        axis *= 1j
    axis = axis if dot(axis, slope) >= 0 else -axis
    return Box((centre - slope * mean) * (1 / total), unit(axis), width, depth), nearest


@kernel
def _set_back(
    work: Workspace,
    row: Indices,
    stations: Floats,
    k: int,
    station: float,
    width: float,
    depth: float,
) -> float:
    """How far along the row a cross street pushes the symbol at one of its ends."""
    box = _symbol_at(work, row, stations, station, width, depth)[0]
    piece = work.groups[row[k]]["leader"]
    anchor = work.sources.pieces[piece]["anchor"]
    probe = work.sheet.shapes[sketch(work.sheet, outline_of(box), box, piece, anchor)]
    step_off_roads(work.sheet, probe, np.inf)
    most = work.sheet.limits.reach + half_extent(box, box.axis)
    push = dot(probe["centre"] - box.centre, box.axis)
    return min(max(push, 0.0), most) if k == 0 else max(min(push, 0.0), -most)
