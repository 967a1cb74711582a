"""Fitting the next version of a style model, to the labels as they are when its turn comes."""

from typing import Any

import pandas as pd

from scalewright.villages.styles import fitting
from scalewright_db import datasets, models, village_labels
from scalewright_workers.inputs import FitInputs
from scalewright_workers.models.registering import registered
from scalewright_workers.stages import Work
from scalewright_workers.villages.ordering import Order, following, threads
from scalewright_workers.villages.storing import all_features

_TOLD = {"styles", "channels", "names", "stability", "accuracy", "notes"}


def fit(work: Work) -> dict[str, Any]:
    connection, order = work.connection, Order.of(work)
    asked = order.inputs.fitting
    assert asked
    labels = village_labels.of_dataset(connection, order.villages.id)
    model = fitting.fit(
        all_features(order.features),
        pd.Series({it["village_id"]: it["style"] for it in labels}, dtype="str"),
        workers=threads(),
        progress=following(work, "Selecting channels"),
        **dict(asked.parameters),
    )
    used = registered(work, asked.name, "styles", model)
    if work.job.process == FitInputs.process:
        # The model needs nothing of what it was made from.
        datasets.release(connection, work.job.id)
        models.release(connection, work.job.id)
    elif used.id:
        models.use(connection, work.job.id, used.id)
    summary = model.card.model_dump(mode="json", include=_TOLD)
    return {"model": used.model_dump(), "summary": summary, **order.outputs()}
