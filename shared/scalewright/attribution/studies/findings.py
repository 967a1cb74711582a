"""What a study found."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

from scalewright.attribution.studies.conclusions import conclusions
from scalewright.attribution.studies.measuring import Bench, Tables
from scalewright.attribution.studies.tallies import tally
from scalewright.extras import needing_models
from scalewright.reporting.writing import write_page


@dataclass(frozen=True, eq=False)
class Study:
    """`tables` holds the measures of each building."""

    bench: Bench
    tables: Tables
    name: str
    is_engine_made: bool
    notes: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        """Every figure and conclusion of the report, fit for JSON. An undefined one is None."""
        cases, found = self.bench.cases, tally(self.tables)
        card = cases.model.card
        return {
            "conclusions": {key: it._asdict() for key, it in conclusions(found).items()},
            **found,
            **self.bench.parameters.model_dump(),
            "samples": len(self.tables.samples),
            "maps": {
                "name": self.name,
                "is_engine_made": self.is_engine_made,
                "buildings": len(cases.shuffled),
                "merged": len(cases.where(cases.examples.is_merged)),
                "with_holes": len(cases.where(cases.examples.has_hole)),
            },
            "model": card.model_dump(mode="json", exclude={"history"}),
            "device": self.bench.attributors["trained"].device,
            "notes": list(self.notes),
        }

    def write_report(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write one HTML file that needs no other, atomically."""
        report = needing_models("scalewright.attribution.studies.report")
        page = report.render(self.summary(), self.bench, self.tables)
        write_page(page, path, overwrite=overwrite)
