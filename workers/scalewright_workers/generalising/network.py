"""The stages that make a network's lines and street blocks. No task holds more than a tile."""

from collections import Counter
from typing import Any

import numpy as np
import shapely

from scalewright.barriers import Barrier, Remarks, drawn_barriers
from scalewright.blocks import OUTSIDE, blocks_of_pieces
from scalewright.tiling import DOOR, EVERYWHERE, pieces_in, tiles_of, vertices_by_cell
from scalewright_db import networks, own_tables, streets, tasks
from scalewright_db.contents import enclosing, extent_of
from scalewright_db.tasks import Payload
from scalewright_workers.generalising.starting import Order, crs_of, reader_of
from scalewright_workers.stages import Work

_ROWS = 25_000


def if_unfinished(work: Work) -> list[Payload]:
    """One task if this job has a network to make, and otherwise none."""
    network_id = Order.of(work).network_id
    is_wanted = network_id and not networks.get(work.connection, network_id).is_ready
    return [{"network": network_id}] if is_wanted else []


def runs_of_rows(work: Work) -> list[Payload]:
    return [
        common | {"layer": layer, "first": first}
        for common in if_unfinished(work)
        for layer, lines in enumerate(Order.of(work).lines)
        for first in range(0, lines.dataset.contents.count, _ROWS)
    ]


def draw_lines(work: Work) -> dict[str, Any]:
    order, payload = Order.of(work), work.task.payload
    lines, brief = order.lines[payload["layer"]], order.brief
    found = reader_of(work, lines.dataset).in_rows(payload["first"], payload["first"] + _ROWS)
    features = found.frame(crs_of(lines.dataset.crs))
    roads, barriers = features, []
    if lines.width_mm is not None:
        roads, barriers = None, [Barrier(features, lines.width_mm)]
    drawn = drawn_barriers(
        roads, barriers, crs=brief.crs, scale=brief.scale, specification=brief.specification
    )
    streets.add_lines(work.connection, payload["network"], drawn)
    return {
        "layer": payload["layer"],
        "remarks": drawn.remarks[0].model_dump(),
        "extent": extent_of(shapely.bounds(drawn.lines)),
        "vertices": np.transpose(vertices_by_cell(drawn.lines, brief.crs)).tolist(),
    }


def lay_tiles(work: Work) -> list[list[float] | None]:
    connection, brief, network_id = (
        work.connection,
        Order.of(work).brief,
        work.task.payload["network"],
    )
    vertices: Counter[int] = Counter()
    remarks: dict[int, list[Remarks]] = {}
    extent = None
    for output in tasks.outputs(connection, work.job.id, "lines"):
        vertices.update(dict(output["vertices"]))
        remarks.setdefault(output["layer"], []).append(Remarks(**output["remarks"]))
        extent = enclosing([extent, output["extent"]])
    rules = brief.specification.roads
    notes = [note for first, *rest in remarks.values() for note in sum(rest, first).notes(rules)]
    networks.update(connection, network_id, notes=notes, extent=extent)
    own_tables.index(connection, networks.lines_of(network_id), "geom")
    cells, counts = np.array(sorted(vertices.items()), np.int64).reshape(-1, 2).T
    found = tiles_of(cells, counts, brief.crs)
    return [tile.tolist() if np.isfinite(tile).all() else None for tile in found]


def tiles(work: Work) -> list[Payload]:
    return [
        common | {"tile": tile}
        for common in if_unfinished(work)
        for tile in work.output_of("tiles")
    ]


def find_faces(work: Work) -> dict[str, Any]:
    """Store a tile's pieces. Return those that have doors, with their areas and their doors."""
    crs, network_id = Order.of(work).brief.crs, work.task.payload["network"]
    tile = np.array(work.task.payload["tile"] or EVERYWHERE)
    lines = streets.lines_near(work.connection, network_id, tile[None]).lines
    pieces, doors = pieces_in(tile, lines, crs)
    areas = shapely.area(pieces)
    _, alone = blocks_of_pieces(doors[:0], areas, crs)
    digests = streets.add_pieces(work.connection, network_id, pieces, alone)
    cut = np.unique(doors["piece"])
    doors["piece"] = digests[doors["piece"]]
    return {"digests": digests[cut].tolist(), "areas": areas[cut].tolist(), "doors": doors.tolist()}


def join_faces(work: Work) -> None:
    connection, network_id = work.connection, work.task.payload["network"]
    found = [
        (
            np.array(it["digests"], np.int64),
            it["areas"],
            np.array(list(map(tuple, it["doors"])), DOOR),
        )
        for it in tasks.outputs(connection, work.job.id, "faces")
    ]
    digests, areas, doors = map(np.concatenate, zip(*found, strict=True))
    # A block is named after its piece of the lowest digest, which few edits change.
    order = np.argsort(digests)
    digests, areas = digests[order], areas[order]
    doors["piece"] = np.searchsorted(digests, doors["piece"])
    firsts, areas = blocks_of_pieces(doors, areas, Order.of(work).brief.crs)
    names = np.where(firsts == OUTSIDE, OUTSIDE, digests[firsts])
    streets.join_pieces(connection, network_id, digests, names, areas)
    own_tables.index(connection, networks.blocks_of(network_id), "geom")
    networks.update(connection, network_id, is_ready=True)
