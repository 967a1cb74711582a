"""Checking that all which a new job refers to is its project's, and keeping that from deletion."""

from collections.abc import Iterable
from uuid import UUID

import sqlalchemy as sa

from scalewright.api import FEATURE_TABLE, ModelUsed, Role
from scalewright.errors import InputError, NotFoundError, StateError
from scalewright_db import datasets, jobs, label_sets, layers, models, village_labels
from scalewright_db.datasets import Dataset
from scalewright_db.jobs import Job
from scalewright_workers.fetching import check_fetchable
from scalewright_workers.inputs import (
    DetectInputs,
    ExplainInputs,
    Extraction,
    GeneraliseInputs,
    ImportInputs,
    Inputs,
    LabelInputs,
    Link,
    MapInputs,
    SplitInputs,
    TrainInputs,
    VillagesInputs,
)

# Labelling and training each hold all their data in one task.
MOST_LABELLED = 500_000  # features in each data set
MOST_TRAINED_ON = 1_000_000  # buildings in all the label sets

_STAND_INS: dict[Role, tuple[Role, ...]] = {
    "roads": ("roads", "barrier"),
    "barrier": ("barrier", "roads", "buildings"),
}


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
    if isinstance(inputs, DetectInputs):
        _require_ground(_use(connection, job, inputs.imagery, "imagery"))
        _use_models(connection, job, [inputs.detector])
    if isinstance(inputs, VillagesInputs):
        _reserve_villages(connection, job, inputs)


def villages_of(connection: sa.Connection, project_id: int, given: Extraction) -> Dataset | None:
    """Check that its data sets go together. Return the villages, unless they are to be found."""
    imagery = in_role(connection, project_id, given.imagery, "imagery")
    if given.footprints:
        _require_ground(imagery)
        in_role(connection, project_id, given.footprints, "buildings")
    if given.villages not in (None, imagery.id):
        _require_ground(imagery)
        return in_role(connection, project_id, given.villages, "villages")
    if not (imagery.has_villages or given.footprints):
        raise InputError(
            "Name the villages, or footprints to group into villages. If you have neither, have "
            "the footprints detected first."
        )
    return imagery if imagery.has_villages else None


def in_role(connection: sa.Connection, project_id: int, dataset_id: UUID, role: Role) -> Dataset:
    """Swapped by mistake, buildings and roads would make an empty map without any error."""
    dataset = datasets.get(connection, project_id, dataset_id)
    if dataset.role not in _STAND_INS.get(role, (role,)):
        raise InputError(
            f"The data set {dataset.name!r} was imported as {dataset.role}, not as {role}."
        )
    return dataset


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
    dataset = in_role(connection, job.project_id, dataset_id, role)
    datasets.use(connection, job.id, dataset.id)
    return dataset


def _reserve_villages(connection: sa.Connection, job: Job, inputs: VillagesInputs) -> None:
    given = inputs.extraction
    villages = villages_of(connection, job.project_id, given)
    for dataset_id in filter(None, (given.imagery, given.villages, given.footprints)):
        datasets.use(connection, job.id, dataset_id)
    _use_models(connection, job, filter(None, (given.detector, inputs.model)))
    if inputs.features:
        require_result(connection, job.project_id, inputs.features, FEATURE_TABLE, lock=True)
        jobs.update(connection, job.id, needs_job_id=inputs.features)
    styles = village_labels.counts(connection, villages.id) if villages else {}
    if inputs.fitting and len(styles) < 2:  # and not after hours of extraction
        remedy = "Label a few of each style" if villages else "Extract them, and label a few"
        raise InputError(
            f"Fitting needs labels of two styles or more, and the villages have {len(styles)}. "
            f"{remedy} first."
        )


def _require_ground(imagery: Dataset) -> None:
    if imagery.has_villages:
        raise InputError(
            f"{imagery.name!r} holds chips, which have no place on the ground, and so no "
            "footprints or layer of villages. Each chip is a village itself."
        )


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
