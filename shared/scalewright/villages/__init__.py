"""Village styles from overhead imagery, and the features that decide them."""

from typing import TYPE_CHECKING

from scalewright.extras import on_first_use

if TYPE_CHECKING:
    from scalewright.villages.detector.hub import fetch_backbone
    from scalewright.villages.detector.model import Detector
    from scalewright.villages.features import Features

__all__ = ["Detector", "Features", "fetch_backbone"]

# Loaded on first use, so that fitting and classifying do not load PyTorch.
_HOMES = {
    "Detector": "detector.model",
    "Features": "features",
    "fetch_backbone": "detector.hub",
}
__getattr__ = on_first_use(__name__, _HOMES)
