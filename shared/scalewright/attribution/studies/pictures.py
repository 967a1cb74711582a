"""Single buildings as PNGs in data URLs. Their ids stay in the page, so none is drawn here."""

import io

import numpy as np
from matplotlib import colormaps
from matplotlib.image import imsave

from scalewright.attribution.parameters import ExplainParameters
from scalewright.attribution.shapes.activations import activations_of, layers_of
from scalewright.attribution.shapes.figure import as_png, attribution_figure, contact_sheet
from scalewright.attribution.shapes.gradients import Attribution, part_around
from scalewright.attribution.studies.cases import Case
from scalewright.attribution.studies.gaps import Gap
from scalewright.attribution.studies.measuring import Bench
from scalewright.reporting.plots import data_url
from scalewright.resunet.rasters import Raster

_GAP_COLOUR = (0.0, 0.72, 0.85)


def source(case: Case, gap: Gap | None = None) -> str:
    own, others = case.view.inputs
    colours = np.dstack(3 * [own + others / 2])
    if gap:
        colours[gap.pixels] = _GAP_COLOUR
    return _thumbnail(case, colours)


def outcome(case: Case) -> str:
    return _thumbnail(case, np.dstack([case.truth, case.predicted, np.zeros_like(case.truth)]))


def heat(case: Case, values: Raster) -> str:
    sizes = abs(values)
    top = np.percentile(sizes[case.view.in_reach], 99.5) or 1
    return _thumbnail(case, colormaps["magma"](sizes / top)[..., :3])


def figure(case: Case, attributions: dict[float, Attribution], pixel_m: float) -> str:
    view = case.view
    drawn = attribution_figure(
        view.inputs,
        case.probabilities,
        attributions,
        truth=case.truth.astype(np.float32),
        target=case.target,
        north=(view.grid.a - view.grid.b) * 1j,
        pixel_m=pixel_m,
    )
    return data_url(as_png(drawn), "image/png")


def sheets(case: Case, bench: Bench) -> dict[str, str]:
    layers = layers_of(bench.network, ExplainParameters().layers)
    found = activations_of(bench.network, layers, case.view.inputs, case.target)
    return {
        name: data_url(as_png(contact_sheet(it, "")), "image/png") for name, it in found.items()
    }


def _thumbnail(case: Case, colours: np.ndarray) -> str:
    shown = colours[part_around(case.view.in_reach.astype(np.float32), 1)]
    imsave(file := io.BytesIO(), shown.astype(float).clip(0, 1), origin="lower", format="png")
    return data_url(file.getvalue(), "image/png")
