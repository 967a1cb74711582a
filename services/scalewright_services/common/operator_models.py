"""The operator model that a request names."""

from typing import TYPE_CHECKING

from scalewright.api import ModelUsed
from scalewright.errors import InputError, SetUpError
from scalewright.parameters import SHIPPED
from scalewright_db import models
from scalewright_services.common.database import transaction
from scalewright_services.common.problems import NotInstalledError
from scalewright_workers.operators import loading

if TYPE_CHECKING:
    from scalewright.operators.model import OperatorModel

NO_PROJECT = 0  # which can use the shipped model alone


def resolved(project_id: int, reference: str, *, must_be_block: bool = True) -> ModelUsed:
    """A fixed version, whatever is trained later."""
    if reference == SHIPPED:
        return loading.shipped()
    with transaction() as connection:
        found = models.get(connection, project_id, reference)
    used = ModelUsed(**dict(found))
    if must_be_block and (kind := found.card.get("parameters", {}).get("kind")) != "block":
        raise InputError(
            f"{used.reference} is of the kind {kind}, and the platform runs only block models. "
            "Train one of those, or download this one for `scalewright operators predict`."
        )
    return used


def loaded(project_id: int, reference: str) -> tuple[ModelUsed, "OperatorModel"]:
    used = resolved(project_id, reference)
    try:
        return used, loading.ready(project_id, used)
    except SetUpError as error:
        raise NotInstalledError(f"The server cannot run a model. {error}") from None
