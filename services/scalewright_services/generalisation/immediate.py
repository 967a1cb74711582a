"""Answers that the library gives while the caller waits. Nothing is stored."""

import orjson

import scalewright
from scalewright.api import RESULT_TABLES
from scalewright.geojson import collection_of
from scalewright.parameters import SHIPPED
from scalewright_services.common import limits, named_models
from scalewright_services.common.effort import is_slight_for
from scalewright_services.common.examples import INLINE, SHAPED
from scalewright_services.common.executing import Outputs
from scalewright_services.common.inline import Frames, arguments_of, inline_frames, is_immediate
from scalewright_services.common.named_models import NO_PROJECT
from scalewright_services.common.problems import TooLargeError
from scalewright_services.common.warming import try_the_model
from scalewright_services.generalisation.declaration import CheckRequest, GeneraliseRequest


def generalise(asked: GeneraliseRequest, frames: Frames, project_id: int) -> Outputs | None:
    arguments, followed = arguments_of(asked, frames), {}
    if named := asked.named_shape_model:
        used, card = named_models.shape_model(project_id, named, asked.scale, asked.operators)
        if not is_slight_for(card, frames["buildings"]):
            return None
        arguments["shape_model"] = named_models.loaded(project_id, "resunet", used)
        followed["shape_model"] = used.model_dump_json().encode()
    if asked.operator_model:
        used = named_models.resolved(project_id, "operators", asked.operator_model)
        arguments["operator_model"] = named_models.loaded(project_id, "operators", used)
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
    shaped = GeneraliseRequest.model_validate(SHAPED)
    try_the_model(lambda: generalise(shaped, frames, NO_PROJECT))
