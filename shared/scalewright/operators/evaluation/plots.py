"""The report's plots, each an SVG in a data URL. Names stay in the page, so none is drawn here."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from sklearn.metrics import precision_recall_curve, roc_curve

from scalewright.geometry.vectors import Floats
from scalewright.learning.regime import Round
from scalewright.operators.evaluation.metrics import reliability
from scalewright.reporting.plots import COLOURS, GUIDE, new_axes, svg_url

# Dashes and markers tell the models apart in grey too.
_DASHES = ((1, 0), (4, 1.5), (1, 1.2), (5, 1.2, 1, 1.2))
_MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼"}
_POINTS = 200
_FEWEST_IN_BIN = 5


class Pen(NamedTuple):
    colour: str
    dashes: tuple[float, ...]
    marker: str

    @property
    def glyph(self) -> str:
        return _MARKERS[self.marker]

    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "dashes": self.dashes, "linewidth": 1.6, "clip_on": False}

    def dots(self) -> dict[str, Any]:
        return self.line() | {"marker": self.marker, "markersize": 4}


def pen(number: int) -> Pen:
    markers = list(_MARKERS)
    return Pen(
        COLOURS[number % len(COLOURS)],
        _DASHES[number % len(_DASHES)],
        markers[number % len(markers)],
    )


def roc(truth: Floats, probabilities: Mapping[Pen, Floats]) -> str:
    axes = _unit_axes("False alarm rate", "Recall")
    axes.plot([0, 1], [0, 1], **GUIDE)
    for each, said in probabilities.items():
        axes.plot(*_thinned(*roc_curve(truth, said)[:2]), **each.line())
    return svg_url(axes)


def precision_recall(truth: Floats, probabilities: Mapping[Pen, Floats]) -> str:
    axes = _unit_axes("Recall", "Precision")
    axes.axhline(truth.mean(), **GUIDE)
    for each, said in probabilities.items():
        precision, recall, _ = precision_recall_curve(truth, said)
        axes.plot(*_thinned(recall[:-1], precision[:-1]), **each.line())
    return svg_url(axes)


def calibration(truth: Floats, probabilities: Mapping[Pen, Floats]) -> str:
    axes = _unit_axes("Probability given", "Share found true")
    axes.plot([0, 1], [0, 1], **GUIDE)
    for each, given in probabilities.items():
        said, found, counts = reliability(truth, given)
        is_shown = counts >= _FEWEST_IN_BIN
        axes.plot(said[is_shown], found[is_shown], **each.dots())
    return svg_url(axes)


def f1_by_prevalence(prevalence: Sequence[float], f1: Mapping[Pen, Sequence[float]]) -> str:
    axes = new_axes("Share of buildings with the combination", "F1", size=(4.4, 3.0))
    for each, scores in f1.items():
        axes.plot(prevalence, scores, each.marker, color=each.colour, alpha=0.85, clip_on=False)
    axes.set(xlim=(0, None), ylim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return svg_url(axes)


def losses(rounds: Sequence[Round]) -> str:
    axes, epochs = new_axes("Epochs", "Loss"), [it.epochs for it in rounds]
    axes.plot(epochs, [it.training_loss for it in rounds], "--.", color="#7b828c", markersize=3)
    axes.plot(epochs, [it.validation_loss for it in rounds], "-o", color="#222222", markersize=2.5)
    axes.update_datalim([(0, 0)])
    axes.autoscale_view()
    axes.set(xlim=(0, None), ylim=(0, None))
    return svg_url(axes)


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Points at even steps along the curve, so that the file stays small."""
    along = np.append(0, np.cumsum(np.hypot(np.diff(x), np.diff(y))))
    kept = np.unique(np.searchsorted(along, np.linspace(0, along[-1], _POINTS)))
    return x[kept], y[kept]


def _unit_axes(across: str, up: str) -> Axes:
    axes = new_axes(across, up)
    axes.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return axes
