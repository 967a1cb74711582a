"""From one fixed version of a model to the model in memory. Importing this loads no engine."""

from functools import cache, lru_cache
from importlib import import_module
from typing import Any

from scalewright.api import Family, ModelUsed
from scalewright.errors import StateError
from scalewright.extras import needing_models
from scalewright.parameters import SHIPPED
from scalewright_db import models
from scalewright_db.connection import engine

_CLASSES: dict[Family, str] = {
    "operators": "scalewright.operators.model:OperatorModel",
    "resunet": "scalewright.resunet.model:ShapeModel",
    "detector": "scalewright.villages.detector.model:Detector",
    "styles": "scalewright.villages.styles.model:StyleModel",
}
_MOST_KEPT = 4


def class_of(family: Family) -> Any:
    module, _, name = _CLASSES[family].partition(":")
    return getattr(needing_models(module), name)


@cache
def shipped(family: Family) -> ModelUsed:
    # A detector's own module would load PyTorch.
    home = "scalewright.villages.detector.card" if family == "detector" else _CLASSES[family]
    file = import_module(home.partition(":")[0]).SHIPPED_FILE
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


kept = lru_cache(maxsize=_MOST_KEPT)(read)


def ready(project_id: int, family: Family, used: ModelUsed) -> Any:
    """With its runtime started, so that a missing library is not taken for a fault in a block."""
    model = kept(project_id, family, used)
    _ = getattr(model, "device", None)
    return model
