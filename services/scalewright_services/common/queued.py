"""From a request to the inputs of a job."""

from typing import Any

from scalewright.api import Role
from scalewright.errors import InputError
from scalewright_db import datasets, storage
from scalewright_services.common.data import MapRequest, Reference
from scalewright_services.common.database import transaction
from scalewright_services.common.inline import Frames
from scalewright_services.common.new_jobs import NewJob
from scalewright_workers.inputs import BarrierInput, Features, ImportInputs, Link, Upload


def map_inputs(asked: MapRequest, frames: Frames, project_id: int, job: NewJob) -> dict[str, Any]:
    """Inline features are stored as they were parsed, so a job draws what an answer would."""
    if asked.id_column and isinstance(asked.buildings, str):
        raise InputError("A data set's ids are fixed. Give id_column when you import it.")
    specification = asked.full_specification()
    building_tags = tuple(specification.building_columns())
    road_tags = tuple(specification.road_columns())

    def resolved(name: str, features: Any) -> Features:
        if isinstance(features, str):
            with transaction() as connection:
                return datasets.get(connection, project_id, features).id
        roles: dict[str, Role] = {"buildings": "buildings", "roads": "roads"}
        is_link = isinstance(features, Reference)
        return ImportInputs(
            file=Link(href=features.href) if is_link else _stored(frames, name, job),
            name=f"{job.id}-{name}",
            role=roles.get(name, "barrier"),
            layer=features.layer if is_link else None,
            crs=asked.crs,
            id_column=asked.id_column if name == "buildings" else None,
            tags=building_tags if name == "buildings" else road_tags,
            road_tags=road_tags,
        )

    found = {name: resolved(name, features) for name, features in asked.features().items()}
    buildings, roads = found.pop("buildings"), found.pop("roads", None)
    return {
        "buildings": buildings,
        "roads": roads if "roads" in asked.model_fields_set else "own",
        "barriers": tuple(
            BarrierInput(features=features, width_mm=barrier.width_mm)
            for features, barrier in zip(found.values(), asked.barriers, strict=True)
        ),
        "scale": asked.scale,
        "specification": specification,
    }


def _stored(frames: Frames, name: str, job: NewJob) -> Upload:
    key = job.next_upload_key()
    with storage.writing(key) as file:
        frames[name].to_parquet(file, index=False)
    return Upload(key=key, filename=f"{name}.parquet")
