"""What an evaluation found."""

from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from scalewright.errors import OutputError
from scalewright.extras import needing_models
from scalewright.files.destination import staging
from scalewright.geometry.vectors import Floats
from scalewright.operators.evaluation import provenance
from scalewright.operators.evaluation.answers import Answers
from scalewright.operators.evaluation.cases import Cases, Place
from scalewright.operators.evaluation.trials import Summary, Trial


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
        path = Path(path)
        check_report_name(path)
        report = needing_models("scalewright.operators.evaluation.report")
        with staging([path], overwrite=overwrite) as folder:
            page = report.render(self._summary, self._trials, self.places, self.answers)
            # A file's name may hold bytes that are no text.
            (folder / path.name).write_text(page, "utf-8", "replace")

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


def check_report_name(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise OutputError(f"The report is an HTML file, so {path} must end in .html.")
