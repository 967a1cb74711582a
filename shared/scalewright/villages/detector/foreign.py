"""The weights of torchvision's own Mask R-CNNs, as users have trained them elsewhere."""

import pickle
from pathlib import Path

import safetensors.torch
import torch
from torchvision.models import detection

from scalewright import __version__
from scalewright.errors import InputError
from scalewright.learning.regime import Tensors
from scalewright.villages.detector.card import Card, Design

_PICKLED = (".pt", ".pth", ".ckpt", ".bin")
_CLASSES = "roi_heads.box_predictor.cls_score.bias"
_OWN_BACKBONE = "backbone.body.conv1.weight"
_ONLY_IN_V2 = "backbone.fpn.inner_blocks.0.1.weight"


def is_foreign(path: Path) -> bool:
    if path.suffix.lower() in _PICKLED:
        return path.is_file()
    try:
        with safetensors.safe_open(path, "pt") as file:
            is_ours = "scalewright.detector" in (file.metadata() or {})
            return not is_ours and _CLASSES in file.keys()  # noqa: SIM118
    except (safetensors.SafetensorError, OSError):
        return False


def read(path: Path) -> tuple[Card, Tensors]:
    """A state dict, alone or in a checkpoint. Nothing but tensors is unpickled."""
    try:
        is_pickled = path.suffix.lower() in _PICKLED
        saved = (
            torch.load(path, "cpu", weights_only=True)
            if is_pickled
            else safetensors.torch.load_file(path)
        )
        state = next(
            it for it in (saved, *saved.values()) if isinstance(it, dict) and _OWN_BACKBONE in it
        )
        classes = len(state[_CLASSES]) - 1
    except (
        pickle.UnpicklingError,
        RuntimeError,
        EOFError,
        AttributeError,
        StopIteration,
        KeyError,
    ):
        raise InputError(
            f"{path} is not the state dict of torchvision's maskrcnn_resnet50_fpn or its v2. "
            "Save it with torch.save(model.state_dict(), path)."
        ) from None
    if classes != 1:
        raise InputError(f"{path} finds {classes} classes of object. It must find buildings alone.")
    design: Design = "maskrcnn_resnet50_fpn_v2" if _ONLY_IN_V2 in state else "maskrcnn_resnet50_fpn"
    # Weights that were trained with frozen statistics have no counts of batches.
    blank = {k: it for k, it in network_of(design).state_dict().items() if k.endswith("_tracked")}
    tensors = {
        name: (it.float() if it.is_floating_point() else it) for name, it in (blank | state).items()
    }
    return Card(made_by=__version__, design=design), {k: it.numpy() for k, it in tensors.items()}


def network_of(design: Design) -> detection.MaskRCNN:
    network = getattr(detection, design)(weights=None, weights_backbone=None, num_classes=2)
    network.backbone.body.requires_grad_(False)
    return network
