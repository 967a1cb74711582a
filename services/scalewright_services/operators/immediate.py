"""Predictions that a warm model gives while the caller waits. Nothing is stored."""

import orjson

from scalewright import operators
from scalewright.geojson import collection_of
from scalewright_services.common import named_models
from scalewright_services.common.examples import INLINE
from scalewright_services.common.executing import Outputs
from scalewright_services.common.inline import Frames, arguments_of, inline_frames
from scalewright_services.common.warming import try_the_model
from scalewright_services.operators.declaration import PredictRequest
from scalewright_workers.operators.counting import counts_in


def predict(asked: PredictRequest, frames: Frames, project_id: int) -> Outputs:
    used = named_models.resolved(project_id, "operators", asked.model)
    model = named_models.loaded(project_id, "operators", used)
    table = operators.predict(**arguments_of(asked, frames), model=model)
    # pandas would copy these for each column that is read.
    notes, table.attrs = table.attrs["notes"], {}
    return {
        "predictions": collection_of(table, orjson.dumps),
        "summary": orjson.dumps(counts_in(table, asked.scale) | {"notes": notes}),
        "model": used.model_dump_json().encode(),
        "device": orjson.dumps(model.device),
    }


def exercise() -> None:
    asked = PredictRequest.model_validate(INLINE)
    try_the_model(lambda: predict(asked, inline_frames(asked), named_models.NO_PROJECT))
