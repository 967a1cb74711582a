"""A piece of map: its roads, the shapes drawn so far, and who is too close to whom."""

from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel, leaf, view
from scalewright.faults import ON_ROAD, TOO_CLOSE, TOO_SMALL, is_too_small, outline_faults
from scalewright.geometry.boxes import Box, box_bounds, half_extent, separation
from scalewright.geometry.index import Index, clear, index_of, insert, new_index, query, size_of
from scalewright.geometry.outlines import (
    approach,
    approach_segment,
    area,
    contains,
    interior_point,
    new_outline,
    put_edges,
    thinned,
)
from scalewright.geometry.vectors import (
    Floats,
    Indices,
    Outline,
    Record,
    Records,
    around,
    cross,
    distance_to_segment,
    norm,
    segments_cross,
    unit,
)
from scalewright.rules import FLAT, Limits

_SHAPE_CELL = 1.0
_ROAD_CELL = 2.0
# The most shapes that one newcomer may set moving.
MOST_MOVED = 30
# A fault this near, in millimetres, to a recent one of its kind and shape is not listed again.
_SAME_PLACE = 1.0
_RECENT = 200

BOX_FIELDS = [("centre", "c16"), ("axis", "c16"), ("length", "f8"), ("width", "f8")]
SHAPE = np.dtype(
    [
        *BOX_FIELDS,
        ("first", "i8"),  # its edges on the sheet
        ("last", "i8"),
        ("area", "f8"),
        ("anchor", "c16"),  # a point of its source, which tells its side of the road
        ("tether", "f8"),  # how far it may be from the anchor and still within reach of its source
        ("start", "c16"),  # where its centre was sketched
        ("home", "c16"),  # where its centre would be without neighbours
        ("origin", "c16"),  # where its centre was before the latest sketch set it moving
        ("leash", "f8"),  # how far from home neighbours may push it
        ("piece", "i8"),  # the source that it was drawn for
        ("row", "i8"),  # the row that it typifies, or -1
        ("is_box", "?"),
        ("is_built_up", "?"),
        ("is_untouched", "?"),  # still exactly its source
        ("is_reshaped", "?"),
        ("is_stand_in", "?"),  # stands for neighbours that are not drawn
    ],
    align=True,
)

# The kind of fault, the shape, the other shape or -1, and the place.
Conflict = tuple[int, int, int, complex]


class Sheet(NamedTuple):
    limits: Limits
    roads: Outline  # segments of centre lines
    clearances: Floats  # how far buildings must keep from each
    road_index: Index
    shapes: Records
    edges: Outline
    shape_index: Index
    # Results of the latest query of each index.
    roads_found: Indices
    shapes_found: Indices
    moved: Indices  # the shapes that the latest sketch has set moving


@kernel
def new_sheet(limits: Limits, roads: Outline, clearances: Floats, most_edges: int) -> Sheet:
    most_shapes = most_edges // 16 + 2
    return Sheet(
        limits,
        roads,
        clearances,
        index_of(roads, clearances, _ROAD_CELL),
        np.empty(most_shapes, SHAPE),
        new_outline(most_edges),
        new_index(most_shapes, _SHAPE_CELL),
        np.empty(len(roads) + 1, np.int64),
        np.empty(most_shapes + 1, np.int64),
        np.empty(MOST_MOVED, np.int64),
    )


@view
def edges_at(edges: Outline, record: Record) -> Outline:
    """The outline of a shape or a piece, among the edges of them all."""
    return edges[record["first"] : record["last"]]


@leaf
def box_of(record: Record) -> Box:
    return Box(record["centre"], record["axis"], record["length"], record["width"])


@leaf
def set_box(record: Record, box: Box) -> None:
    record["centre"], record["axis"], record["length"], record["width"] = box


@leaf
def shape_count(sheet: Sheet) -> int:
    return size_of(sheet.shape_index)


@leaf
def sketch(sheet: Sheet, outline: Outline, box: Box, piece: int, anchor: complex) -> int:
    """Put a shape on the sheet on trial. The next sketch replaces it unless it is kept."""
    number = shape_count(sheet)
    first = sheet.shapes[number - 1]["last"] if number else 0
    if first + len(outline) > len(sheet.edges) or number == len(sheet.shapes):
        raise OverflowError("A sheet holds more than its sources can give rise to.")
    shape = sheet.shapes[number]
    set_box(shape, box)
    shape["first"], shape["last"] = first, put_edges(sheet.edges, first, outline)
    shape["area"], shape["anchor"], shape["home"] = area(outline), anchor, box.centre
    shape["start"], shape["leash"], shape["piece"], shape["row"] = box.centre, 0.0, piece, -1
    shape["tether"] = sheet.limits.reach
    shape["is_box"] = len(outline) == 4 and shape["area"] > 0.999 * box.length * box.width
    shape["is_built_up"] = shape["is_untouched"] = False
    shape["is_reshaped"] = shape["is_stand_in"] = False
    return number


@leaf
def keep(sheet: Sheet, number: int, roaming: float) -> None:
    """Keep the sketch, which may yet move or grow by so much."""
    insert(sheet.shape_index, box_bounds(box_of(sheet.shapes[number]), roaming))


