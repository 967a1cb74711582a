"""The study's plots, each an SVG in a data URL."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import pandas as pd
from matplotlib.ticker import NullLocator, PercentFormatter

from scalewright.reporting.plots import COLOURS, GUIDE, new_axes, svg_url
from scalewright.resunet.rasters import Raster

FIRST, SECOND, CONTROL = COLOURS[0], COLOURS[1], "#7b828c"
_SIZE = (4.4, 3.0)


def histograms(across: str, series: dict[str, Raster], bins: np.ndarray, guide: float = 0) -> str:
    """For each colour, the share of its values in each bin."""
    axes = new_axes(across, "Share", _SIZE)
    for colour, values in series.items():
        shares = np.histogram(values.clip(bins[0], bins[-1]), bins)[0] / max(len(values), 1)
        axes.stairs(shares, bins, fill=True, color=colour, alpha=0.25)
        axes.stairs(shares, bins, color=colour, linewidth=1.5)
    axes.axvline(guide, **GUIDE)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return svg_url(axes)


def boundary_and_interior(boundary: Raster, interior: Raster) -> str:
    top = np.percentile(np.concatenate([boundary, interior]), 99.5) or 1
    series = {SECOND: interior, FIRST: boundary}
    return histograms("Absolute attribution of a pixel", series, np.linspace(0, top, 31))


def effects(samples: pd.DataFrame) -> str:
    columns = {CONTROL: "control_effect", FIRST: "trained_effect"}
    series = {colour: samples[it].dropna().to_numpy() for colour, it in columns.items()}
    return histograms("Effect size of a building", series, np.linspace(0, 1, 21), guide=0.5)


def differences(table: pd.DataFrame) -> str:
    excess = (table["iou"] - table["boundary_iou"]).to_numpy()
    bins = np.arange(min(np.floor(10 * excess.min()), 0), 11) / 10
    return histograms("IoU less Boundary IoU", {FIRST: excess}, bins)


def scores(table: pd.DataFrame) -> str:
    axes = new_axes("IoU", "Boundary IoU", _SIZE)
    axes.plot([0, 1], [0, 1], **GUIDE)
    areas = 6 + 150 * table["pixels"] / max(table["pixels"].max(), 1)
    axes.scatter(table["iou"], table["boundary_iou"], areas, FIRST, alpha=0.45, lw=0, clip_on=False)
    axes.set(xlim=(min(np.floor(10 * table["iou"].min()) / 10, 0.8), 1), ylim=(0, 1))
    return svg_url(axes)


def gap_ratios(kinds: Sequence[tuple[str, pd.DataFrame]]) -> str:
    """For each kind of gap and each network, a dot for each building and a bar at their median."""
    axes = new_axes("", "Gap against open ground", _SIZE)
    for number, (_, table) in enumerate(kinds):
        for shift, name, colour in ((-0.2, "trained", FIRST), (0.2, "control", CONTROL)):
            ratios, x = table[f"{name}_ratio"].clip(1 / 16, 16), number + shift
            axes.scatter(
                x + np.linspace(-0.1, 0.1, len(ratios)), ratios, 16, colour, alpha=0.6, lw=0
            )
            axes.plot([x - 0.15, x + 0.15], [ratios.median()] * 2, color=colour, linewidth=2)
    axes.axhline(1, **GUIDE)
    axes.set(yscale="log", xlim=(-0.5, len(kinds) - 0.5))
    axes.set_xticks(range(len(kinds)), [name for name, _ in kinds])
    limits = axes.get_ylim()
    axes.set_yticks(2.0 ** np.arange(-4, 5), [str(Fraction(2) ** it) for it in range(-4, 5)])
    axes.set_ylim(limits)
    axes.yaxis.set_minor_locator(NullLocator())
    axes.xaxis.grid(False)
    return svg_url(axes)
