"""Answers that the library gives while the caller waits. Nothing is stored."""

import orjson

import scalewright
from scalewright.api import RESULT_TABLES
from scalewright.geojson import collection_of
from scalewright.parameters import SHIPPED
from scalewright_services.common import limits, operator_models
from scalewright_services.common.examples import INLINE
from scalewright_services.common.executing import Outputs
from scalewright_services.common.inline import Frames, arguments_of, inline_frames, is_immediate
from scalewright_services.common.operator_models import NO_PROJECT
from scalewright_services.common.problems import TooLargeError
from scalewright_services.common.warming import try_the_model
from scalewright_services.generalisation.declaration import CheckRequest, GeneraliseRequest


def generalise(asked: GeneraliseRequest, frames: Frames, project_id: int) -> Outputs:
    arguments, followed = arguments_of(asked, frames), {}
    if asked.operator_model:
        used, arguments["operator_model"] = operator_models.loaded(project_id, asked.operator_model)
        followed["model"] = used.model_dump_json().encode()
    result = scalewright.generalise(**arguments, operators=asked.operators)
    tables = {name: collection_of(getattr(result, name), orjson.dumps) for name in RESULT_TABLES}
    return tables | {"summary": orjson.dumps(result.summary())} | followed


def check(asked: CheckRequest) -> Outputs:
    frames = inline_frames(asked)
    if not is_immediate(asked, frames):
        raise TooLargeError(
            f"This checks inline GeoJSON of up to {limits.IMMEDIATE_BUILDINGS:,} buildings "
            f"and {limits.IMMEDIATE_VERTICES:,} vertices. For more, use `scalewright check`."
        )
    faults = scalewright.check(**arguments_of(asked, frames))
    notes = faults.attrs["notes"]
    return {"faults": collection_of(faults, orjson.dumps), "notes": orjson.dumps(notes)}


def exercise() -> None:
    asked = GeneraliseRequest.model_validate(INLINE)
    generalise(asked, frames := inline_frames(asked), NO_PROJECT)
    check(CheckRequest.model_validate(INLINE))
    steered = asked.model_copy(update={"operator_model": SHIPPED})
    try_the_model(lambda: generalise(steered, frames, NO_PROJECT))
