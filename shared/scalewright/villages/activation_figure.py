"""A channel over some villages, and the buildings that excite it most."""

import io
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from scalewright.villages.imagery.pictures import Rgb

if TYPE_CHECKING:
    from scalewright.villages.activations import Activation

_COLUMNS = ("Buildings", "Activation", "Overlaid", "Enlarged")
# In inches: a panel, the gap between two, and the room for a title.
_PANEL, _GAP, _TITLE = 2.3, 0.06, 0.32
_LEFT, _RIGHT = 0.3, 0.7
_STRIP = 8
_LONGEST_NAME = 32
# Users name channels and villages, and a dollar sign would begin a formula.
_TEXT = {"parse_math": False, "color": "#222222"}


def drawn(title: str, rows: Mapping[str, "Activation"], exciting: Sequence[Rgb]) -> bytes:
    step, small = _PANEL + _GAP, (_PANEL + _GAP) * len(_COLUMNS) / _STRIP
    bottom = _GAP + (small + _TITLE) * bool(exciting)
    width, height = _LEFT + step * len(_COLUMNS) + _RIGHT, bottom + step * len(rows) + 2 * _TITLE
    figure = Figure(figsize=(width, height), dpi=110)

    def panel(x: float, y: float, across: float, up: float) -> Axes:
        return figure.add_axes((x / width, y / height, across / width, up / height))

    values = np.concatenate([it.values.ravel() for it in rows.values()])
    scale = Normalize(*np.nanpercentile(values, (2, 99.8)))
    for row, (name, shown) in enumerate(rows.items()):
        y = bottom + step * (len(rows) - 1 - row)
        panels = [panel(_LEFT + step * k, y, _PANEL, _PANEL) for k in range(len(_COLUMNS))]
        _draw_row(panels, shown, scale)
        label = name[:_LONGEST_NAME]
        figure.text(
            _LEFT / 2 / width,
            (y + _PANEL / 2) / height,
            label,
            _TEXT,
            rotation=90,
            ha="center",
            va="center",
        )
    for k, heading in enumerate(_COLUMNS):
        figure.text((_LEFT + step * k) / width, 1 - 1.9 * _TITLE / height, heading, _TEXT)
    bar = panel(width - _RIGHT + _GAP, bottom, 0.1, step * len(rows) - _GAP)
    figure.colorbar(panels[1].images[-1], bar).ax.tick_params(labelsize=8)
    for k, picture in enumerate(exciting[:_STRIP]):
        _show(panel(_LEFT + small * k, _GAP, small - _GAP, small - _GAP), picture)
    if exciting:
        figure.text(
            _LEFT / width, (small + 1.5 * _GAP) / height, "The buildings that excite it most", _TEXT
        )
    figure.text(_LEFT / width, 1 - _TITLE * 0.9 / height, title, _TEXT, size=13, weight="bold")
    figure.savefig(content := io.BytesIO(), format="jpeg", pil_kwargs={"quality": 85})
    return content.getvalue()


def _draw_row(panels: Sequence[Axes], shown: "Activation", scale: Normalize) -> None:
    plain, alone, overlaid, enlarged = panels
    for axes in panels:
        extent = _show(axes, shown.rgb)
        if axes is not plain:
            alpha = 1 if axes is alone else 0.5
            axes.imshow(shown.values, "inferno", scale, alpha=alpha, extent=extent)
    for left, top, right, bottom in shown.boxes:
        plain.add_patch(
            Rectangle((left, top), right - left, bottom - top, fill=False, ec="#ffe14d", lw=0.7)
        )
    rows, columns = shown.values.shape
    half = min(rows, columns) / 6
    y, x = np.unravel_index(np.nan_to_num(shown.values, nan=-np.inf).argmax(), (rows, columns))
    if len(shown.boxes):
        corners = shown.boxes[shown.means.argmax()].reshape(2, 2)
        (x, y), half = corners.mean(0), max(half, 0.65 * np.ptp(corners, axis=0).max())
    half = min(half, rows / 2, columns / 2)
    left, top = np.clip(x, half, columns - half) - half, np.clip(y, half, rows - half) - half
    enlarged.set(xlim=(left, left + 2 * half), ylim=(top + 2 * half, top))
    overlaid.add_patch(Rectangle((left, top), 2 * half, 2 * half, fill=False, ec="white", lw=1))


def _show(axes: Axes, rgb: Rgb) -> tuple[float, float, float, float]:
    extent = (0, rgb.shape[1], rgb.shape[0], 0)
    axes.imshow(rgb, extent=extent)
    axes.set_axis_off()
    axes.set_autoscale_on(False)
    return extent
