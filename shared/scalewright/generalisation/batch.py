"""Many units in one call of a kernel: into each one's frame, on to a sheet, and back to the CRS."""

from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel
from scalewright.frames import area_factor, outlines_in_frame, roads_in_frame, to_crs, to_map
from scalewright.generalisation.accounting import operators_applied
from scalewright.generalisation.aggregation import grouped
from scalewright.generalisation.unit import draw_unit
from scalewright.generalisation.workspace import Settings, Sources, Workspace
from scalewright.geometry.flat import Flat
from scalewright.geometry.outlines import appended, area, new_outline
from scalewright.geometry.vectors import Floats, Indices, Outline, Points, Record, Records, norm
from scalewright.network import Network
from scalewright.rules import CHECKING, DRAWING, Limits, scaled
from scalewright.sheet import Sheet, find_conflicts, new_sheet, shape_count


class Batch(NamedTuple):
    """Units and their pieces, which follow one another unit by unit, in order of rank."""

    frames: Records
    block_areas: Floats
    starts: Indices
    pieces: Records
    outlines: Flat


class Drawn(NamedTuple):
    """Tables of whole numbers, in which shapes and pieces are counted from the batch's first."""

    edges: Outline
    shapes: Indices  # end of its edges, main piece, operator bits, is built up
    links: Indices  # piece, shape
    conflicts: Indices  # fault, shape, other shape or -1
    places: Points  # of the conflicts


@kernel
def draw_units(batch: Batch, network: Network, limits: Limits, settings: Settings) -> Drawn:
    edges, used = new_outline(len(batch.pieces) * 4), 0
    shapes, links, conflicts, places = [0][:0], [0][:0], [0][:0], [0j][:0]
    found = np.empty(len(network.segments) + 1, np.int64)
    drawing, checking = scaled(limits, DRAWING), scaled(limits, CHECKING)
    for unit in range(len(batch.frames)):
        frame, first_piece, first_shape = batch.frames[unit], batch.starts[unit], len(shapes) // 4
        sources = _sources_in_frame(batch, unit, settings)
        groups, members = grouped(sources, drawing, batch.block_areas[unit] * area_factor(frame))
        roads, clearances = roads_in_frame(frame, network, found)
        most_edges = 8 * (len(sources.edges) + len(roads)) + 64 * len(sources.pieces) + 512
        sheet = new_sheet(drawing, roads, clearances * DRAWING, most_edges)
        # Without displacement nothing can give way to a road, so none is in the way.
        heeded = Sheet(drawing, roads, sheet.clearances * settings.displacement, *sheet[3:])
        work = Workspace(settings, sources, groups, members, heeded)

        unit_links = draw_unit(work)

        operators, mains = operators_applied(work, unit_links)
        for number in range(shape_count(sheet)):
            shape = sheet.shapes[number]
            edges, used = appended(edges, used, _in_crs(batch, unit, sheet.edges, shape))
            main, is_built_up = first_piece + mains[number], int(shape["is_built_up"])
            shapes.extend([used, main, operators[number], is_built_up])
        for piece, number in unit_links:
            links.extend([first_piece + piece, first_shape + number])
        for fault, number, other, place in find_conflicts(sheet, checking, CHECKING / DRAWING):
            other_shape = first_shape + other if other >= 0 else -1
            conflicts.extend([fault, first_shape + number, other_shape])
            places.append(to_crs(frame, place))
    return Drawn(
        edges[:used],
        np.array(shapes, np.int64).reshape(-1, 4),
        np.array(links, np.int64).reshape(-1, 2),
        np.array(conflicts, np.int64).reshape(-1, 3),
        np.array(places, np.complex128),
    )


@kernel
def _sources_in_frame(batch: Batch, unit: int, settings: Settings) -> Sources:
    frame, first, last = batch.frames[unit], batch.starts[unit], batch.starts[unit + 1]
    pieces, outlines = batch.pieces[first:last], batch.outlines
    edges, starts, index = outlines_in_frame(
        frame, outlines.edges, outlines.starts[first : last + 1]
    )
    for k, piece in enumerate(pieces):
        piece["first"], piece["last"], piece["shape"] = starts[k], starts[k + 1], -1
        piece["anchor"] = to_map(frame, piece["anchor"])
        piece["area"] = area(edges[starts[k] : starts[k + 1]])
        piece["ink"] = settings.ink * piece["area"]
    return Sources(settings, pieces, edges, index, np.empty(len(pieces) + 1, np.int64))


@kernel
def _in_crs(batch: Batch, unit: int, edges: Outline, shape: Record) -> Outline:
    """A shape's outline in the CRS. One that nothing has changed keeps its very coordinates."""
    if shape["is_untouched"] and norm(shape["centre"] - shape["start"]) < 1e-9:
        piece, outlines = batch.starts[unit] + shape["piece"], batch.outlines
        return outlines.edges[outlines.starts[piece] : outlines.starts[piece + 1]]
    outline = new_outline(shape["last"] - shape["first"])
    for i in range(len(outline)):
        for end in range(2):
            outline[i, end] = to_crs(batch.frames[unit], edges[shape["first"] + i, end])
    return outline
