"""Figures like the paper's: one building's attributions, and a layer's activations."""

import io
import math
import string
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D

from scalewright.attribution.shapes.activations import Activation
from scalewright.attribution.shapes.gradients import Attribution, Raster, part_around

CHANNELS = ("building", "neighbours")
# In pixels: the ground that is shown around the target. Little is attributed further out.
_MARGIN = 20
_TARGET = "#00b8d9"
# A percentile. A few pixels at corners would otherwise leave all the rest pale.
_BRIGHTEST = 99.5
# In inches.
_PANEL, _GAP, _LABEL = 2.6, 0.12, 0.3


def attribution_figure(
    inputs: Raster,
    probabilities: Raster,
    attributions: Mapping[float, Attribution],
    *,
    truth: Raster | None = None,
    target: Raster | None = None,
    title: str = "",
    north: complex | None = None,
    pixel_m: float | None = None,
    unit: str = "",
) -> Figure:
    """The input and the prediction, then each baseline's attributions, signed and absolute.

    All rasters are of one window, and `attributions` go by baseline. With `truth`, the prediction
    is green over red, so yellow where it is right. `target` is a mask to outline. `north` is a
    direction in pixels, for an arrow, and `pixel_m` gives a scale bar. `unit` is the attributions'.
    """
    subject = np.maximum(inputs[0], probabilities >= 0.5) if target is None else target
    part = part_around(subject, _MARGIN)
    own, others = inputs[:, *part]
    figure, panels = _sheet(2, 1 + 2 * len(attributions), own.shape, _PANEL, above=0.65, below=0.6)
    _add_title(figure, title)

    grey = {"cmap": "gray", "vmin": 0, "vmax": 1}
    _show(panels[0, 0], own + others / 2, "Input: building white, neighbours grey", **grey)
    if truth is None:
        label = "Prediction" if target is None else "Prediction, target outlined"
        _show(panels[1, 0], probabilities[part], label, **grey)
    else:
        colours = np.dstack([truth, probabilities >= 0.5, 0 * truth])[part].clip(0, 1)
        _show(panels[1, 0], colours.astype(float), "Truth red, prediction green, both yellow")
    if target is not None:
        _outline(panels[1, 0], target[part], _TARGET, 1.5)
    _add_bearings(panels[1, 0], north, pixel_m)

    for k, (baseline, attribution) in enumerate(attributions.items()):
        four = panels[:, 1 + 2 * k : 3 + 2 * k]
        verdict = "" if attribution.is_complete else ", incomplete"
        heading = f"Baseline {baseline:g}: {attribution.steps} steps, error {attribution.error:.1%}"
        _note(four[0, 0], heading + verdict, (0, 1), (0, 22), fontsize=10, weight="bold")
        _add_attribution(four, attribution.values[:, *part], inputs[:, *part], unit)
    return figure


def contact_sheet(activation: Activation, title: str) -> Figure:
    """Numbered rows and lettered columns of channels, each from its own least to its most."""
    count = len(activation.channels)
    across = min(count, math.ceil(math.sqrt(count)))
    shape, side = activation.maps.shape[1:], 11 / max(across, 1.4)
    figure, panels = _sheet(-(-count // across), across, shape, side, above=0.4, below=0.1)
    _add_title(figure, title)
    for k, axes in enumerate(panels.flat):
        if k < count:
            name = f"{k // across + 1}-{string.ascii_lowercase[k % across]}"
            _show(axes, activation.maps[k], f"{name}: channel {activation.channels[k]}")
        axes.set_axis_off()
    return figure


def as_png(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()


def _sheet(
    down: int, across: int, shape: tuple[int, ...], side: float, above: float, below: float
) -> tuple[Figure, Any]:
    """Panels that fit the rasters' shape. Matplotlib's own layout would take most of the time."""
    tall = side * float(np.clip(shape[0] / shape[1], 0.3, 1.3))
    width, height = across * (side + _GAP) + _GAP, down * (tall + _LABEL) + above + below
    figure = Figure(figsize=(width, height), dpi=110)
    frame = {
        "left": _GAP / width,
        "right": 1 - _GAP / width,
        "top": 1 - (above + _LABEL) / height,
        "bottom": below / height,
        "wspace": _GAP / side,
        "hspace": _LABEL / tall,
    }
    bare: dict[str, Any] = {"xticks": [], "yticks": []}
    return figure, figure.subplots(down, across, squeeze=False, gridspec_kw=frame, subplot_kw=bare)


def _add_title(figure: Figure, title: str) -> None:
    width, height = figure.get_size_inches()
    figure.text(_GAP / width, 1 - 0.28 / height, title, fontsize=12, parse_math=False)


def _add_attribution(panels: Any, values: Raster, inputs: Raster, unit: str) -> None:
    """All four share a scale, so that the channels can be compared."""
    top = float(np.percentile(abs(values[values != 0]), _BRIGHTEST)) if values.any() else 1.0
    for k, name in enumerate(CHANNELS):
        signed = _show(
            panels[0, k], values[k], f"{name}, signed", cmap="RdBu_r", vmin=-top, vmax=top
        )
        size = _show(
            panels[1, k], abs(values[k]), f"{name}, absolute", cmap="magma", vmin=0, vmax=top
        )
        for covered in inputs:
            _outline(panels[0, k], covered, "0.25", 0.5)
    _add_key(panels[1, 0], signed, {-top: "against", 0: "0", top: "for"})
    _add_key(panels[1, 1], size, {0: "0", top: f"{top:.2g} {unit}"})


def _add_key(axes: Axes, image: AxesImage, labels: dict[float, str]) -> None:
    figure, box = axes.figure, axes.get_position(original=True)
    inch = 1 / figure.bbox.height * figure.dpi
    place = (box.x0 + 0.1 * box.width, box.y0 - 0.24 * inch, 0.8 * box.width, 0.1 * inch)
    key = figure.colorbar(image, figure.add_axes(place), orientation="horizontal")
    key.set_ticks(list(labels), labels=list(labels.values()), fontsize=8)


def _add_bearings(axes: Axes, north: complex | None, pixel_m: float | None) -> None:
    if north:
        angle = np.angle(north, deg=True)
        _note(axes, "N", (1, 0), (-30, -20), ha="center", va="center")
        _note(axes, "→", (1, 0), (-12, -20), ha="center", va="center", rotation=angle, fontsize=18)
    if pixel_m:
        columns = np.ptp(axes.get_xlim())
        metres = 10 ** math.floor(math.log10(columns * pixel_m / 2))
        end = metres / pixel_m / columns
        _note(axes, f"{metres:g} m", (0, 0), (0, -24))
        bar = Line2D([0, end], [-0.04] * 2, color="k", linewidth=3, solid_capstyle="butt")
        axes.add_artist(bar).set(transform=axes.transAxes, clip_on=False)


def _note(
    axes: Axes, text: str, corner: tuple[int, int], offset: tuple[int, int], **style: Any
) -> None:
    axes.annotate(text, corner, offset, "axes fraction", "offset points", fontsize=9).set(**style)


def _show(axes: Axes, raster: np.ndarray, title: str, **style: Any) -> AxesImage:
    axes.set_title(title[0].upper() + title[1:], fontsize=9, loc="left", y=1, pad=4)
    return axes.imshow(raster, origin="lower", **style)


def _outline(axes: Axes, covered: Raster, colour: str, width: float) -> None:
    if covered.min() < 0.5 < covered.max():
        axes.contour(covered, [0.5], colors=colour, linewidths=width)
