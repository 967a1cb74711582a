"""For each decision, a map of what pushes it beside bars of the same and of its measures."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from scipy.special import expit
from shapely.plotting import patch_from_polygon

from scalewright.attribution.decisions.places import Place
from scalewright.attribution.decisions.reasons import Account
from scalewright.attribution.decisions.telling import THE_REST, Cause, Decision, rest_of
from scalewright.picture import BUILDING

_LETTERS = "ABCDEFG"
_MOST_BARS = len(_LETTERS) + 1
_LONGEST_LABEL = 44
# In log-odds: the least that is drawn at full strength, so that a trifle looks like one.
_LEAST_RANGE = 1.0
_COLOURS = colormaps["RdBu_r"]
_PLATE = {"fc": "white", "ec": "none", "pad": 1}
_BADGE = {"boxstyle": "circle,pad=0.2", "fc": "white", "ec": "0.3", "lw": 0.6}


def decisions_figure(place: Place, told: Sequence[tuple[Decision, list[Cause]]]) -> Figure:
    has_features = told[0][0].reasons.features is not None
    size = (15 if has_features else 10, 4.4 * len(told) + 0.4)
    figure = Figure(figsize=size, dpi=110, layout="constrained")
    title = (
        f"Building {_shortened(place.name)} (black) at 1:{place.survey.brief.scale:,}. "
        "Red speaks for an operator and blue against, in log-odds."
    )
    figure.suptitle(title, x=0.005, ha="left", fontsize=10, color="0.3", parse_math=False)
    for panel, it in zip(figure.subfigures(len(told), squeeze=False).flat, told, strict=True):
        _add_decision(panel, place, *it)
    return figure


def _add_decision(panel: SubFigure, place: Place, decision: Decision, causes: list[Cause]) -> None:
    surroundings, features = decision.reasons.surroundings, decision.reasons.features
    panel.suptitle(decision.verdict, x=0.005, ha="left", fontsize=12, fontweight="bold")
    axes = panel.subplots(1, 3 if features else 2, width_ratios=[2, 1, 1][: 3 if features else 2])
    shown = causes[: len(_LETTERS)]
    bars = [
        (f"{letter}: {_shortened(it.title)}\n{it.where}", it.push)
        for letter, it in zip(_LETTERS, shown, strict=False)
    ]
    bars.append((THE_REST, rest_of(decision, shown)))
    top = max(_LEAST_RANGE, *(abs(push) for _, push in bars))
    _add_map(axes[0], place, causes, top)
    _add_bars(axes[1], "Neighbours and roads", surroundings, bars, top)
    if features:
        bars = [(f"{it.name}\n{it.reading}", push) for it, push in features.ranked()[:_MOST_BARS]]
        _add_bars(axes[2], "Measures", features, bars, max(_LEAST_RANGE, abs(bars[0][1])))


def _shortened(text: str) -> str:
    text = "".join(it if it.isprintable() else " " for it in text)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def _colour(push: float, top: float) -> Any:
    # By the root, so that the second and third causes still show.
    return _COLOURS(0.5 + 0.42 * np.sign(push) * abs(push / top) ** 0.5)


def _add_map(axes: Axes, place: Place, causes: list[Cause], top: float) -> None:
    millimetre, badged = place.metres_per_mm, causes[: len(_LETTERS)]
    spots = [_spot(place, it) for it in badged]
    low, high = shapely.total_bounds([place.outline, *spots]).reshape(2, 2)
    half, (x, y) = max(max(high - low) / 2 + 0.7 * millimetre, 1.5 * millimetre), (low + high) / 2
    axes.set(xlim=(x - half, x + half), ylim=(y - half, y + half), xticks=[], yticks=[], aspect=1)
    axes.set_anchor("W")
    axes.spines[:].set_color("0.75")

    def fill(shape: shapely.Geometry, **style: Any) -> None:
        axes.add_artist(patch_from_polygon(shapely.orient_polygons(shape), **style))

    pushes = {it.thing: it.push for it in causes}
    roads = zip(place.road_things(), place.symbols, strict=True)
    for thing, symbol in sorted(roads, key=lambda it: abs(pushes.get(it[0], 0))):
        fill(symbol, fc=_colour(pushes.get(thing, 0), top), ec="0.6", lw=0.5)
    for road in place.roads:
        for part in shapely.get_parts(road.line):
            axes.plot(*part.xy, color="0.45", lw=0.6, ls=(0, (6, 4)), zorder=1)
    for thing, outline in zip(place.owners(place.near), place.outlines(place.near), strict=True):
        fill(outline, fc=_colour(pushes.get(thing, 0), top), ec="0.25", lw=0.6)
    fill(place.outline, fc=BUILDING, ec="black")
    # Over the buildings, to show how far they reach into a symbol.
    for it in badged:
        if it.thing.role == "road":
            fill(place.symbols[it.thing.number], fc="none", ec="#d9a400", lw=1)
    for letter, spot in zip(_LETTERS, spots, strict=False):
        axes.text(spot.x, spot.y, letter, ha="center", va="center", fontsize=8, bbox=_BADGE)
    west, south = x - 0.94 * half, y - 0.95 * half
    axes.plot([west, west + millimetre], [south] * 2, color=BUILDING, lw=3, solid_capstyle="butt")
    label = f"{millimetre:g} m: 1 mm on the map"
    axes.text(west, south + 0.05 * half, label, fontsize=8, bbox=_PLATE)


def _spot(place: Place, cause: Cause) -> shapely.Geometry:
    """Where to put its letter: on it, and not far from the building."""
    nearest = shapely.get_point(shapely.shortest_line(cause.shape, place.outline.centroid), 0)
    if cause.thing.role == "road":
        return nearest
    near = cause.shape & nearest.buffer(0.6 * place.metres_per_mm)
    return shapely.point_on_surface(near - place.outline or near)


def _add_bars(
    axes: Axes, title: str, account: Account, bars: list[tuple[str, float]], top: float
) -> None:
    labels, pushes = zip(*bars, strict=True)
    drawn = axes.barh(range(len(bars)), pushes, 0.7, color=[_colour(it, top) for it in pushes])
    axes.bar_label(drawn, fmt="{:+.2f}", padding=3, fontsize=8)
    axes.set_yticks(range(len(bars)), labels, fontsize=8, parse_math=False)
    room = 0.35 * top
    limits = min(0, *pushes) - room * (min(pushes) < 0), max(top / 4, *pushes) + room
    axes.set(xlim=limits, ylim=(_MOST_BARS - 0.5, -0.5), xticks=[])
    axes.axvline(0, color="0.3", lw=0.8)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    axes.set_title(title, fontsize=10, loc="left")
    method = f"{account.method}, error {account.error:.1%}"
    way = f"from a probability of {expit(account.baseline_logit):.3f} to {expit(account.logit):.3f}"
    axes.set_xlabel(f"{way}\n{method}", fontsize=8, color="0.35", loc="left")
