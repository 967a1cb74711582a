"""From a trained network to an ONNX graph."""

import io
import warnings

import numpy as np
import torch
from torch import nn


def exported(network: nn.Module, example: dict[str, np.ndarray], axes: dict[int, str]) -> bytes:
    """A graph from the example's inputs to `logits`. Along the axes, all may be of any size."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter takes a twentieth of the time of its successor, and stores no paths.
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.filterwarnings("ignore", "Constant folding")
        torch.onnx.export(
            network.eval(),
            tuple(map(torch.from_numpy, example.values())),
            file,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=18,
            input_names=list(example),
            output_names=["logits"],
            dynamic_axes=dict.fromkeys(example, axes)
            | {"logits": {axis: f"{name}_out" for axis, name in axes.items()}},
        )
    return file.getvalue()
