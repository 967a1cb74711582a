"""Finding rows: like houses, side by side, along a street or in a line of their own."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.generalisation.aggregation import may_merge
from scalewright.generalisation.workspace import Workspace
from scalewright.geometry.boxes import grain_of, half_extent
from scalewright.geometry.index import query
from scalewright.geometry.vectors import (
    Indices,
    Record,
    around,
    cross,
    dot,
)
from scalewright.sheet import box_of, nearest_road, road_between

_FEWEST_IN_ROW = 3
# In minimum squares: anything larger keeps its own shape.
_LARGEST_HOUSE = 3.0
_LARGEST_AREA_RATIO = 2.6
# Cosine of four times the largest angle, 20 degrees, between neighbours' walls.
_LIKE_GRAIN = 0.17


@kernel
def find_rows(work: Workspace) -> list[Indices]:
    """Each row's groups, in order. Two are neighbours if each is the other's nearest that way."""
    groups = work.groups
    is_house = np.empty(len(groups), np.bool_)
    for number in range(len(groups)):
        is_house[number] = _is_house(work, groups[number])
    choices = np.full((len(groups), 2), -1, np.int64)
    for number in range(len(groups)):
        if is_house[number]:
            choices[number, 0], choices[number, 1] = _neighbours(work, is_house, number)
    rows, chain = [np.empty(0, np.int64) for _ in range(0)], np.empty(len(groups), np.int64)
    for end in range(len(groups)):
        if is_house[end] and _next_in_row(choices, end, _next_in_row(choices, end, -1)) < 0:
            previous, current, count = -1, end, 0
            while current >= 0:
                chain[count], is_house[current], count = current, False, count + 1
                previous, current = current, _next_in_row(choices, current, previous)
            if count >= _FEWEST_IN_ROW:
                rows.append(chain[:count].copy())
    return rows


@leaf
def _next_in_row(choices: Indices, current: int, previous: int) -> int:
    for other in (choices[current, 0], choices[current, 1]):
        if other >= 0 and other != previous and current in (choices[other, 0], choices[other, 1]):
            return other
    return -1


@leaf
def _is_house(work: Workspace, group: Record) -> bool:
    piece = work.sources.pieces[group["leader"]]
    least = 0.0 if piece["typification"] > 0 else work.settings.outbuilding
    return (
        least <= group["area"] <= _LARGEST_HOUSE * work.sheet.limits.side**2
        and may_merge(piece, piece)
        and piece["importance"] <= 0 <= piece["typification"]
        and not group["is_round"]
    )


@leaf
def _neighbours(work: Workspace, is_house: np.ndarray, number: int) -> tuple[int, int]:
    """The nearest like house each way: along the street, or else along the better of its axes."""
    sheet, pieces, group = work.sheet, work.sources.pieces, work.groups[number]
    limits, box, leader = sheet.limits, box_of(group), pieces[group["leader"]]
    street = nearest_road(sheet, box.centre, group["length"] / 2 + 1.5 * limits.side)[1]
    furthest = group["length"] / 2 + 1.5 * limits.side + limits.gap
    window = around(box.centre, box.centre, furthest)
    found = work.sources.found[: query(work.sources.piece_index, window, work.sources.found)]
    best, least = (-1, -1), np.inf
    for along in (street or box.axis, 0j if street else box.axis * 1j):
        half_depth = max(limits.side / 2, half_extent(box, along * 1j))
        ahead = behind = -1
        cost_ahead = cost_behind = 4 * furthest
        for piece in found[: len(found) if along else 0]:
            candidate = pieces[piece]["group"]
            if candidate == number or not is_house[candidate]:
                continue
            other = work.groups[candidate]
            offset = other["centre"] - box.centre
            forward, aside = dot(offset, along), abs(cross(along, offset))
            gap = abs(forward) - half_extent(box, along) - half_extent(box_of(other), along)
            cost = abs(forward) + 2 * aside
            if (
                cost < (cost_ahead if forward > 0 else cost_behind)
                and aside < min(0.6 * abs(forward), half_depth)
                and gap < limits.side + limits.gap
                and 1 / _LARGEST_AREA_RATIO < other["area"] / group["area"] < _LARGEST_AREA_RATIO
                and dot(grain_of(box.axis), grain_of(other["axis"])) > _LIKE_GRAIN
                and may_merge(leader, pieces[piece])
                and not road_between(sheet, box.centre, other["centre"])
            ):
                if forward > 0:
                    ahead, cost_ahead = candidate, cost
                else:
                    behind, cost_behind = candidate, cost
        if cost_ahead + cost_behind < least:
            best, least = (ahead, behind), cost_ahead + cost_behind
    return best
