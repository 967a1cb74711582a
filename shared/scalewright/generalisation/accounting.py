"""Which shape stands for each piece, and by which operators."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.generalisation.aggregation import may_merge
from scalewright.generalisation.workspace import FIRM, Workspace, source_of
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
from scalewright.sheet import box_of, edges_at, road_between, shape_count

# Which shapes a search accepts: any; those that the piece may merge with; those that were drawn
# for its own group or row.
ANY, MERGEABLE, KIN = range(3)
# A symbol stands in for a neighbour of at least this share of its own source's area.
_LIKE_SIZE = 0.4

# A piece and a shape.
Link = tuple[int, int]


@leaf
def nearest_shape(
    work: Workspace, piece: Record, reach: float, accepted: int, but: int
) -> tuple[int, float]:
    """The nearest shape within reach of the piece with no road between, or -1; and its distance.

    A search for `ANY` stops at the first that is within reach.
    """
    sheet, anchor = work.sheet, piece["anchor"]
    source = edges_at(work.sources.edges, piece)
    low, high = bounds_of(source, 0.0)
    best, least = -1, reach + norm(high - low)
    found = query(sheet.shape_index, bounds_of(source, reach), sheet.shapes_found)
    for number in sheet.shapes_found[:found]:
        shape = sheet.shapes[number]
        if number == but or distance_to_box(box_of(shape), anchor) >= least:
            continue
        if accepted != ANY and not _is_accepted(work, piece, shape, accepted):
            continue
        outline = edges_at(sheet.edges, shape)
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
            if accepted == ANY:
                break
    return best, least


@leaf
def _is_accepted(work: Workspace, piece: Record, shape: Record, accepted: int) -> bool:
    host = work.sources.pieces[shape["piece"]]
    if accepted == MERGEABLE:
        return may_merge(piece, host)
    if shape["row"] >= 0:
        return shape["row"] == work.groups[piece["group"]]["row"]
    return host["group"] == piece["group"]


@leaf
def stand_in_for(work: Workspace, piece: Record) -> tuple[int, bool]:
    """The shape that takes in a piece which was not drawn, or -1; and whether by typification."""
    settings = work.settings
    may_absorb = settings.aggregation and settings.merge_touching and piece["aggregation"] >= -FIRM
    may_typify = settings.typification and piece["typification"] >= -FIRM
    is_unwanted = settings.elimination and piece["elimination"] > 0
    if is_unwanted or not (may_absorb or may_typify):
        return -1, False
    number, distance = nearest_shape(work, piece, work.sheet.limits.reach, MERGEABLE, -1)
    if number < 0:
        return -1, False
    shape = work.sheet.shapes[number]
    host = work.groups[work.sources.pieces[shape["piece"]]["group"]]
    is_symbol = shape["is_box"] and shape["area"] > 1.001 * host["area"]
    size = work.groups[piece["group"]]["area"]
    is_alike = size >= _LIKE_SIZE * host["area"] and (is_symbol or shape["row"] >= 0)
    if may_typify and is_alike:
        return number, True
    if may_absorb and distance == 0:
        return number, False
    is_wanted = piece["elimination"] < 0 or not settings.elimination
    return number if is_wanted and may_typify else -1, True


@kernel
def link_pieces(work: Workspace) -> list[Link]:
    """Set each piece's shape. Return the links, in which a piece may have several shapes."""
    sheet, pieces, reach = work.sheet, work.sources.pieces, work.sheet.limits.reach
    links = [(sheet.shapes[number]["piece"], number) for number in range(shape_count(sheet))]
    for number in range(len(pieces)):
        piece = pieces[number]
        if piece["shape"] >= 0:
            continue
        group = work.groups[piece["group"]]
        shape, distance = -1, 0.0
        if group["row"] >= 0 or group["last"] - group["first"] > 1:
            shape, distance = nearest_shape(work, piece, reach, KIN, -1)
        if shape < 0:
            shape, is_typified = stand_in_for(work, piece)
            if shape >= 0 and is_typified:
                sheet.shapes[shape]["is_stand_in"] = True
        elif group["row"] >= 0:
            # A house between two symbols of its row is shown by both.
            second, further = nearest_shape(work, piece, reach, KIN, shape)
            if second >= 0 and further < distance + sheet.limits.gap:
                links.append((number, second))
        if shape >= 0:
            piece["shape"] = shape
            links.append((number, shape))
    return links


@kernel
def operators_applied(work: Workspace, links: list[Link]) -> tuple[Indices, Indices]:
    """For each shape, the bits of the operators that made it, and its main piece."""
    sheet, pieces, count = work.sheet, work.sources.pieces, shape_count(work.sheet)
    sources, mains = np.zeros(count, np.int64), np.empty(count, np.int64)
    areas, moments = np.zeros(count), np.zeros(count, np.complex128)
    for piece, number in links:
        # A shape's first link is to the piece that it was drawn for, which a stand-in keeps.
        is_merged = sources[number] > 0 and not sheet.shapes[number]["is_stand_in"]
        if not sources[number] or (
            is_merged and pieces[piece]["area"] > pieces[mains[number]]["area"]
        ):
            mains[number] = piece
        sources[number] += 1
        areas[number] += pieces[piece]["area"]
        moments[number] += centroid(source_of(work.sources, piece)) * pieces[piece]["area"]
    operators, settings = np.zeros(count, np.int64), work.settings
    for number in range(count):
        shape = sheet.shapes[number]
        outline = edges_at(sheet.edges, shape)
        shift = centroid(outline) - moments[number] * (1 / areas[number])
        # A stand-in shows one house of its group, so it is measured against their mean.
        before = areas[number] / (sources[number] if shape["is_stand_in"] else 1)
        operators[number] = (
            SIMPLIFICATION * (settings.simplification and shape["is_reshaped"])
            + ENLARGEMENT * (settings.enlargement and shape["area"] > ENLARGED_BY * before)
            + DISPLACEMENT * (settings.displacement and norm(shift) > DISPLACED_BY_MM)
            + (TYPIFICATION if shape["is_stand_in"] else AGGREGATION * (sources[number] > 1))
        )
    return operators, mains
