"""Why a model decided as it did."""

from typing import TYPE_CHECKING

from scalewright.extras import on_first_use

if TYPE_CHECKING:
    from scalewright.attribution.explaining import explain
    from scalewright.attribution.explanation import Explanation
    from scalewright.attribution.studies.studying import study

__all__ = ["Explanation", "explain", "study"]

# Loaded on first use, so that the parameters can be read without PyTorch.
_HOMES = {"Explanation": "explanation", "explain": "explaining", "study": "studies.studying"}
__getattr__ = on_first_use(__name__, _HOMES)
