"""Village styles from overhead imagery, and the features that decide them."""

from typing import TYPE_CHECKING

from scalewright.extras import on_first_use

if TYPE_CHECKING:
    from scalewright.villages.activations import channel_figure
    from scalewright.villages.detecting import detect
    from scalewright.villages.detector.examples import CocoExamples, MappedExamples
    from scalewright.villages.detector.hub import fetch_backbone
    from scalewright.villages.detector.model import Detector
    from scalewright.villages.detector.training import train_detector
    from scalewright.villages.extracting import extract
    from scalewright.villages.features import Features
    from scalewright.villages.grouping import villages_of
    from scalewright.villages.imagery.opening import open_imagery
    from scalewright.villages.labels import read_labels
    from scalewright.villages.report import make_report
    from scalewright.villages.styles.classifying import classify
    from scalewright.villages.styles.fitting import fit
    from scalewright.villages.styles.model import StyleModel

__all__ = [
    "CocoExamples",
    "Detector",
    "Features",
    "MappedExamples",
    "StyleModel",
    "channel_figure",
    "classify",
    "detect",
    "extract",
    "fetch_backbone",
    "fit",
    "make_report",
    "open_imagery",
    "read_labels",
    "train_detector",
    "villages_of",
]

# Loaded on first use, so that fitting and classifying do not load PyTorch.
_HOMES = {
    "CocoExamples": "detector.examples",
    "Detector": "detector.model",
    "Features": "features",
    "MappedExamples": "detector.examples",
    "StyleModel": "styles.model",
    "channel_figure": "activations",
    "classify": "styles.classifying",
    "detect": "detecting",
    "extract": "extracting",
    "fetch_backbone": "detector.hub",
    "fit": "styles.fitting",
    "make_report": "report",
    "open_imagery": "imagery.opening",
    "read_labels": "labels",
    "train_detector": "detector.training",
    "villages_of": "grouping",
}
__getattr__ = on_first_use(__name__, _HOMES)
