"""Importing what only an extra installs."""

import os
from collections.abc import Callable
from importlib import import_module
from typing import Any

from scalewright.errors import SetUpError


def needing_models(module: str) -> Any:
    """The module, which imports some of the models' libraries."""
    # ONNX Runtime reports to its makers unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("scalewright"):
            raise
        raise SetUpError(
            f"Models need {error.name}, which the cpu and gpu extras hold. "
            'Install one: pip install "scalewright[cpu]"'
        ) from None


def on_first_use(package: str, homes: dict[str, str]) -> Callable[[str], Any]:
    """A package's `__getattr__`, which imports each name from its module when it is asked for."""

    def load(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(needing_models(f"{package}.{homes[name]}"), name)

    return load
