"""A map as it prints, with shapes that touch welded into one, and the faults that it then has."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.frames import outlines_in_frame, roads_in_frame, to_crs
from scalewright.geometry.boxes import box_around
from scalewright.geometry.flat import Flat
from scalewright.geometry.index import query
from scalewright.geometry.morphology import closed
from scalewright.geometry.outlines import (
    appended,
    approach,
    bounds_of,
    nearest_point,
    new_outline,
    polygons_of,
)
from scalewright.geometry.sets import listed, unite
from scalewright.geometry.vectors import Indices, Outline, Points, Records, norm
from scalewright.network import Network
from scalewright.rules import CHECKING, WELD, Limits, scaled
from scalewright.sheet import find_conflicts, keep, new_sheet, sketch


@kernel
def find_faults(
    flat: Flat,
    units: Indices,
    frames: Records,
    network: Network,
    limits: Limits,
) -> tuple[Indices, Points]:
    """A row for each fault: its kind, its polygon, and the other polygon or -1. And its place."""
    rows, places = [0][:0], [0j][:0]
    found = np.empty(max(len(network.segments), len(flat.starts)) + 1, np.int64)
    for unit in range(len(frames)):
        frame, start, end = frames[unit], units[unit], units[unit + 1]
        outlines, starts, index = outlines_in_frame(frame, flat.edges, flat.starts[start : end + 1])
        parents = np.arange(end - start)
        for i in range(len(parents)):
            outline = outlines[starts[i] : starts[i + 1]]
            for j in found[: query(index, bounds_of(outline, WELD), found)]:
                if j > i and approach(outline, outlines[starts[j] : starts[j + 1]], WELD)[0] < WELD:
                    unite(parents, i, j)
        members, groups = listed(parents)

        roads, clearances = roads_in_frame(frame, network, found)
        sheet = new_sheet(limits, roads, clearances, 8 * len(outlines) + 512)
        for group in range(len(groups) - 1):
            for polygon in _welded(outlines, starts, members[groups[group] : groups[group + 1]]):
                keep(sheet, sketch(sheet, polygon, box_around(polygon), group, polygon[0, 0]), 0.0)
        for fault, shape, other, place in find_conflicts(sheet, scaled(limits, CHECKING), CHECKING):
            rows.append(fault)
            for number in (shape, other):
                group = sheet.shapes[max(number, 0)]["piece"]
                nearest = _nearest(
                    outlines, starts, members[groups[group] : groups[group + 1]], place
                )
                rows.append(start + nearest if number >= 0 else -1)
            places.append(to_crs(frame, place))
    return np.array(rows, np.int64).reshape(-1, 3), np.array(places, np.complex128)


@kernel
def _welded(outlines: Outline, starts: Indices, members: Indices) -> list[Outline]:
    edges, used = new_outline(0), 0
    for member in members:
        edges, used = appended(edges, used, outlines[starts[member] : starts[member + 1]])
    return (
        polygons_of(closed(edges[:used], 1.1 * WELD, edges[:0]))
        if len(members) > 1
        else [edges[:used]]
    )


@leaf
def _nearest(outlines: Outline, starts: Indices, members: Indices, place: complex) -> int:
    best, least = members[0], np.inf
    for member in members:
        distance = norm(nearest_point(outlines[starts[member] : starts[member + 1]], place) - place)
        if distance < least:
            best, least = member, distance
    return best
