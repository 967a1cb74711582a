"""From one fixed version of a model to the model in memory. Importing this loads no engine."""

from functools import cache, lru_cache
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from scalewright.api import Family, ModelUsed
from scalewright.errors import StateError
from scalewright.parameters import SHIPPED
from scalewright_db import models
from scalewright_db.connection import engine

_CLASSES: dict[Family, str] = {
    "operators": "scalewright.operators.model:OperatorModel",
    "resunet": "scalewright.resunet.model:ShapeModel",
}
_MOST_KEPT = 4


def class_of(family: Family) -> Any:
    return resolve_name(_CLASSES[family])


@cache
def shipped(family: Family) -> ModelUsed:
    file = import_module(class_of(family).__module__).SHIPPED_FILE
    return ModelUsed(name=SHIPPED, sha256=models.sha256_of(file))


def read(project_id: int, family: Family, used: ModelUsed) -> Any:
    if used.id:
        with (
            engine().begin() as connection,
            models.weights_of(connection, project_id, used.id) as path,
        ):
            return class_of(family).load(path)
    if used != shipped(family):
        raise StateError(
            "The shipped model has changed since the job was submitted. Submit it again, once the "
            "services and the workers have the same release."
        )
    return class_of(family).load()


@lru_cache(maxsize=_MOST_KEPT)
def ready(project_id: int, family: Family, used: ModelUsed) -> Any:
    """With its runtime started, so that a missing library is not taken for a fault in a block."""
    model = read(project_id, family, used)
    _ = model.device
    return model
