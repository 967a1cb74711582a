"""Explaining a few buildings of a data set, of which only their own parcels are read."""

from typing import Any

import numpy as np
import pandas as pd

from scalewright.api import EVIDENCE_TABLE
from scalewright.attribution import explaining
from scalewright_db import explanations, parts, storage
from scalewright_workers.generalising import MOST_SECONDS, PREPARING, finishing
from scalewright_workers.generalising.gathering import gather_around
from scalewright_workers.generalising.starting import Order
from scalewright_workers.generalising.storing import add_table, outline_of
from scalewright_workers.inputs import FAMILIES, ExplainInputs
from scalewright_workers.stages import WAITING_FOR_GPU, Stage, Work


def _explain(work: Work) -> dict[str, Any]:
    order, inputs = Order.of(work), ExplainInputs(**work.job.inputs)
    work.report(0, "Explaining")
    found = gather_around(work, order, inputs.ids)
    survey = found.survey(order, np.flatnonzero(found.is_mine))
    model, pulse = order.load_model(FAMILIES[inputs.parameters.about]), work.pulse(MOST_SECONDS)
    made = explaining.explanations(survey, inputs.ids, model, inputs.parameters, pulse)

    records, tables = [], []
    for number, (building, explanation) in enumerate(zip(inputs.ids, made, strict=True)):
        files = explanation.files()
        record = explanations.Record(
            job_id=work.job.id,
            number=number,
            building=building,
            summary=explanation.summary(),
            files=list(files),
        )
        for name, content in files.items():
            with storage.writing(record.key_of(name)) as file:
                file.write(content)
        records.append(record)
        tables.append(explanation.features().assign(building=building))

    # Rows are written last, since they would hold up the clearing away of a cancelled job.
    explanations.add(work.connection, records)
    evidence, crs = pd.concat(tables, ignore_index=True), order.brief.crs
    part_id, rows = parts.new_id(work.connection), np.arange(len(evidence))
    bounds = evidence.bounds.to_numpy()
    layers = {
        EVIDENCE_TABLE: add_table(work, part_id, EVIDENCE_TABLE, evidence, rows, rows, bounds)
    }
    summary = {
        "scale": inputs.scale,
        "about": inputs.parameters.about,
        "sources": len(records),
        "read": len(found.features),
        "notes": finishing.notes_on(work, order),
    }
    ground, extent = outline_of(found.ground, crs), outline_of(bounds, crs)
    part = parts.Part(part_id, order.recipe, 0, 0, layers, summary, ground, extent)
    parts.create(work.connection, work.job.id, part, rows[:0])
    device = records[0].summary["device"]
    return finishing.completed(work, order, layers, summary) | {"device": device}


STAGES = [
    *PREPARING,
    Stage(
        "explain",
        WAITING_FOR_GPU,
        _explain,
        weight=88,
        queue=lambda _: "gpu",
        most_seconds=MOST_SECONDS,
    ),
]
