"""One building's attributions, laid out like the paper's third figure."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from scalewright.attribution.shapes.gradients import Attribution, Raster
from scalewright.resunet.architecture import RIM, Part

_CHANNELS = ("building", "neighbours")
_TARGET = "#00b8d9"
# A few pixels at corners would otherwise leave all the rest pale.
_BRIGHTEST = 99.5
# In pixels: the ground that is shown around the prediction.
_MARGIN = RIM // 2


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
) -> Figure:
    """The input and the prediction, then each baseline's attributions, signed and absolute.

    All rasters are of one window, and `attributions` go by baseline. With `truth`, the prediction
    is green over red, so yellow where it is right. `target` is outlined. `north` is its direction
    in pixels, for an arrow; `pixel_m` is for a scale bar.
    """
    part = shown_part(np.maximum(inputs[0], probabilities))
    rows, columns = inputs[0][part].shape
    across = 1 + 2 * len(attributions)
    height = 2 * np.clip(2.5 * rows / columns, 1.0, 3.2) + 1.9
    figure = Figure(figsize=(2.6 * across, height), dpi=110, layout="constrained")
    left, *panels = figure.subfigures(
        1, 1 + len(attributions), width_ratios=[1, *[2] * (across // 2)]
    )
    figure.suptitle(title, x=0.005, ha="left", fontsize=12, parse_math=False)

    above, below = left.subplots(2, 1)
    left.suptitle(" ", fontsize=10)
    grey = {"cmap": "gray", "vmin": 0, "vmax": 1}
    show(above, (inputs[0] + inputs[1] / 2)[part], "Input: the building is white", **grey)
    if truth is None:
        show(below, probabilities[part], "Prediction", **grey)
    else:
        colours = np.dstack([truth, probabilities >= 0.5, 0 * truth])[part].astype(float)
        show(below, colours.clip(0, 1), "Truth red, prediction green")
    if target is not None:
        below.contour(target[part], [0.5], colors=_TARGET, linewidths=1.2)

    for panel, (baseline, attribution) in zip(panels, attributions.items(), strict=True):
        _add_attribution(panel, baseline, attribution, inputs[:, *part], part)
    return figure


def _add_attribution(
    panel: Any, baseline: float, attribution: Attribution, inputs: Raster, part: Part
) -> None:
    values = attribution.values[:, *part]
    top = float(np.percentile(abs(values[values != 0]), _BRIGHTEST)) if values.any() else 1.0
    signed, absolute = panel.subplots(2, 2)
    panel.suptitle(
        f"Baseline {baseline:g}: {attribution.steps} steps, error {attribution.error:.1%}",
        fontsize=10,
    )
    for k, name in enumerate(_CHANNELS):
        both = show(signed[k], values[k], f"Signed: {name}", cmap="RdBu_r", vmin=-top, vmax=top)
        size = show(
            absolute[k], abs(values[k]), f"Absolute: {name}", cmap="magma", vmin=0, vmax=top
        )
    for image, axes in ((both, signed), (size, absolute)):
        panel.colorbar(image, ax=axes, shrink=0.8, aspect=30, pad=0.02).ax.tick_params(labelsize=7)


def shown_part(building: Raster) -> Part:
    rows, columns = (
        slice(max(0, it.min() - _MARGIN), it.max() + _MARGIN + 1)
        for it in (building >= min(0.5, building.max())).nonzero()
    )
    return rows, columns


def show(axes: Axes, raster: np.ndarray, title: str, **style: Any) -> Any:
    axes.set(xticks=[], yticks=[])
    axes.set_title(title, fontsize=9, loc="left")
    return axes.imshow(raster, origin="lower", **style)


def as_png(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()
