"""What an evaluation found."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from os import PathLike

import numpy as np

from scalewright.extras import needing_models
from scalewright.geometry.vectors import Floats
from scalewright.operators.evaluation import provenance
from scalewright.operators.evaluation.answers import Answers
from scalewright.operators.evaluation.cases import Cases, Place
from scalewright.operators.evaluation.trials import Summary, Trial
from scalewright.reporting.writing import write_page


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The answers of some models and baselines, all for the same buildings."""

    places: list[Place]
    cases: Cases
    answers: dict[str, Answers]
    quartiles: Floats  # of the blocks' areas, in square metres
    urban_rule: str
    seed: int
    notes: tuple[str, ...]

    def summary(self) -> Summary:
        """Every figure of the report's tables, fit for JSON. An undefined score is None."""
        return deepcopy(self._summary)

    def write_report(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write one HTML file that needs no other, atomically."""
        report = needing_models("scalewright.operators.evaluation.report")
        page = report.render(self._summary, self._trials, self.places, self.answers)
        write_page(page, path, overwrite=overwrite)

    @cached_property
    def _trials(self) -> dict[str, Trial]:
        return {
            "paper": Trial.as_in_paper(self.cases, self.answers),
            "all": Trial.in_full(self.cases, self.answers),
        }

    @cached_property
    def _summary(self) -> Summary:
        scored = np.bincount(self.cases.places, minlength=len(self.places)).tolist()
        return {
            "buildings": len(self.cases),
            "labels": {
                place.name: provenance.of_place(place, count)
                for place, count in zip(self.places, scored, strict=True)
            },
            "models": {name: provenance.of_answers(it) for name, it in self.answers.items()},
            "protocols": {
                name: it.summary(self.quartiles, self.seed) for name, it in self._trials.items()
            },
            "block_area_quartiles_m2": self.quartiles.tolist(),
            "urban_rule": self.urban_rule,
            "notes": list(self.notes),
        }
