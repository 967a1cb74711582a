"""A learned generaliser: a ResU-Net that redraws each building among its neighbours."""

from typing import TYPE_CHECKING

from scalewright.extras import on_first_use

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
__getattr__ = on_first_use(__name__, _HOMES)
