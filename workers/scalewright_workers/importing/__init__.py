"""Importing a file as one or two data sets."""

from scalewright_db import datasets
from scalewright_workers.importing.files import import_files
from scalewright_workers.inputs import ImportInputs
from scalewright_workers.stages import START, Stage, Work

__all__ = ["STAGES", "import_files"]


def _import(work: Work) -> dict[str, object]:
    [dataset] = import_files(work, [ImportInputs(**work.job.inputs)])
    datasets.release(work.connection, work.job.id)
    return {"dataset": dataset.id, "roads": dataset.roads_id}


STAGES = [Stage(START, "Importing", _import)]
