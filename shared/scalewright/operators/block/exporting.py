"""From the trained network to an ONNX graph."""

import io
import warnings

import torch

from scalewright.operators.block.calibration import Calibrated
from scalewright.operators.block.scene import Scene


def exported(model: Calibrated, example: Scene) -> bytes:
    """A graph from a scene of any size to its `logits`."""
    file, names = io.BytesIO(), list(Scene._fields)
    with warnings.catch_warnings():
        # The tracing exporter takes a twentieth of the time of its successor, and stores no paths.
        warnings.simplefilter("ignore", DeprecationWarning)
        torch.onnx.export(
            model.eval(),
            tuple(map(torch.from_numpy, example)),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=18,
            input_names=names,
            output_names=["logits"],
            dynamic_axes={name: {0: "buildings"} for name in [*names, "logits"]},
        )
    return file.getvalue()
