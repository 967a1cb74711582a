"""From each request to the inputs of its job, with every name resolved."""

from contextlib import suppress
from uuid import UUID

import sqlalchemy as sa

from scalewright.errors import NotFoundError
from scalewright.operators.parameters import TrainParameters
from scalewright.specification import Specification
from scalewright_db import datasets, jobs, label_sets
from scalewright_services.common import named_models
from scalewright_services.common.database import transaction
from scalewright_services.common.inline import Frames
from scalewright_services.common.new_jobs import NewJob
from scalewright_services.common.queued import map_inputs
from scalewright_services.operators.declaration import LabelRequest, PredictRequest, TrainRequest
from scalewright_workers.inputs import BarrierInput, LabelInputs, PredictInputs, TrainInputs


def predict(asked: PredictRequest, frames: Frames, project_id: int, job: NewJob) -> PredictInputs:
    model = named_models.resolved(project_id, "operators", asked.model)
    return PredictInputs(model=model, **map_inputs(asked, frames, project_id, job))


def label(asked: LabelRequest, _frames: Frames, project_id: int, _job: NewJob) -> LabelInputs:
    with transaction() as connection:

        def stored(name: str) -> UUID:
            return datasets.get(connection, project_id, name).id

        roads = stored(asked.roads) if asked.roads else None
        target_job = _job_named(connection, project_id, asked.target)
        return LabelInputs(
            name=asked.name,
            source=stored(asked.source),
            target=target_job.id if target_job else stored(asked.target),
            target_is_job=bool(target_job),
            roads=roads if "roads" in asked.model_fields_set else "own",
            barriers=tuple(
                BarrierInput(features=stored(it.features), width_mm=it.width_mm)
                for it in asked.barriers
            ),
            scale=asked.scale,
            specification=_specification(asked, target_job),
            key=asked.key,
            use_keys=asked.use_keys,
        )


def train(asked: TrainRequest, _frames: Frames, project_id: int, _job: NewJob) -> TrainInputs:
    with transaction() as connection:
        ids = [label_sets.get(connection, project_id, name).id for name in asked.labels]
    return TrainInputs(
        name=asked.name,
        labels=tuple(dict.fromkeys(ids)),
        parameters=TrainParameters(**asked.model_dump(include=set(TrainParameters.model_fields))),
        start_from=tuple(
            named_models.resolved(project_id, "operators", it, must_run=False)
            for it in asked.start_from
        ),
    )


def _job_named(connection: sa.Connection, project_id: int, text: str) -> jobs.Job | None:
    with suppress(ValueError, NotFoundError):
        return jobs.get(connection, project_id, UUID(text))
    return None


def _specification(asked: LabelRequest, target: jobs.Job | None) -> Specification:
    """By default, a job's map is labelled by the rules that it was drawn by."""
    own = target.inputs.get("specification") if target and not asked.specification else None
    return Specification(**own) if own else asked.full_specification()
