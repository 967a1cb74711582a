"""Deriving a label set from two maps, in one task, and writing one as a file."""

from pathlib import Path
from typing import Any
from uuid import UUID

import geopandas as gpd
import pyarrow as pa

from scalewright.api import RESULT_TABLES
from scalewright.barriers import Barrier
from scalewright.operators.label_files import write_labels
from scalewright.operators.labelling import label
from scalewright.operators.labels import Labels
from scalewright.result import Result
from scalewright.specification import Specification
from scalewright_db import datasets, jobs, label_sets, labels, layers, results
from scalewright_db.connection import engine
from scalewright_db.datasets import Dataset
from scalewright_workers.generalising.starting import data_sets
from scalewright_workers.inputs import LabelInputs, files_of
from scalewright_workers.stages import START, Stage, Work


def write_label_set(work: Work, label_set_id: UUID, path: Path) -> str:
    """With its corrections, as `scalewright operators train` takes it. Return its name."""
    # One snapshot keeps a new labelling from coming between the buildings and their roads.
    with engine().connect().execution_options(isolation_level="REPEATABLE READ") as connection:
        found = label_sets.get(connection, work.job.project_id, label_set_id)
        buildings = layers.of_labels(found).whole(connection)
        roads = labels.roads_of(connection, found)
    write_labels(Labels(buildings, roads, found.scale, tuple(found.summary["notes"])), path)
    return found.name


def _label(work: Work) -> dict[str, Any]:
    connection, inputs = work.connection, LabelInputs(**work.job.inputs)
    source, lines = data_sets(work, inputs)
    drawn = [(_whole(work, it.dataset), it.width_mm) for it in lines]
    # Keys are found and matched by the column of ids that was named at import.
    imported = files_of(jobs.get(connection, source.project_id, source.job_id))[0]
    made = label(
        _whole(work, source),
        _target(work, inputs),
        scale=inputs.scale,
        roads=next((frame for frame, width in drawn if width is None), None),
        barriers=[Barrier(frame, width) for frame, width in drawn if width is not None],
        specification=inputs.specification,
        id_column=imported.id_column,
        key=inputs.key,
        use_keys=inputs.use_keys,
    )
    work.report(0.7, "Storing the labels")
    recorded = {"summary": made.summary(), "job_id": work.job.id}
    label_set = label_sets.begin(connection, inputs.name, source, inputs.scale, **recorded)
    ids = pa.array(datasets.ids_of(connection, source.id), pa.string())
    labels.add(connection, label_set, ids, made.buildings, made.roads)
    # From here on it is the label set that keeps its source.
    datasets.release(connection, work.job.id)
    return {"labels": label_set.id, "summary": label_set.summary}


def _target(work: Work, inputs: LabelInputs) -> gpd.GeoDataFrame | Result:
    connection = work.connection
    if not inputs.target_is_job:
        return _whole(work, datasets.get(connection, work.job.project_id, inputs.target))
    found = layers.of_result(connection, inputs.target)
    record = results.get(connection, inputs.target)
    tables = {name: found[name].whole(connection) for name in RESULT_TABLES}
    return Result(**tables, scale=record.scale, specification=Specification(**record.specification))


def _whole(work: Work, dataset: Dataset) -> gpd.GeoDataFrame:
    return layers.of_dataset(dataset).whole(work.connection)


STAGES = [Stage(START, "Labelling", _label)]
