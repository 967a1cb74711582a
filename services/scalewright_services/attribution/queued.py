"""From a request to the inputs of its job, with every name resolved."""

from typing import Any
from uuid import UUID

import sqlalchemy as sa

from scalewright import __version__
from scalewright.api import Family
from scalewright.attribution.parameters import ExplainParameters
from scalewright.errors import InputError, StateError
from scalewright.parameters import SHIPPED
from scalewright_db import jobs, tasks
from scalewright_services.attribution.declaration import ExplainRequest
from scalewright_services.common import named_models
from scalewright_services.common.database import transaction
from scalewright_services.common.inline import Frames
from scalewright_services.common.new_jobs import NewJob
from scalewright_services.common.queued import map_inputs
from scalewright_workers.inputs import (
    FAMILIES,
    BarrierInput,
    ExplainInputs,
    GeneraliseInputs,
    PredictInputs,
    inputs_of,
)
from scalewright_workers.models import loading
from scalewright_workers.stages import ORDER


def explain(asked: ExplainRequest, frames: Frames, project_id: int, job: NewJob) -> ExplainInputs:
    ids = tuple(dict.fromkeys(map(str, asked.ids)))
    if asked.job:
        return ExplainInputs(ids=ids, **_as_served(asked, project_id, asked.job))
    reference = asked.model or SHIPPED
    is_stored = reference != SHIPPED
    family = named_models.stored(project_id, reference).kind if is_stored else "resunet"
    parameters = _parameters(asked, family)
    if parameters.about == "shape":
        model, card = named_models.shape_model(project_id, reference, asked.scale, asked.operators)
        asked = asked.model_copy(update={"scale": card.scale})
    elif asked.scale:
        model = named_models.resolved(project_id, "operators", reference)
    else:
        raise InputError("Operators depend on the map's scale. Give it.")
    return ExplainInputs(
        ids=ids,
        parameters=parameters,
        model=model,
        operators=asked.operators,
        **map_inputs(asked, frames, project_id, job),
    )


def _parameters(asked: ExplainRequest, family: Family) -> ExplainParameters:
    """Unless the request says otherwise, they are about what a model of that family decides."""
    given = asked.model_dump(include=set(ExplainParameters.model_fields), exclude_unset=True)
    about = next(subject for subject, its in FAMILIES.items() if its == family)
    return ExplainParameters.parse(**{"about": about} | given)


def _as_served(asked: ExplainRequest, project_id: int, job_id: UUID) -> dict[str, Any]:
    with transaction() as connection:
        served = _served(jobs.get(connection, project_id, job_id))
        data = _data_of(connection, job_id)
    parameters = _parameters(asked, "resunet" if "resunet" in served.models else "operators")
    family = FAMILIES[parameters.about]
    if (model := served.models.get(family)) is None:
        raise InputError(
            f"Job {job_id} did not use {named_models.CALLED[family]}, so it has no such prediction "
            "to explain. To ask what a model would do, name the buildings in place of the job."
        )
    if not model.id and model != loading.shipped(family):
        raise StateError(f"The shipped model has changed since job {job_id}. Run that job again.")
    same = {name: getattr(served, name) for name in ("scale", "specification", "operators")}
    return data | same | {"parameters": parameters, "model": model}


def _served(job: jobs.Job) -> GeneraliseInputs | PredictInputs:
    inputs = inputs_of(job)
    if not isinstance(inputs, GeneraliseInputs | PredictInputs):
        raise InputError(f"Job {job.id} neither generalised nor predicted. Name one that did.")
    if job.status != "successful":
        raise StateError(f"Job {job.id} has no result to explain: its status is {job.status}.")
    if (release := (job.outputs or {})["software_version"]) != __version__:
        raise StateError(
            f"Job {job.id} was made by release {release}, and this one may predict otherwise. "
            "Run that job again."
        )
    return inputs


def _data_of(connection: sa.Connection, job_id: UUID) -> dict[str, Any]:
    """The data sets that the job read, be they its buildings' own roads or what it was sent."""
    for order in list(tasks.outputs(connection, job_id, ORDER)):
        lines = [(it["dataset"]["id"], it["width_mm"]) for it in order["lines"]]
        return {
            "buildings": order["buildings"]["id"],
            "roads": next((it for it, width in lines if width is None), None),
            "barriers": [
                BarrierInput(features=it, width_mm=mm) for it, mm in lines if mm is not None
            ],
        }
    raise StateError(f"Job {job_id} has just been deleted.")
