"""The generalisation service: a small request is answered at once, and any other becomes a job."""

from fastapi import APIRouter, Request, Response

from scalewright_services.common import named_models
from scalewright_services.common.access import Reader
from scalewright_services.common.bodies import json_bytes, parse_json, validated
from scalewright_services.common.building import service
from scalewright_services.common.examples import EXAMPLES, INLINE
from scalewright_services.common.executing import AtOnce, Capability, Executor, document_of
from scalewright_services.common.inline import Frames
from scalewright_services.common.new_jobs import NewJob
from scalewright_services.common.openapi import json_body
from scalewright_services.common.queued import map_inputs
from scalewright_services.generalisation import immediate
from scalewright_services.generalisation.declaration import (
    GENERALISE,
    CheckRequest,
    Faults,
    GeneraliseExecution,
    GeneraliseRequest,
    Map,
)
from scalewright_workers.inputs import GeneraliseInputs

PROCESSES = (GENERALISE,)

router = APIRouter(tags=["Generalisation"])
_executor = Executor(router)


def _job_inputs(
    asked: GeneraliseRequest, frames: Frames, project_id: int, job: NewJob
) -> GeneraliseInputs:
    adviser = shaper = None
    if asked.operator_model:
        adviser = named_models.resolved(project_id, "operators", asked.operator_model)
    if named := asked.named_shape_model:
        shaper, _ = named_models.shape_model(project_id, named, asked.scale, asked.operators)
    return GeneraliseInputs(
        operator_model=adviser,
        shape_model=shaper,
        operators=asked.operators,
        previous=asked.previous,
        **map_inputs(asked, frames, project_id, job),
    )


_executor.offer(
    Capability(
        GENERALISE, GeneraliseExecution, EXAMPLES, _job_inputs, AtOnce(Map, immediate.generalise)
    ),
    "/generalisation/generalise",
    "A few buildings in the request are answered with the map. All else makes a job.",
)


@router.post(
    "/generalisation/check",
    responses={200: {"model": Faults}},
    openapi_extra=json_body(CheckRequest, {"Three houses": INLINE}),
)
async def check(request: Request, caller: Reader) -> Response:
    """Find and locate the legibility faults in a few buildings, given as GeoJSON."""
    _executor.warmth.require()
    with _executor.places.taken_by(caller.project_id):
        body = await json_bytes(request)
        lane = _executor.lane_for(body)
        found = await lane.run(lambda: immediate.check(validated(CheckRequest, parse_json(body))))
    return document_of(found)


@service("generalisation", router, require_warm=_executor.warmth.require)
class Generalisation:
    """Generalises and checks maps."""

    def __init__(self) -> None:
        _executor.warm_up(immediate.exercise)
