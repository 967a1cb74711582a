"""Giving a style model's channels the user's own names."""

from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from scalewright.api import MODEL_FILE, ModelUsed
from scalewright_db import models
from scalewright_db.connection import Lock, hold
from scalewright_services.common import named_models
from scalewright_services.common.access import Writer
from scalewright_services.common.bodies import json_bytes, parse_json, validated
from scalewright_services.common.data import ModelReference
from scalewright_services.common.database import transaction
from scalewright_services.common.openapi import json_body

router = APIRouter()

_EXAMPLE = {"model": "styles", "names": {"89": "patio"}}


class Naming(BaseModel, extra="forbid"):
    model: ModelReference = Field(description="A style model.")
    names: dict[int, str] = Field(description="By the channel's number. An empty one is removed.")


@router.post("/villages/name-channels", openapi_extra=json_body(Naming, {"A patio": _EXAMPLE}))
async def name_channels(request: Request, caller: Writer) -> ModelUsed:
    """Make the model's next version, unless it has these names already."""
    asked = validated(Naming, parse_json(await json_bytes(request)))
    return await run_in_threadpool(_named, caller.project_id, asked)


def _named(project_id: int, asked: Naming) -> ModelUsed:
    with transaction() as connection, TemporaryDirectory(prefix="scalewright-") as scratch:
        # Or of two that are named at once, the later version would lack the other's names.
        hold(connection, Lock.NAMES, project_id)
        used = named_models.resolved(project_id, "styles", asked.model)
        before = named_models.loaded(project_id, "styles", used)
        if (model := before.named(asked.names)).card == before.card:
            return used
        model.save(path := Path(scratch, MODEL_FILE))
        card = model.card.model_dump(mode="json")
        made = models.register(
            connection, project_id, used.name, kind="styles", weights=path, card=card
        )
    return ModelUsed(**dict(made))
