"""The task that draws the parcels of a range of cells, and stores them as one part."""

from dataclasses import replace

import numpy as np
import pandas as pd
import sqlalchemy as sa

from scalewright.generalisation.brief import Source
from scalewright.generalisation.guidance import Guided
from scalewright.generalisation.job import draw_map
from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Indices
from scalewright.result import Result
from scalewright.threads import thread_pool
from scalewright_db import parts
from scalewright_workers.generalising.gathering import Gathered, gather
from scalewright_workers.generalising.salvaging import FAILED, salvaged
from scalewright_workers.generalising.starting import Order
from scalewright_workers.generalising.storing import Kept, outline_of, store
from scalewright_workers.stages import Work


def draw(work: Work) -> int:
    """Return how many parcels were drawn, rather than kept from the result that is updated."""
    order, (first, end) = Order.of(work), work.task.payload["cells"]
    # Every query here has an index, but the planner overrates what a list of boxes will find.
    work.connection.execute(sa.text("SET LOCAL enable_seqscan = off"))
    found = gather(work, order, first, end)
    digests, parcel_of = found.features.digests.view(np.uint64), found.parcels.of_rows
    blocks = found.parcels.fingerprints(digests, found.network).view(np.int64)
    mine = np.unique(parcel_of[found.is_mine])
    kept = _kept(work, order, blocks[mine])
    wanted = mine[~np.isin(blocks[mine], kept.blocks)] if kept else mine

    rows = np.flatnonzero(np.isin(parcel_of, wanted))
    features = found.features.take(rows)
    source = Source.of(features.frame(order.brief.crs), order.brief.specification)
    ids = features.typed_ids(order.buildings.id_field.arrow().type)

    def draw_parcels(some: Indices) -> Result:
        return _draw(order, found, source, ids, rows, ~np.isin(parcel_of[rows], some))

    result, bad = salvaged(work, draw_parcels, wanted)
    bad += [parcel_of[row] for row, reason in found.reasons.items() if reason == FAILED]
    sound = blocks[mine[~np.isin(mine, bad)]]

    part_id, crs = parts.new_id(work.connection), order.brief.crs
    layers, summary, extent = store(work, part_id, result, pd.Series(blocks[rows], ids), kept)
    summary["blocks"] = {"total": len(mine), "failed": len(mine) - len(sound)}
    ground = outline_of(found.ground, crs)
    part = parts.Part(part_id, order.recipe, first, end, layers, summary, ground, extent)
    parts.create(work.connection, work.job.id, part, sound)
    return len(wanted)


def _kept(work: Work, order: Order, blocks: Indices) -> Kept | None:
    """Those of the blocks that the result which is updated has drawn just so."""
    if (part_id := work.task.payload["before"]) is None:
        return None
    part, drawn = parts.get(work.connection, part_id)
    same = np.intersect1d(blocks, drawn)
    return Kept(part, same) if part.recipe == order.recipe and len(same) else None


def _draw(
    order: Order,
    found: Gathered,
    source: Source,
    ids: pd.Series,
    rows: Indices,
    has_failed: np.ndarray,
) -> Result:
    """The map of some of the gathered rows. Those that have failed are only accounted for."""
    position = np.full(len(found.features), -1)
    position[rows[~has_failed]] = np.flatnonzero(~has_failed)
    footprints = found.parcels.footprints
    footprints = replace(footprints, rows=position[footprints.rows])
    footprints = footprints.select(footprints.rows >= 0)
    reasons = {position[row]: why for row, why in found.reasons.items() if position[row] >= 0}
    reasons |= dict.fromkeys(np.flatnonzero(has_failed), FAILED)
    guided = Guided.none(len(rows))
    survey = Survey(source, ids, footprints, reasons, guided, found.network, order.brief)
    with thread_pool(1) as pool:
        return draw_map(survey, pool)
