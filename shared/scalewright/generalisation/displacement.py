"""Displacement: finding a sketch its place, by moving it and by nudging its neighbours.

The shapes already kept are clear of one another before and after. If a sketch cannot be settled,
every neighbour goes back to where it was.
"""

from scalewright.compiling import leaf
from scalewright.geometry.boxes import box_bounds, distance_to_box
from scalewright.geometry.index import query
from scalewright.geometry.vectors import Outline, Record, dot, norm, unit
from scalewright.sheet import Sheet, box_of, deepest_road, gap_between, road_between

# A push goes this much further than it must, or a chain of pushes would never quite finish.
_OVERSHOOT = 0.004
_ROAD_ROUNDS = 10
_MOST_STEPS = 30


@leaf
def move(edges: Outline, shape: Record, by: complex) -> None:
    shape["centre"] += by
    for i in range(shape["first"], shape["last"]):
        edges[i, 0] += by
        edges[i, 1] += by


@leaf
def step_off_roads(sheet: Sheet, shape: Record, furthest: float) -> bool:
    """Move the shape clear of the roads, on its own side. Whether it had not too far to go."""
    start = shape["centre"]
    for _ in range(_ROAD_ROUNDS):
        if not _push_from_roads(sheet, shape):
            shape["home"] = shape["centre"]
            return norm(shape["centre"] - start) <= furthest and _is_near_source(
                sheet, shape, start
            )
    return False


@leaf
def settle(sheet: Sheet, sketch: int, may_nudge: bool) -> bool:
    """Move the sketch, and perhaps its neighbours, until none is too close to anything."""
    sheet.moved[0], sheet.shapes[sketch]["origin"] = sketch, sheet.shapes[sketch]["centre"]
    count, is_settled = _relax(sheet, may_nudge)
    for number in sheet.moved[:count]:
        shape = sheet.shapes[number]
        is_settled = is_settled and _is_near_source(sheet, shape, shape["origin"])
    if not is_settled:
        for number in sheet.moved[:count]:
            shape = sheet.shapes[number]
            move(sheet.edges, shape, shape["origin"] - shape["centre"])
    return is_settled


@leaf
def fits(sheet: Sheet, number: int) -> bool:
    """Whether the shape, where it is, is clear of the others and of the roads."""
    shape, gap = sheet.shapes[number], sheet.limits.gap
    bounds = box_bounds(box_of(shape), gap)
    for other in sheet.shapes_found[: query(sheet.shape_index, bounds, sheet.shapes_found)]:
        if other != number and gap_between(sheet.edges, shape, sheet.shapes[other], gap)[0] < gap:
            return False
    return deepest_road(sheet, shape, 1.0)[0] == 0


@leaf
def _relax(sheet: Sheet, may_nudge: bool) -> tuple[int, bool]:
    """Push apart in turn. Return how many shapes were drawn in, and whether all came to rest."""
    shapes, moved, gap = sheet.shapes, sheet.moved, sheet.limits.gap
    # Bit k is set while shape moved[k] may be too close to something.
    count, restless, turn = 1, 1, 0
    for _ in range(_MOST_STEPS if may_nudge else _MOST_STEPS // 4):
        while not restless >> turn & 1:
            turn = (turn + 1) % count
        shape = shapes[moved[turn]]
        start, is_calm = shape["centre"], True
        near = query(sheet.shape_index, box_bounds(box_of(shape), gap), sheet.shapes_found)
        sheet.shapes_found[near] = moved[0]
        for number in sheet.shapes_found[: near + 1]:
            if number == moved[turn]:
                continue
            other = shapes[number]
            distance, away = gap_between(sheet.edges, shape, other, gap)
            if distance >= gap:
                continue
            is_calm, lacking = False, gap + _OVERSHOOT - distance
            if lacking > 2 * (shape["leash"] + (other["leash"] if may_nudge else 0.0)):
                return count, False
            given = 0.0
            if may_nudge and other["leash"] > 0 and count < len(moved):
                k = 0
                while k < count and moved[k] != number:
                    k += 1
                if k == count:
                    moved[k], other["origin"], count = number, other["centre"], count + 1
                share = shape["area"] / (shape["area"] + other["area"])
                given = dot(_pull(sheet.edges, other, -away * (lacking * share)), -away)
                restless |= 1 << k
            _pull(sheet.edges, shape, away * (lacking - given))
        is_calm = not _push_from_roads(sheet, shape) and is_calm
        if is_calm:
            restless &= ~(1 << turn)
            if not restless:
                return count, True
        elif count == 1 and norm(shape["centre"] - start) < _OVERSHOOT / 4:
            break
        turn = (turn + 1) % count
    return count, False


@leaf
def _pull(edges: Outline, shape: Record, by: complex) -> complex:
    """Move the shape as far as its leash allows, and return by how much."""
    stretch = shape["centre"] + by - shape["home"]
    if norm(stretch) > shape["leash"]:
        by += unit(stretch) * shape["leash"] - stretch
    move(edges, shape, by)
    return by


@leaf
def _push_from_roads(sheet: Sheet, shape: Record) -> bool:
    """Push the shape away from the road that it is deepest in. Whether there was one."""
    deepest, _, away = deepest_road(sheet, shape, 1.0)
    if deepest > 0:
        move(sheet.edges, shape, away * (deepest + _OVERSHOOT))
    return deepest > 0


@leaf
def _is_near_source(sheet: Sheet, shape: Record, origin: complex) -> bool:
    """Whether the shape is within reach of its source, and a move has not taken it over a road."""
    anchor, shift = shape["anchor"], shape["centre"] - origin
    if distance_to_box(box_of(shape), anchor) > shape["tether"]:
        return False
    return shift == 0 or not road_between(
        sheet, anchor, shape["centre"] if shape["is_box"] else anchor + shift
    )
