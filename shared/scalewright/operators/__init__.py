"""Operator inference: learning from two maps which operators each building needs."""

from typing import TYPE_CHECKING

from scalewright.extras import on_first_use

if TYPE_CHECKING:
    from scalewright.operators.evaluation.evaluating import evaluate
    from scalewright.operators.label_files import read_labels, write_labels
    from scalewright.operators.labelling import label
    from scalewright.operators.labels import Labels
    from scalewright.operators.model import OperatorModel
    from scalewright.operators.predicting import predict
    from scalewright.operators.training import train

__all__ = [
    "Labels",
    "OperatorModel",
    "evaluate",
    "label",
    "predict",
    "read_labels",
    "train",
    "write_labels",
]

# Loaded on first use, so that labelling needs no model's libraries.
_HOMES = {
    "Labels": "labels",
    "OperatorModel": "model",
    "evaluate": "evaluation.evaluating",
    "label": "labelling",
    "predict": "predicting",
    "read_labels": "label_files",
    "train": "training",
    "write_labels": "label_files",
}
__getattr__ = on_first_use(__name__, _HOMES)
