"""From one fixed version of a model to the model in memory. Importing this loads no engine."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from scalewright import operators
from scalewright.api import ModelUsed
from scalewright.errors import StateError
from scalewright.parameters import SHIPPED
from scalewright_db import models
from scalewright_db.connection import engine

if TYPE_CHECKING:
    from scalewright.operators.model import OperatorModel

_MOST_KEPT = 4


@cache
def shipped() -> ModelUsed:
    from scalewright.operators.model import SHIPPED_FILE

    return ModelUsed(name=SHIPPED, sha256=models.sha256_of(SHIPPED_FILE))


def read(project_id: int, used: ModelUsed) -> "OperatorModel":
    if used.id:
        with (
            engine().begin() as connection,
            models.weights_of(connection, project_id, used.id) as path,
        ):
            return operators.OperatorModel.load(path)
    if used != shipped():
        raise StateError(
            "The shipped model has changed since the job was submitted. Submit it again, once the "
            "services and the workers have the same release."
        )
    return operators.OperatorModel.load()


@lru_cache(maxsize=_MOST_KEPT)
def ready(project_id: int, used: ModelUsed) -> "OperatorModel":
    """With its runtime started, so that a missing library is not taken for a fault in a block."""
    model = read(project_id, used)
    _ = model.device
    return model
