"""Why one building has its operators: as a summary, as features, and as files."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import geopandas as gpd
import numpy as np

from scalewright.attribution.decisions.figure import decisions_figure
from scalewright.attribution.decisions.places import Place
from scalewright.attribution.decisions.telling import (
    Cause,
    Decision,
    causes_of,
    sentences_of,
    summary_of,
)
from scalewright.attribution.shapes.figure import as_png
from scalewright.operators.model import OperatorModel


@dataclass(frozen=True)
class OperatorExplanation:
    place: Place
    model: OperatorModel
    device: str
    decisions: list[Decision]

    def summary(self) -> dict[str, Any]:
        scale = self.place.survey.brief.scale
        sentences = (it for told in self._told for it in sentences_of(*told))
        parts = int(np.count_nonzero(self.place.survey.footprints.rows == self.place.row))
        division = [f"The building has {parts} parts, and is judged by the largest."] * (parts > 1)
        return {
            "building": self.place.name,
            "about": "operators",
            "kind": self.model.card.parameters.kind,
            "scale": scale,
            "device": self.device,
            "decisions": [summary_of(*it) for it in self._told],
            "text": [*sentences, *division, *self.model.notes(scale)],
        }

    def features(self) -> gpd.GeoDataFrame:
        """For each `operator`: the building with its probability, and each cause with its push."""
        place, rows = self.place, []
        own = place.survey.footprints.polygons[place.footprint]
        for decision, causes in self._told:
            rows.append(("building", self.place.name, decision.probability, decision.operator, own))
            rows += [
                (it.thing.role, it.name, it.push, decision.operator, place.frame.in_crs(it.shape))
                for it in causes
            ]
        columns = ["role", "name", "value", "operator", "geometry"]
        return gpd.GeoDataFrame(rows, columns=columns, crs=place.survey.brief.crs)

    def files(self) -> dict[str, bytes]:
        files = {"operators.png": as_png(decisions_figure(self.place, self._told))}
        for it in self.decisions:
            if it.reasons.raster:
                files[f"{it.operator}.tif"] = it.reasons.raster.geotiff(self.place.survey.brief.crs)
        arrays: dict[str, Any] = {
            f"{it.operator}_{name}": array
            for it in self.decisions
            for name, array in it.reasons.arrays.items()
        }
        np.savez_compressed(file := io.BytesIO(), **arrays)
        return files | {"arrays.npz": file.getvalue()}

    @cached_property
    def _told(self) -> list[tuple[Decision, list[Cause]]]:
        return [(it, causes_of(self.place, it)) for it in self.decisions]
