"""Storing the model that a job has made, as the next version of a name."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scalewright.api import MODEL_FILE, Family, ModelUsed
from scalewright_db import models
from scalewright_workers.inputs import model_id_of
from scalewright_workers.stages import Work


def registered(work: Work, name: str, family: Family, model: Any) -> ModelUsed:
    card = model.card.model_dump(mode="json")
    if family == "detector":
        card["digest"] = model.digest  # by which a style model names it
    with TemporaryDirectory(prefix="scalewright-") as scratch:
        model.save(path := Path(scratch, MODEL_FILE))
        version = models.register(
            work.connection,
            work.job.project_id,
            name,
            kind=family,
            weights=path,
            card=card,
            model_id=model_id_of(work.hold_job()),
        )
    return ModelUsed(**dict(version))
