"""Why a model decided as it did."""

from typing import TYPE_CHECKING, Any

from scalewright.extras import needing_models

if TYPE_CHECKING:
    from scalewright.attribution.explaining import explain
    from scalewright.attribution.explanation import Explanation
    from scalewright.attribution.studies.studying import study

__all__ = ["Explanation", "explain", "study"]

# Loaded on first use, so that the parameters can be read without PyTorch.
_HOMES = {"Explanation": "explanation", "explain": "explaining", "study": "studies.studying"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(needing_models(f"{__name__}.{_HOMES[name]}"), name)