@leaf
def allow_roaming(sheet: Sheet, roaming: float) -> None:
    """Let every shape, where it now is, move or grow by so much."""
    count = shape_count(sheet)
    clear(sheet.shape_index)
    for number in range(count):
        keep(sheet, number, roaming)


@leaf
def road_between(sheet: Sheet, a: complex, b: complex) -> bool:
    for k in range(query(sheet.road_index, around(a, b, 0.0), sheet.roads_found)):
        road = sheet.roads_found[k]
        if segments_cross(a, b, sheet.roads[road, 0], sheet.roads[road, 1]):
            return True
    return False


@leaf
def nearest_road(sheet: Sheet, place: complex, within: float) -> tuple[float, complex]:
    """How far a place is outside the nearest road's clearance, and that road's direction.

    Where there is none within the distance, that distance and zero.
    """
    direction, found = 0j, query(sheet.road_index, around(place, place, within), sheet.roads_found)
    for road in sheet.roads_found[:found]:
        tail, head = sheet.roads[road, 0], sheet.roads[road, 1]
        distance = distance_to_segment(place, tail, head) - sheet.clearances[road]
        if distance < within:
            within, direction = distance, unit(head - tail)
    return within, direction


@leaf
def is_inked(sheet: Sheet, point: complex) -> bool:
    for number in sheet.shapes_found[
        : query(sheet.shape_index, (point, point), sheet.shapes_found)
    ]:
        shape = sheet.shapes[number]
        if contains(edges_at(sheet.edges, shape), point):
            return True
    return False


@leaf
def deepest_road(sheet: Sheet, shape: Record, strictness: float) -> tuple[float, complex, complex]:
    """How far the shape is inside a road's clearance at worst, where, and the way out."""
    deepest, place, away = 0.0, 0j, 0j
    found = query(sheet.road_index, box_bounds(box_of(shape), 0.0), sheet.roads_found)
    for road in sheet.roads_found[:found]:
        tail, head = sheet.roads[road, 0], sheet.roads[road, 1]
        clearance = sheet.clearances[road] * strictness
        distance, here, there = _gap_to_road(sheet.edges, shape, tail, head, clearance)
        if clearance - distance > deepest:
            deepest, place, away = clearance - distance, here, unit(here - there)
            if distance == 0:
                is_left = cross(head - tail, shape["anchor"] - tail) > 0
                away = unit(head - tail) * (1j if is_left else -1j)
    return deepest, place, away


@leaf
def _gap_to_road(
    edges: Outline, shape: Record, tail: complex, head: complex, limit: float
) -> tuple[float, complex, complex]:
    """The distance from a shape to a road segment, up to the limit, and the nearest points."""
    box, along = box_of(shape), unit(head - tail)
    if abs(cross(along, box.centre - tail)) - half_extent(box, along * 1j) >= limit:
        return limit, tail, tail
    outline = edges_at(edges, shape)
    if contains(outline, tail):
        return 0.0, tail, tail
    return approach_segment(outline, tail, head, limit)


@leaf
def gap_between(
    edges: Outline, shape: Record, other: Record, limit: float
) -> tuple[float, complex]:
    """The gap between two shapes, up to the limit, and the way the first must go to widen it.

    It is negative where they overlap.
    """
    gap, away = separation(box_of(shape), box_of(other))
    if gap >= limit or (shape["is_box"] and other["is_box"] and gap < 0.7 * limit):
        return min(gap, limit), away
    mine, theirs = edges_at(edges, shape), edges_at(edges, other)
    distance, here, there = approach(mine, theirs, limit)
    if distance > 0:
        return distance, unit(here - there)
    # The boxes of winding shapes overlap far more than the shapes do.
    return (gap, away) if gap > -limit else (0.0, unit(shape["centre"] - here))


@kernel
def find_conflicts(sheet: Sheet, limits: Limits, strictness: float) -> list[Conflict]:
    """Every fault on the sheet. A shape on several roads is listed at the worst place."""
    conflicts = [(0, 0, 0, 0j) for _ in range(0)]
    for i in range(shape_count(sheet)):
        shape = sheet.shapes[i]
        outline = edges_at(sheet.edges, shape)
        if is_too_small(outline, limits):
            conflicts.append((TOO_SMALL, i, -1, interior_point(outline)))
        if not shape["is_box"] or shape["width"] < limits.side:
            first = len(conflicts)
            for kind, here, there, _ in outline_faults(thinned(outline, FLAT / 2), limits):
                place, is_new = (here + there) * 0.5, True
                for k in range(max(first, len(conflicts) - _RECENT), len(conflicts)):
                    is_new &= conflicts[k][0] != kind or norm(conflicts[k][3] - place) > _SAME_PLACE
                if is_new:
                    conflicts.append((kind, i, -1, place))
        depth, place, _ = deepest_road(sheet, shape, strictness)
        if depth > 0:
            conflicts.append((ON_ROAD, i, -1, place))
        bounds = box_bounds(box_of(shape), limits.gap)
        for j in sheet.shapes_found[: query(sheet.shape_index, bounds, sheet.shapes_found)]:
            other = sheet.shapes[j]
            if j > i and gap_between(sheet.edges, shape, other, limits.gap)[0] < limits.gap:
                theirs = edges_at(sheet.edges, other)
                _, here, there = approach(outline, theirs, 2 * limits.gap)
                conflicts.append((TOO_CLOSE, i, j, (here + there) * 0.5))
    return conflicts
