"""What comes before and after an extraction, and needs no network."""

from dataclasses import replace
from typing import Any

from scalewright.api import FEATURE_TABLE, FEATURES_FILE
from scalewright.errors import InputError
from scalewright.villages.features import Features
from scalewright.villages.grouping import villages_of
from scalewright_db import datasets, layers, tasks
from scalewright_db.datasets import Dataset
from scalewright_workers import reserving
from scalewright_workers.importing.making import made_dataset
from scalewright_workers.inputs import Extraction, VillagesInputs, inputs_of
from scalewright_workers.stages import Work
from scalewright_workers.villages import storing
from scalewright_workers.villages.ordering import PARTS, Order

# Each part has its own most exciting buildings, of which few are kept.
_JOINED_AT_ONCE = 64


def start(work: Work) -> dict[str, Any]:
    inputs = inputs_of(work.job)
    assert isinstance(inputs, VillagesInputs)
    given = inputs.extraction
    villages = reserving.villages_of(work.connection, work.job.project_id, given)
    villages = villages or _grouped(work, given)
    if not villages.contents.count:
        raise InputError(f"The data set {villages.name!r} has no villages.")
    return {
        "villages": villages.model_dump(mode="json"),
        "features": inputs.features or work.job.id,
    }


def join(work: Work) -> dict[str, Any]:
    order, keys = Order.of(work), list(tasks.outputs(work.connection, work.job.id, PARTS))
    runs = (keys[at : at + _JOINED_AT_ONCE] for at in range(0, len(keys), _JOINED_AT_ONCE))
    features = Features.joined([Features.joined([*map(storing.features_at, it)]) for it in runs])
    features = replace(features, notes=features.notes + order.villages.notes)
    storing.put_features(features, storing.file_key(work.job.id, FEATURES_FILE))
    storing.add_features(work, order.villages, features)
    return order.outputs() | {
        "summary": {"villages": len(features), "notes": features.notes},
        "recipe": features.recipe.model_dump(),
        "tables": [FEATURE_TABLE],
        "files": [FEATURES_FILE],
    }


def _grouped(work: Work, given: Extraction) -> Dataset:
    """As a data set, so that they can be labelled."""
    assert given.footprints
    footprints = datasets.get(work.connection, work.job.project_id, given.footprints)
    gap_m, least = given.parameters.gap_m, given.parameters.least_buildings
    found = layers.of_dataset(footprints).whole(work.connection)
    if (villages := villages_of(found, gap_m=gap_m, least_buildings=least)).empty:
        raise InputError(
            f"No {least} buildings of {footprints.name!r} stand within {gap_m:g} m of one another, "
            "so there is no village. Name the villages, or change least_buildings or gap_m."
        )
    made = made_dataset(work, [villages], f"{work.job.id}-villages", "villages")
    datasets.use(work.connection, work.job.id, made.id)
    return made
