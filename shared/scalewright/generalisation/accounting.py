"""Which shape stands for each piece, and by which operators."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.generalisation.aggregation import may_merge
from scalewright.generalisation.workspace import Workspace
from scalewright.geometry.boxes import distance_to_box
from scalewright.geometry.index import query
from scalewright.geometry.outlines import approach, bounds_of, centroid, nearest_point
from scalewright.geometry.vectors import Indices, Record, norm
from scalewright.lineage import (
    AGGREGATION,
    DISPLACED_BY_MM,
    DISPLACEMENT,
    ENLARGED_BY,
    ENLARGEMENT,
    SIMPLIFICATION,
    TYPIFICATION,
)
from scalewright.sheet import box_of, road_between, shape_count

# A symbol stands in for a neighbour of at least this share of its own source's area.
_LIKE_SIZE = 0.4

# A piece and a shape.
Link = tuple[int, int]


@leaf
def nearest_shape(
    work: Workspace, piece: Record, reach: float, kin: bool, but: int
) -> tuple[int, float]:
    """The nearest shape within reach of the piece with no road between, or -1; and its distance.

    With `kin`, only a shape that was drawn for the piece's group or row counts.
    """
    sheet, anchor = work.sheet, piece["anchor"]
    source = work.sources.edges[piece["first"] : piece["last"]]
    low, high = bounds_of(source, 0.0)
    best, least = -1, reach + norm(high - low)
    found = query(sheet.shape_index, bounds_of(source, reach), sheet.shapes_found)
    for number in sheet.shapes_found[:found]:
        shape = sheet.shapes[number]
        if (
            number == but
            or (kin and not _is_kin(work, piece, shape))
            or distance_to_box(box_of(shape), anchor) >= least
        ):
            continue
        outline = sheet.edges[shape["first"] : shape["last"]]
        foot = nearest_point(outline, anchor)
        distance = norm(foot - anchor)
        if distance == 0:
            return number, 0.0
        if (
            distance < least
            and (distance <= reach or approach(source, outline, reach)[0] < reach)
            and not road_between(sheet, anchor, foot)
        ):
            best, least = number, distance
    return best, least


@leaf
def _is_kin(work: Workspace, piece: Record, shape: Record) -> bool:
    if shape["row"] >= 0:
        return shape["row"] == work.groups[piece["group"]]["row"]
    return work.sources.pieces[shape["piece"]]["group"] == piece["group"]


@kernel
def link_pieces(work: Workspace) -> list[Link]:
    """Set each piece's shape. Return the links, in which a piece may have several shapes."""
    sheet, pieces, reach = work.sheet, work.sources.pieces, work.sheet.limits.reach
    links = [(sheet.shapes[number]["piece"], number) for number in range(shape_count(sheet))]
    for piece, number in links:
        pieces[piece]["shape"] = number
    for number in range(len(pieces)):
        piece = pieces[number]
        if piece["shape"] >= 0:
            continue
        group = work.groups[piece["group"]]
        shape, distance = -1, 0.0
        if group["row"] >= 0 or group["last"] - group["first"] > 1:
            shape, distance = nearest_shape(work, piece, reach, True, -1)
        if shape < 0:
            shape = stand_in_for(work, piece)
            if shape >= 0 and work.settings.typification:
                sheet.shapes[shape]["is_stand_in"] |= is_symbol(work, sheet.shapes[shape])
        elif group["row"] >= 0:
            # A house between two symbols of its row is shown by both.
            second, further = nearest_shape(work, piece, reach, True, shape)
            if second >= 0 and further < distance + sheet.limits.gap:
                links.append((number, second))
        if shape >= 0:
            piece["shape"] = shape
            links.append((number, shape))
    return links


@leaf
def is_symbol(work: Workspace, shape: Record) -> bool:
    """Whether the shape is a rectangle for one house, too small to have been drawn as it is."""
    group = work.groups[work.sources.pieces[shape["piece"]]["group"]]
    return shape["is_box"] and shape["area"] > 1.001 * group["area"]


@leaf
def stand_in_for(work: Workspace, piece: Record) -> int:
    """The shape that takes in a piece which was not drawn, or -1 if it is eliminated."""
    settings, sheet = work.settings, work.sheet
    if not (settings.aggregation or settings.typification) or (
        settings.elimination and piece["elimination"] > 0
    ):
        return -1
    number, distance = nearest_shape(work, piece, sheet.limits.reach, False, -1)
    if number < 0:
        return -1
    shape = sheet.shapes[number]
    host = work.sources.pieces[shape["piece"]]
    if not may_merge(piece, host):
        return -1
    is_covered = distance == 0 and settings.aggregation and settings.merge_touching
    is_alike = piece["area"] >= _LIKE_SIZE * host["area"] and (
        shape["row"] >= 0 or is_symbol(work, shape)
    )
    is_wanted = piece["elimination"] < 0 or not settings.elimination
    return number if is_covered or is_wanted or (is_alike and settings.typification) else -1


@kernel
def operators_applied(work: Workspace, links: list[Link]) -> tuple[Indices, Indices]:
    """For each shape, the bits of the operators that made it, and the piece that it is named for."""
    sheet, count = work.sheet, shape_count(work.sheet)
    sources, areas, moments = (
        np.zeros(count, np.int64),
        np.zeros(count),
        np.zeros(count, np.complex128),
    )
    mains = np.empty(count, np.int64)
    for number, shape in links:
        piece = work.sources.pieces[number]
        # A shape's first link is to the piece that it was drawn for.
        if not sources[shape] or (
            not sheet.shapes[shape]["is_stand_in"]
            and piece["area"] > work.sources.pieces[mains[shape]]["area"]
        ):
            mains[shape] = number
        sources[shape] += 1
        areas[shape] += piece["area"]
        moments[shape] += (
            centroid(work.sources.edges[piece["first"] : piece["last"]]) * piece["area"]
        )
    operators = np.zeros(count, np.int64)
    for number in range(count):
        shape = sheet.shapes[number]
        outline = sheet.edges[shape["first"] : shape["last"]]
        shift = centroid(outline) - moments[number] * (1 / areas[number])
        # A symbol of a group stands for one house of it, so it is measured against their mean.
        before = areas[number] / (sources[number] if shape["is_stand_in"] else 1)
        operators[number] = (
            SIMPLIFICATION * shape["is_reshaped"]
            + ENLARGEMENT * (shape["area"] > ENLARGED_BY * before)
            + DISPLACEMENT * (norm(shift) > DISPLACED_BY_MM)
            + (TYPIFICATION if shape["is_stand_in"] else AGGREGATION * (sources[number] > 1))
        )
    return operators, mains
