"""The versions of a project's models."""

from fastapi import APIRouter, Request

from scalewright import api
from scalewright_db import models, storage
from scalewright_services.catalogue.lookup import ModelName
from scalewright_services.common.access import Reader, Writer
from scalewright_services.common.database import transaction
from scalewright_services.common.links import BYTES, link

router = APIRouter(prefix="/models", tags=["Models"])


@router.get("", response_model_exclude_none=True)
def list_models(request: Request, caller: Reader) -> api.ModelList:
    """Every version of the project's models."""
    with transaction() as connection:
        found = models.listed(connection, caller.project_id)
    return api.ModelList(models=[_described(request, it) for it in found])


@router.get("/{model}", response_model_exclude_none=True)
def get_model(request: Request, caller: Reader, model: ModelName) -> api.ModelVersion:
    with transaction() as connection:
        return _described(request, models.get(connection, caller.project_id, model))


@router.delete("/{model}", status_code=204)
def delete_model(caller: Writer, model: ModelName) -> None:
    """Delete one version. 409 while a job needs it."""
    with transaction() as connection:
        found = models.get(connection, caller.project_id, model)
        models.delete(connection, found)
    storage.remove(models.key_of(found.id))


def _described(request: Request, model: models.ModelVersion) -> api.ModelVersion:
    path = f"/models/{model.id}"
    file = link(request, "enclosure", f"{path}/files/{api.MODEL_FILE}", BYTES)
    return api.ModelVersion(**dict(model), links=[link(request, "self", path), file])
