"""The last stage: summing up the parts, checking that they account for every source."""

from functools import reduce
from typing import Any

import numpy as np

from scalewright.api import RESULT_TABLES
from scalewright.network import far_apart
from scalewright.result import added_summaries
from scalewright_db import changes, networks, parts, results, tasks
from scalewright_db.contents import Contents
from scalewright_workers.generalising.salvaging import FAILED
from scalewright_workers.generalising.starting import Order
from scalewright_workers.stages import Work


def finish(work: Work) -> dict[str, Any]:
    connection, job_id, order = work.connection, work.job.id, Order.of(work)
    drawn = parts.drawn_for(connection, job_id)
    layers = {name: Contents.total([part.layers[name] for part in drawn]) for name in RESULT_TABLES}
    summary = reduce(added_summaries, (part.summary for part in drawn))
    if summary["sources"] != order.buildings.contents.count:
        raise RuntimeError(f"{summary['sources']} of {order.buildings.contents.count} sources")
    summary["blocks"]["redone"] = sum(tasks.outputs(connection, job_id, "draw"))
    summary["notes"] = _notes(work, order, summary)
    if previous := order.inputs.previous:
        changed = changes.record(connection, previous, job_id, layers["buildings"])
        layers["changes"], summary["changes"] = changed
    results.complete(connection, job_id, layers)
    record = results.get(connection, job_id)
    made_by = record.model_dump(include={"scale", "specification", "software_version"})
    return {"summary": summary, **made_by, "model": record.model_id, "dataset": record.dataset_id}


def _notes(work: Work, order: Order, summary: dict[str, Any]) -> list[str]:
    notes: list[str] = []
    if order.network_id:
        network = networks.get(work.connection, order.network_id)
        extents = (order.buildings.contents.extent, network.extent)
        corners = (np.array(extent or (), float).view(np.complex128) for extent in extents)
        notes += [*network.notes, *far_apart(next(corners), next(corners), order.brief.crs)]
    notes += order.buildings.notes
    if failed := summary["blocks"]["failed"]:
        notes.append(
            f"The engine failed on {failed:,} of the blocks, so {summary['eliminated'][FAILED]:,} "
            f"buildings are not drawn. They are listed as eliminated, with the reason {FAILED!r}."
        )
    return notes
