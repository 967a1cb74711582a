"""Importing files as data sets: loading, then indexing, and last making them known."""

from scalewright_db import datasets
from scalewright_workers.importing import files, indexing
from scalewright_workers.importing.recording import record
from scalewright_workers.stages import START, Stage, Work

# Any job that is given files begins with these, and then calls `record`.
LOADING = [
    Stage(START, "Importing", files.load_files),
    Stage(indexing.STAGE, "Indexing", indexing.index, indexing.split),
]


def _finish(work: Work) -> dict[str, object]:
    [dataset] = record(work)
    # From here on it is the data set that keeps its roads.
    datasets.release(work.connection, work.job.id)
    return {"dataset": dataset.id, "roads": dataset.roads_id}


STAGES = [*LOADING, Stage("record", "Recording", _finish, weight=0)]
