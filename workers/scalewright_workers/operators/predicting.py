"""Predicting for a data set of any size, with the result that the library would give."""

from typing import Any

import numpy as np

from scalewright.api import PREDICTION_TABLE
from scalewright.operators.predicting import predictions_for
from scalewright.threads import thread_pool
from scalewright_db import parts, tasks
from scalewright_workers.generalising import DIVIDING, MOST_SECONDS, finishing, planning
from scalewright_workers.generalising.gathering import gather
from scalewright_workers.generalising.salvaging import FAILED
from scalewright_workers.generalising.starting import Order
from scalewright_workers.generalising.storing import add_table, outline_of
from scalewright_workers.operators.counting import counts_in
from scalewright_workers.stages import Stage, Work

_STAGE = "predict"


def _predict(work: Work) -> dict[str, Any]:
    """Store the predictions for the parcels of a range of cells as one part."""
    order, (first, end) = Order.of(work), work.task.payload["cells"]
    found, model = gather(work, order, first, end), order.load_model("operators")
    survey = found.survey(order, rows := np.flatnonzero(found.is_mine))
    with thread_pool(1) as pool:
        table = predictions_for(survey, model, pool)

    part_id, crs, bounds = parts.new_id(work.connection), order.brief.crs, table.bounds.to_numpy()
    numbers, blocks = found.features.rows[rows], found.parcels.of_rows[rows]
    contents = add_table(work, part_id, PREDICTION_TABLE, table, numbers, blocks, bounds)
    layers = {PREDICTION_TABLE: contents}
    summary = counts_in(table, order.brief.scale)
    ground, extent = outline_of(found.ground, crs), outline_of(bounds, crs)
    part = parts.Part(part_id, order.recipe, first, end, layers, summary, ground, extent)
    parts.create(work.connection, work.job.id, part, blocks[:0])
    return {"device": model.device, "failed": list(survey.reasons.values()).count(FAILED)}


def _finish(work: Work) -> dict[str, Any]:
    order, done = Order.of(work), list(tasks.outputs(work.connection, work.job.id, _STAGE))
    layers, summary = finishing.summed_up(work, order)
    if failed := sum(task["failed"] for task in done):
        summary["notes"].append(
            f"The engine failed on {failed:,} footprints, so they count as eliminated."
        )
    devices = ",".join(sorted({task["device"] for task in done}))
    return finishing.completed(work, order, layers, summary) | {"device": devices}


STAGES = [
    *DIVIDING,
    Stage(_STAGE, "Predicting", _predict, planning.runs, 88, most_seconds=MOST_SECONDS),
    Stage("finish", "Summing up", _finish),
]
