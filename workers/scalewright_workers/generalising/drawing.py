"""The task that draws the parcels of a range of cells, and stores them as one part."""

from dataclasses import replace

import numpy as np
import pandas as pd

from scalewright.generalisation.job import draw_map
from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Indices
from scalewright.result import Result
from scalewright.threads import thread_pool
from scalewright_db import parts
from scalewright_db.settings import settings
from scalewright_workers.generalising.gathering import gather
from scalewright_workers.generalising.proposing import Proposed
from scalewright_workers.generalising.salvaging import FAILED, salvaged
from scalewright_workers.generalising.starting import Order
from scalewright_workers.generalising.storing import Kept, outline_of, store
from scalewright_workers.stages import Work


def draw(work: Work) -> int:
    """Return how many parcels were drawn, rather than kept from the result that is updated."""
    order, (first, end) = Order.of(work), work.task.payload["cells"]
    found = gather(work, order, first, end)
    digests, parcel_of = found.features.digests.view(np.uint64), found.parcels.of_rows
    blocks = found.parcels.fingerprints(digests, found.network).view(np.int64)
    mine = np.unique(parcel_of[found.is_mine])
    kept = _kept(work, order, blocks[mine])
    wanted = mine[~np.isin(blocks[mine], kept.blocks)] if kept else mine

    rows = np.flatnonzero(np.isin(parcel_of, wanted))
    survey, adviser = found.survey(order, rows), order.load_model("operators")
    shaper = Proposed.by(model, survey, work) if (model := order.load_model("resunet")) else None

    def draw_parcels(some: Indices) -> Result:
        with thread_pool(1) as pool:
            sound = _without(survey, ~np.isin(parcel_of[rows], some))
            return draw_map(sound, pool, adviser, shaper)

    result, bad = salvaged(work, draw_parcels, wanted)
    bad += [parcel_of[row] for row, reason in found.reasons.items() if reason == FAILED]
    sound = blocks[mine[~np.isin(mine, bad)]]

    part_id, crs = parts.new_id(work.connection), order.brief.crs
    block_of_source = pd.Series(blocks[rows], survey.ids)
    layers, summary, extent = store(work, part_id, result, block_of_source, kept)
    summary["blocks"] = {"total": len(mine), "failed": len(mine) - len(sound)}
    ground = outline_of(found.ground, crs)
    part = parts.Part(part_id, order.recipe, first, end, layers, summary, ground, extent)
    parts.create(work.connection, work.job.id, part, sound)
    return len(wanted)


def queue(work: Work) -> str:
    return settings().shapes_queue if "resunet" in Order.of(work).inputs.models else "cpu"


def _kept(work: Work, order: Order, blocks: Indices) -> Kept | None:
    """Those of the blocks that the result which is updated has drawn just so."""
    if (part_id := work.task.payload["before"]) is None:
        return None
    part, drawn = parts.get(work.connection, part_id)
    same = np.intersect1d(blocks, drawn)
    return Kept(part, same) if part.recipe == order.recipe and len(same) else None


def _without(survey: Survey, has_failed: np.ndarray) -> Survey:
    """The rows that have failed are only accounted for."""
    sited = survey.sited.select(~has_failed[survey.sited.rows])
    reasons = survey.reasons | dict.fromkeys(np.flatnonzero(has_failed).tolist(), FAILED)
    return replace(survey, sited=sited, reasons=reasons)
