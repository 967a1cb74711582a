"""The model that a request names."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scalewright.api import Family, ModelUsed
from scalewright.errors import InputError, SetUpError
from scalewright.parameters import SHIPPED
from scalewright.resunet.card import Card
from scalewright_db import models
from scalewright_services.common.database import transaction
from scalewright_services.common.problems import NotInstalledError
from scalewright_workers.models import loading

NO_PROJECT = 0  # which can use the shipped models alone

CALLED: dict[Family, str] = {
    "operators": "an operator model",
    "resunet": "a shape model",
    "detector": "a detector",
    "styles": "a style model",
}


def stored(project_id: int, reference: str) -> models.ModelVersion:
    with transaction() as connection:
        return models.get(connection, project_id, reference)


def resolved(
    project_id: int, family: Family, reference: str, *, must_run: bool = True
) -> ModelUsed:
    """A fixed version, whatever is trained later."""
    if reference == SHIPPED and family == "styles":
        raise InputError("No style model is shipped, since the styles are your own. Fit one.")
    if reference == SHIPPED:
        return loading.shipped(family)
    found = stored(project_id, reference)
    used = ModelUsed(**dict(found))
    if found.kind != family:
        raise InputError(
            f"{used.reference} is {CALLED[found.kind]}, and this needs {CALLED[family]}. "
            "/models lists the kind of each."
        )
    kind = found.card.get("parameters", {}).get("kind")
    if must_run and family == "operators" and kind != "block":
        raise InputError(
            f"{used.reference} is of the kind {kind}, and the platform runs only block models. "
            "Train one of those, or download this one for `scalewright operators predict`."
        )
    return used


def shape_model(
    project_id: int, reference: str, scale: int | None, operators: tuple[str, ...]
) -> tuple[ModelUsed, Card]:
    """A fixed version and its card, if it can draw such a map. No scale means its own."""
    from scalewright.generalisation.reshaping import require_simplification

    used = resolved(project_id, "resunet", reference)
    with needing_extra():
        if used.id:
            card = Card(**stored(project_id, str(used.id)).card)
        else:
            card = loading.read(project_id, "resunet", used).card
    card.require_scale(scale or card.scale)
    require_simplification("simplification" in operators)
    return used, card


def loaded(project_id: int, family: Family, used: ModelUsed) -> Any:
    with needing_extra():
        return loading.ready(project_id, family, used)


@contextmanager
def needing_extra() -> Iterator[None]:
    try:
        yield
    except SetUpError as error:
        raise NotInstalledError(f"The server cannot run a model. {error}") from None
