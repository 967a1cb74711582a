"""A model made anew from its weights alone. The graph in a user's file could compute anything."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from scalewright.errors import InputError
from scalewright.learning.exporting import exported
from scalewright.learning.fitting import tensors_of
from scalewright.operators.block import scene
from scalewright.operators.block.calibration import Calibrated
from scalewright.operators.block.inference import GRAPH
from scalewright.operators.model import OperatorModel
from scalewright.resunet.model import ShapeModel
from scalewright.resunet.network import network_of
from scalewright.resunet.training import model_of
from scalewright.villages.detector.model import Detector
from scalewright_workers.villages.networks import require_fetched


def rebuilt(model: Any) -> ShapeModel | OperatorModel | Detector:
    if not all(np.isfinite(tensor).all() for tensor in model.tensors.values()):
        raise InputError("The model has weights that are not finite. Train it again.")
    try:
        if isinstance(model, Detector):
            return _detector(model)
        return _shape_model(model) if isinstance(model, ShapeModel) else _block_model(model)
    except RuntimeError, KeyError, IndexError, TypeError, FloatingPointError:
        raise InputError(
            "The model is damaged: its weights do not make the network that its card describes."
        ) from None


def _detector(model: Detector) -> Detector:
    """Its file holds no graph, so it needs only to be tried."""
    require_fetched(model.card.backbone)
    if not model.maps(np.zeros((1, 3, 64, 64), np.uint8), 2).isfinite().all():
        raise FloatingPointError
    return model


def _shape_model(model: ShapeModel) -> ShapeModel:
    architecture = model.card.architecture
    network, side = network_of(architecture, model.tensors), architecture.side_for(0)
    _try_out(network, np.ones((1, 2, side, side), np.float32))
    return model_of(network, model.card)


def _block_model(model: OperatorModel) -> OperatorModel:
    if (kind := model.card.parameters.kind) != "block":
        raise InputError(
            f"That model is of the kind {kind}, and the platform runs only block models. Use it "
            "with `scalewright operators predict`."
        )
    if not model.card.taught:
        raise InputError("The model's card is damaged: it names no labels.")
    network = Calibrated.of(model.tensors)
    example = scene.Scene(
        np.zeros((1, scene.NODE_FEATURES), np.float32),
        np.zeros((1, scene.WINDOW_PIXELS, scene.WINDOW_PIXELS, scene.CHANNELS), np.uint8),
        np.zeros((1, scene.NEIGHBOURS, scene.EDGE_FEATURES), np.float32),
        np.zeros((1, scene.NEIGHBOURS), np.int64),
    )
    _try_out(network, *example)
    graph = np.frombuffer(exported(network, example._asdict(), {0: "buildings"}), np.uint8)
    return replace(model, tensors=tensors_of(network, "") | {GRAPH: graph})


@torch.no_grad()
def _try_out(network: torch.nn.Module, *inputs: np.ndarray) -> None:
    """Finite weights can still give NaN, as a negative variance does."""
    if not network.eval()(*map(torch.from_numpy, inputs)).isfinite().all():
        raise FloatingPointError
