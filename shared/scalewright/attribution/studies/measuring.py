"""Attributing the drawn buildings with both networks, into tables of a row for each."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from scalewright.attribution.shapes.gradients import Attribution, Attributor
from scalewright.attribution.studies.boundaries import boundary_test
from scalewright.attribution.studies.cases import Case, Cases
from scalewright.attribution.studies.control import likeness, randomised
from scalewright.attribution.studies.gaps import Gap
from scalewright.attribution.studies.parameters import StudyParameters
from scalewright.resunet.evaluation.evaluating import StagedProgress
from scalewright.resunet.network import network_of

Row = dict[str, Any]

MOST_GAPS = 30  # of each kind
_CALIBRATING = 16


class Tables(NamedTuple):
    """By the number of the case. A column such as `trained_p` has a twin, `control_p`."""

    samples: pd.DataFrame
    holes: pd.DataFrame
    merged_gaps: pd.DataFrame
    kept_gaps: pd.DataFrame


class Bench:
    """The trained network and its control, which always explain the same target."""

    def __init__(self, cases: Cases, parameters: StudyParameters) -> None:
        self.cases, self.parameters = cases, parameters
        architecture = cases.model.card.architecture
        windows = [cases[it].view.inputs for it in cases.shuffled[:_CALIBRATING]]
        self.network = network_of(architecture, cases.model.tensors)
        self.attributors = {
            "trained": Attributor(self.network, architecture),
            "control": Attributor(randomised(architecture, windows, parameters.seed), architecture),
        }

    def attribute(self, case: Case, baseline: float, network: str = "trained") -> Attribution:
        return self.attributors[network].attribute(case.view.inputs, case.target, baseline)

    def measure(self, progress: StagedProgress) -> Tables:
        cases, count = self.cases, self.parameters.samples

        def table(stage: str, numbers: Sequence[int], row: Callable[[Case], Row]) -> pd.DataFrame:
            rows: list[Row] = []
            for case in map(cases.__getitem__, numbers):
                progress(stage, len(rows), len(numbers))
                rows.append({"building": case.building} | row(case))
            return pd.DataFrame(rows, index=numbers)

        examples, gaps = cases.examples, min(count, MOST_GAPS)
        holed = cases.first(count, cases.where(examples.has_hole), lambda it: it.has_hole)
        merged = cases.first(gaps, cases.where(examples.is_merged), partial(Gap.of, is_merged=True))
        kept = cases.first(gaps, cases.shuffled, partial(Gap.of, is_merged=False)) if merged else []
        return Tables(
            table("Testing boundaries", cases.shuffled[:count].tolist(), self._sample),
            table("Scoring holes", holed, lambda it: it.scores(self.parameters.d)),
            table("Measuring merged gaps", merged, partial(self._gap, is_merged=True)),
            table("Measuring kept gaps", kept, partial(self._gap, is_merged=False)),
        )

    def _sample(self, case: Case) -> Row:
        d, cover = self.parameters.d, case.view.inputs[0]
        row, focal = case.scores(d), {}
        for name in self.attributors:
            attribution = self.attribute(case, 0.0, name)
            focal[name] = attribution.values[0]
            row |= _named(name, boundary_test(focal[name], case.source, d), attribution)
        per_cover = focal["trained"] / np.maximum(cover, 0.5)
        row |= _named("per_cover", boundary_test(per_cover, case.source, d))
        # Off the building both are zero, and would agree for that reason alone.
        row |= _named("likeness", likeness(*(it[case.source] for it in focal.values())))
        return row | {"peak": float(abs(focal["trained"]).max())}

    def _gap(self, case: Case, *, is_merged: bool) -> Row:
        gap = Gap.of(case, is_merged=is_merged)
        assert gap is not None
        row: Row = {"pixels": gap.pixels.sum(), "filled": case.predicted[gap.pixels].mean()}
        for name in self.attributors:
            attribution = self.attribute(case, 0.5, name)
            row |= _named(name, gap.measures(attribution.values, case.view.in_reach), attribution)
        return row


def _named(prefix: str, measures: Row, attribution: Attribution | None = None) -> Row:
    if attribution:
        measures = measures | {"error": attribution.error, "steps": attribution.steps}
    return {f"{prefix}_{name}": value for name, value in measures.items()}
