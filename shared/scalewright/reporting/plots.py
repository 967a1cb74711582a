"""Plots in the reports' style, as data URLs."""

import base64
import io
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

# Okabe and Ito's.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222")
GUIDE: dict[str, Any] = {"color": "#9aa0a8", "linewidth": 0.8}
_INK = "#4a5058"


def new_axes(across: str, up: str, size: tuple[float, float] = (2.4, 2.3)) -> Axes:
    # Fixed margins, since a layout engine would draw every plot twice.
    left, bottom, rest = 0.58, 0.45, 0.14
    width, height = size
    box = (left / width, bottom / height, 1 - (left + rest) / width, 1 - (bottom + rest) / height)
    axes = Figure(figsize=size).add_axes(box)
    for axis, label in ((axes.xaxis, across), (axes.yaxis, up)):
        axis.set_label_text(label, color=_INK, fontsize=9.5)
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes.tick_params(colors=_INK, labelsize=9, length=0, pad=4)
    axes.spines[:].set_visible(False)
    axes.grid(color="#e3e5e8", linewidth=0.8, clip_on=False)
    axes.set_axisbelow(True)
    return axes


def svg_url(axes: Axes) -> str:
    figure, content = axes.get_figure(root=True), io.BytesIO()
    assert figure is not None
    figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    return data_url(content.getvalue(), "image/svg+xml")


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
