"""Many units in one call of a kernel: into each one's frame, on to a sheet, and back to the CRS."""

from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel
from scalewright.frames import area_factor, outlines_in_frame, roads_in_frame, to_crs, to_map
from scalewright.generalisation.accounting import operators_applied
from scalewright.generalisation.aggregation import grouped
from scalewright.generalisation.unit import draw_unit
from scalewright.generalisation.workspace import Settings, Sources, Workspace
from scalewright.geometry.outlines import appended, area, new_outline, put_edges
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
    edges: Outline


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
    for unit in range(len(batch.frames)):
        frame, first_piece, first_shape = batch.frames[unit], batch.starts[unit], len(shapes) // 4
        work, real_sheet = workspace_for(
            batch, unit, network, found, scaled(limits, DRAWING), settings
        )
        unit_links = draw_unit(work)
        operators, mains = operators_applied(work, unit_links)
        for number in range(shape_count(work.sheet)):
            shape, start = work.sheet.shapes[number], used
            edges, used = appended(edges, used, work.sheet.edges[shape["first"] : shape["last"]])
            if shape["is_untouched"] and norm(shape["centre"] - shape["start"]) < 1e-9:
                source = batch.pieces[first_piece + shape["piece"]]
                put_edges(edges, start, batch.edges[source["first"] : source["last"]])
            else:
                for i in range(start, used):
                    edges[i, 0], edges[i, 1] = (
                        to_crs(frame, edges[i, 0]),
                        to_crs(frame, edges[i, 1]),
                    )
            shapes.extend(
                [used, first_piece + mains[number], operators[number], int(shape["is_built_up"])]
            )
        for piece, number in unit_links:
            links.extend([first_piece + piece, first_shape + number])
        for fault, number, other, place in find_conflicts(
            real_sheet, scaled(limits, CHECKING), CHECKING / DRAWING
        ):
            conflicts.extend(
                [fault, first_shape + number, first_shape + other if other >= 0 else -1]
            )
            places.append(to_crs(frame, place))
    return Drawn(
        edges[:used],
        np.array(shapes, np.int64).reshape(-1, 4),
        np.array(links, np.int64).reshape(-1, 2),
        np.array(conflicts, np.int64).reshape(-1, 3),
        np.array(places, np.complex128),
    )


@kernel
def workspace_for(
    batch: Batch, unit: int, network: Network, found: Indices, limits: Limits, settings: Settings
) -> tuple[Workspace, Sheet]:
    """A unit's workspace, and the same sheet with its roads whether or not they are heeded."""
    frame = batch.frames[unit]
    sources = _sources_in_frame(batch, unit, frame, settings)
    groups, members = grouped(sources, limits, batch.block_areas[unit] * area_factor(frame))
    roads, clearances = roads_in_frame(frame, network, found)
    most_edges = 8 * (len(sources.edges) + len(roads)) + 32 * len(sources.pieces) + 512
    sheet = new_sheet(limits, roads, clearances * DRAWING, most_edges)
    # Without displacement nothing can give way to a road, so none is in the way.
    heeded = (
        sheet if settings.displacement else Sheet(limits, roads, np.zeros(len(roads)), *sheet[3:])
    )
    return Workspace(settings, sources, groups, members, heeded), sheet


@kernel
def _sources_in_frame(batch: Batch, unit: int, frame: Record, settings: Settings) -> Sources:
    pieces = batch.pieces[batch.starts[unit] : batch.starts[unit + 1]].copy()
    edges, starts, index = outlines_in_frame(
        frame, batch.edges, pieces["first"].copy(), pieces["last"].copy()
    )
    for k, piece in enumerate(pieces):
        piece["first"], piece["last"], piece["shape"] = starts[k], starts[k + 1], -1
        piece["anchor"] = to_map(frame, piece["anchor"])
        piece["area"] = piece["ink"] = area(edges[starts[k] : starts[k + 1]])
    return Sources(settings, pieces, edges, index, np.empty(len(pieces) + 1, np.int64))
