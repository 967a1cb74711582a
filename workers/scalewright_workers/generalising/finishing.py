"""The last stage: summing up the parts, checking that they account for every source."""

from functools import reduce
from typing import Any

import numpy as np

from scalewright.network import far_apart
from scalewright.result import added_summaries
from scalewright_db import changes, networks, parts, results, tasks
from scalewright_db.contents import Contents
from scalewright_workers.generalising.salvaging import FAILED
from scalewright_workers.generalising.starting import Order
from scalewright_workers.stages import Work


def finish(work: Work) -> dict[str, Any]:
    connection, job_id, order = work.connection, work.job.id, Order.of(work)
    layers, summary = summed_up(work, order)
    summary["blocks"]["redone"] = sum(tasks.outputs(connection, job_id, "draw"))
    if failed := summary["blocks"]["failed"]:
        summary["notes"].append(
            f"The engine failed on {failed:,} of the blocks, so {summary['eliminated'][FAILED]:,} "
            f"buildings are not drawn. They are listed as eliminated, with the reason {FAILED!r}."
        )
    if previous := order.inputs.previous:
        changed = changes.record(connection, previous, job_id, layers["buildings"])
        layers["changes"], summary["changes"] = changed
    return completed(work, order, layers, summary)


def summed_up(work: Work, order: Order) -> tuple[dict[str, Contents], dict[str, Any]]:
    """What the layers of all the parts hold, and their summary."""
    made = parts.drawn_for(work.connection, work.job.id)
    layers = {name: Contents.total([it.layers[name] for it in made]) for name in made[0].layers}
    summary = reduce(added_summaries, (part.summary for part in made))
    if summary["sources"] != order.buildings.contents.count:
        raise RuntimeError(f"{summary['sources']} of {order.buildings.contents.count} sources")
    return layers, summary | {"notes": notes_on(work, order)}


def completed(
    work: Work, order: Order, layers: dict[str, Contents], summary: dict[str, Any]
) -> dict[str, Any]:
    """Make the result readable, and return the job's outputs."""
    results.complete(work.connection, work.job.id, layers)
    record = results.get(work.connection, work.job.id)
    made_by = record.model_dump(include={"scale", "specification", "software_version"})
    named = order.inputs.model_dump(include={"model", "operator_model", "shape_model"})
    named["model"] = named.pop("operator_model", None) or named.get("model")
    return {"summary": summary, **made_by, **named, "dataset": record.dataset_id}


def notes_on(work: Work, order: Order) -> list[str]:
    notes: list[str] = []
    if order.network_id:
        network = networks.get(work.connection, order.network_id)
        extents = (order.buildings.contents.extent, network.extent)
        corners = (np.array(extent or (), float).view(np.complex128) for extent in extents)
        notes += [*network.notes, *far_apart(next(corners), next(corners), order.brief.crs)]
    notes += order.buildings.notes
    if model := order.load_model("operators"):
        notes += model.notes(order.brief.scale)
    return notes
