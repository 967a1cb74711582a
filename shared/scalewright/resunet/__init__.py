"""A learned generaliser: a ResU-Net that redraws each building among its neighbours."""

from typing import TYPE_CHECKING, Any

from scalewright.extras import needing_models

if TYPE_CHECKING:
    from scalewright.resunet.evaluation.evaluating import evaluate
    from scalewright.resunet.model import ShapeModel
    from scalewright.resunet.pairs import Pair
    from scalewright.resunet.predicting import predict
    from scalewright.resunet.training import train

__all__ = ["Pair", "ShapeModel", "evaluate", "predict", "train"]

# Loaded on first use, so that predicting does not load PyTorch.
_HOMES = {
    "Pair": "pairs",
    "ShapeModel": "model",
    "evaluate": "evaluation.evaluating",
    "predict": "predicting",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(needing_models(f"{__name__}.{_HOMES[name]}"), name)
