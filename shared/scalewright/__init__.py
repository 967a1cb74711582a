"""Scalewright turns detailed building footprints into a legible map at a smaller scale."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scalewright.barriers import Barrier
    from scalewright.checking import check
    from scalewright.errors import ScalewrightError
    from scalewright.generalisation.guidance import Guidance
    from scalewright.generalisation.job import generalise
    from scalewright.generalisation.single_operators import (
        aggregate,
        displace,
        eliminate,
        enlarge,
        simplify,
        typify,
    )
    from scalewright.result import Result
    from scalewright.specification import Specification

__version__ = "0.5.0"

__all__ = [
    "Barrier",
    "Guidance",
    "Result",
    "ScalewrightError",
    "Specification",
    "aggregate",
    "check",
    "displace",
    "eliminate",
    "enlarge",
    "generalise",
    "simplify",
    "typify",
]

# Loaded on first use, so that importing the package does not import the geo stack.
_HOMES = {
    "Barrier": "barriers",
    "Guidance": "generalisation.guidance",
    "Result": "result",
    "ScalewrightError": "errors",
    "Specification": "specification",
    "check": "checking",
    "generalise": "generalisation.job",
    **dict.fromkeys(
        ("aggregate", "displace", "eliminate", "enlarge", "simplify", "typify"),
        "generalisation.single_operators",
    ),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
