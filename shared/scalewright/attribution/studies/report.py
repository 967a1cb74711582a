"""A study as one HTML page."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from scalewright.attribution.integrating import TOLERANCE
from scalewright.attribution.shapes.gradients import BASELINES
from scalewright.attribution.studies import pictures, plots
from scalewright.attribution.studies.boundaries import split
from scalewright.attribution.studies.cases import Case
from scalewright.attribution.studies.conclusions import p_value
from scalewright.attribution.studies.gaps import WIDEST_GAP, Gap
from scalewright.attribution.studies.measuring import Bench, Tables
from scalewright.attribution.studies.tallies import ALPHA, Summary
from scalewright.reporting.pages import template_of

_SHOWN = 5


def render(summary: Summary, bench: Bench, tables: Tables) -> str:
    samples, holes, merged, kept = tables

    def gallery(table: pd.DataFrame, draw: Callable[[Case], list[str]]) -> list[dict[str, Any]]:
        rows = table.head(_SHOWN).to_dict("index").items()
        return [row | {"pictures": draw(bench.cases[number])} for number, row in rows]

    def scored(table: pd.DataFrame) -> dict[str, Any]:
        worst = table.iloc[(table["boundary_iou"] - table["iou"]).to_numpy().argsort(kind="stable")]
        return {
            "scatter": plots.scores(table),
            "differences": plots.differences(table),
            "worst": gallery(worst, lambda it: [pictures.source(it), pictures.outcome(it)]),
        }

    def attributed(case: Case) -> list[str]:
        focal = bench.attribute(case, 0.0).values[0]
        return [pictures.source(case), pictures.outcome(case), pictures.heat(case, focal)]

    def gapped(case: Case) -> list[str]:
        both = abs(bench.attribute(case, 0.5).values).sum(axis=0)
        return [pictures.source(case, Gap.of(case, is_merged=True)), pictures.heat(case, both)]

    kinds = [it for it in (("Merged gaps", merged), ("Gaps that stay open", kept)) if len(it[1])]
    return template_of(__package__, p_value=p_value).render(
        summary,
        tolerance=TOLERANCE,
        widest_gap=WIDEST_GAP,
        pixel_m=bench.cases.ground.pixel_m,
        colours=plots,
        example=_example(bench, tables),
        effects=plots.effects(samples),
        exceptions=gallery(samples[samples["trained_p"] >= ALPHA], attributed),
        scored=scored(samples),
        holed=scored(holes) if len(holes) else None,
        gap_ratios=plots.gap_ratios(kinds) if kinds else None,
        gapped=gallery(merged, gapped),
    )


def _example(bench: Bench, tables: Tables) -> dict[str, Any]:
    """As in the paper, one that merges if there is any. It is not chosen for its attributions."""
    samples, merged = tables.samples, tables.merged_gaps
    changed = samples[~samples["is_unchanged"]]
    if len(merged):
        case = bench.cases[merged["pixels"].idxmax()]
    else:
        case = bench.cases[(changed if len(changed) else samples).index[0]]
    found = {it: bench.attribute(case, it) for it in BASELINES}
    sides = split(found[0.0].values[0], case.source, bench.parameters.d)
    return {
        "building": case.building,
        "figure": pictures.figure(case, found, bench.cases.ground.pixel_m),
        "sheets": pictures.sheets(case, bench),
        "histogram": plots.boundary_and_interior(*sides) if len(sides[1]) else None,
        "trained": pictures.heat(case, found[0.0].values[0]),
        "control": pictures.heat(case, bench.attribute(case, 0.0, "control").values[0]),
    }
