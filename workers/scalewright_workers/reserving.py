"""Checking that all which a new job refers to is its project's, and keeping that from deletion."""

from collections.abc import Iterable
from uuid import UUID

import sqlalchemy as sa

from scalewright.api import ModelUsed, Role
from scalewright.errors import InputError, NotFoundError, StateError
from scalewright_db import datasets, jobs, label_sets, layers, models
from scalewright_db.datasets import Dataset
from scalewright_db.jobs import Job
from scalewright_workers.fetching import check_fetchable
from scalewright_workers.inputs import (
    ExplainInputs,
    GeneraliseInputs,
    ImportInputs,
    Inputs,
    LabelInputs,
    Link,
    MapInputs,
    SplitInputs,
    TrainInputs,
)

# Labelling and training each hold all their data in one task.
MOST_LABELLED = 500_000  # features in each data set
MOST_TRAINED_ON = 1_000_000  # buildings in all the label sets


def reserve(connection: sa.Connection, job: Job, inputs: Inputs) -> None:
    if isinstance(inputs, ImportInputs):
        _reserve_file(connection, job, inputs)
    used = _reserve_features(connection, job, inputs) if isinstance(inputs, MapInputs) else []
    if isinstance(inputs, GeneraliseInputs) and inputs.previous:
        _use_map(connection, job, inputs.previous)
    if isinstance(inputs, SplitInputs):
        _use_models(connection, job, inputs.models.values())
    if isinstance(inputs, ExplainInputs) and isinstance(inputs.buildings, UUID):
        _check_ids(connection, used[0], inputs.ids)
    if isinstance(inputs, LabelInputs):
        _check_labelling(connection, job, inputs, used)
    if isinstance(inputs, TrainInputs):
        _use_models(connection, job, inputs.start_from)
        _check_training(connection, job, inputs)


def require_result(
    connection: sa.Connection, project_id: int, job_id: UUID, subject: str, *, lock: bool = False
) -> dict[str, layers.Layer]:
    """The subject is a map, or one table of a result."""
    job = jobs.get(connection, project_id, job_id, lock=lock)
    if job.status in jobs.ACTIVE:
        raise StateError(f"Job {job_id} has not finished.")
    found = layers.of_result(connection, job_id) if job.status == "successful" else {}
    if ("buildings" if subject == "map" else subject) not in found:
        cause = "is not an update, so it " if subject == "changes" and found else ""
        raise NotFoundError(f"Job {job_id} {cause}has no {subject}.")
    return found


def _reserve_file(connection: sa.Connection, job: Job, inputs: ImportInputs) -> None:
    if isinstance(inputs.file, Link):
        check_fetchable(inputs.file.href)
    if inputs.roads:
        _use(connection, job, inputs.roads, "roads")


def _reserve_features(connection: sa.Connection, job: Job, inputs: MapInputs) -> list[Dataset]:
    """Return those that are stored already."""
    used = []
    for role, features in inputs.features():
        if isinstance(features, ImportInputs):
            _reserve_file(connection, job, features)
        else:
            used.append(_use(connection, job, features, role))
    return used


def _use(connection: sa.Connection, job: Job, dataset_id: UUID, role: Role) -> Dataset:
    dataset = datasets.get(connection, job.project_id, dataset_id)
    # Swapped by mistake, buildings and roads would make an empty map without any error.
    if role != "barrier" and (role == "buildings") != (dataset.role == "buildings"):
        raise InputError(
            f"The data set {dataset.name!r} was imported as {dataset.role}, not as {role}."
        )
    datasets.use(connection, job.id, dataset.id)
    return dataset


def _use_map(connection: sa.Connection, job: Job, other_id: UUID) -> Dataset:
    """Return the data set that the other job's map was made from."""
    found = require_result(connection, job.project_id, other_id, "map", lock=True)
    jobs.update(connection, job.id, needs_job_id=other_id)
    return found["buildings"].dataset


def _use_models(connection: sa.Connection, job: Job, named: Iterable[ModelUsed]) -> None:
    for model_id in filter(None, (used.id for used in named)):
        models.use(connection, job.id, model_id)


def _check_ids(connection: sa.Connection, dataset: Dataset, ids: tuple[str, ...]) -> None:
    column = datasets.table_of(dataset.id).c.id
    if unknown := set(ids).difference(connection.scalars(sa.select(column).where(column.in_(ids)))):
        raise InputError(
            f"No building of {dataset.name!r} has the id {min(unknown)!r}. Ids are those of the "
            "source, as in the `source_id` of a result's lineage."
        )


def _check_labelling(
    connection: sa.Connection, job: Job, inputs: LabelInputs, used: list[Dataset]
) -> None:
    if inputs.target_is_job:
        used.append(_use_map(connection, job, inputs.target))
    else:
        used.append(_use(connection, job, inputs.target, "buildings"))
    if inputs.roads == "own" and used[0].roads_id:
        used.append(_use(connection, job, used[0].roads_id, "roads"))
    largest = max(used, key=lambda dataset: dataset.contents.count)
    if largest.contents.count > MOST_LABELLED:
        raise InputError(
            f"Labelling takes data sets of up to {MOST_LABELLED:,} features, and {largest.name!r} "
            f"has {largest.contents.count:,}. Import a few typical regions, and label each."
        )
    label_sets.replaceable(connection, job.project_id, inputs.name, inputs.source, inputs.scale)


def _check_training(connection: sa.Connection, job: Job, inputs: TrainInputs) -> None:
    found = [label_sets.get(connection, job.project_id, it) for it in inputs.labels]
    if (count := sum(it.dataset.contents.count for it in found)) > MOST_TRAINED_ON:
        raise InputError(
            f"A job trains on up to {MOST_TRAINED_ON:,} buildings, and these label sets have "
            f"{count:,}. Name fewer."
        )
