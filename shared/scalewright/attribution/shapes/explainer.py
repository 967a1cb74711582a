"""Explaining the very prediction that the ResU-Net serves for a building."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
import shapely

from scalewright.attribution.explanation import Progress, part_of
from scalewright.attribution.parameters import ExplainParameters
from scalewright.attribution.shapes.activations import activations_of, layers_of
from scalewright.attribution.shapes.changes import change_of, gaps_closed
from scalewright.attribution.shapes.explanation import Piece, ShapeExplanation
from scalewright.attribution.shapes.gradients import BASELINES, Attribution, Attributor
from scalewright.attribution.shapes.targets import Target, target_of
from scalewright.attribution.shapes.zones import Zones
from scalewright.errors import InputError
from scalewright.generalisation.survey import Survey
from scalewright.identity import as_text
from scalewright.resunet.model import ShapeModel
from scalewright.resunet.network import network_of
from scalewright.resunet.polygons import polygons_of
from scalewright.resunet.rasters import Raster
from scalewright.resunet.views import WIDEST, View

MOST_PIECES = 8


class _Served(NamedTuple):
    footprint: int
    view: View
    probabilities: Raster
    target: Target


class Explainer:
    def __init__(self, survey: Survey, model: ShapeModel, parameters: ExplainParameters) -> None:
        self._survey, self._model, self._parameters = survey, model, parameters
        self._ground, self._ids = model.ground_of(survey), as_text(survey.ids)
        self._network = network_of(model.card.architecture, model.tensors)
        self._layers = layers_of(self._network, parameters.layers)
        self._attributor = Attributor(self._network, model.card.architecture)

    def __call__(self, row: int, progress: Progress) -> ShapeExplanation:
        building, footprints = self._ids.iloc[row], self._survey.footprints
        own = np.flatnonzero(footprints.rows == row)
        own = own[np.lexsort([footprints.hashes[own], -shapely.area(footprints.polygons[own])])]
        served = self._served(building, own)
        pieces = []
        for done, it in enumerate(served):
            name = f"piece {done + 1} of " * (len(served) > 1) + f"building {building}"
            pieces.append(self._piece(name, it, part_of(progress, done, len(served))))
        note = f"This explains {len(served)} of the building's {len(own)} pieces."
        notes = (note,) if len(served) < len(own) else ()
        scale, crs = self._survey.brief.scale, self._survey.brief.crs
        return ShapeExplanation(building, tuple(pieces), notes, scale, crs, self._attributor.device)

    def _served(self, building: str, footprints: np.ndarray) -> list[_Served]:
        """The predictions of the first few footprints that have some of the target."""
        drawable = footprints[np.isin(footprints, self._ground.drawable)]
        if not len(drawable):
            raise InputError(
                f"The network does not draw the building {building!r}, so there is nothing to "
                f"explain. It leaves to the engine those over {WIDEST * self._ground.pixel_m:,g} m "
                "across, and those whose outline is given."
            )
        served: list[_Served] = []
        for footprint in drawable.tolist():
            view = self._ground.view(footprint)
            (probabilities,) = self._model.probabilities([view])
            target = target_of(view, probabilities, self._parameters)
            if target.mask.any():
                served.append(_Served(footprint, view, probabilities, target))
            if len(served) == MOST_PIECES:
                break
        if not served:
            raise self._out_of_reach(building, drawable)
        return served

    def _out_of_reach(self, building: str, footprints: np.ndarray) -> InputError:
        bounds = shapely.total_bounds(self._survey.footprints.polygons[footprints])
        reach = self._model.card.architecture.reach * self._ground.pixel_m
        return InputError(
            f"The network draws the building {building!r} only within {reach:g} m of its "
            f"footprint, and nothing that you ask about lies there. In the buildings' CRS, its "
            f"west, south, east and north are {', '.join(f'{it:.9g}' for it in bounds)}."
        )

    def _piece(self, name: str, served: _Served, progress: Progress) -> Piece:
        footprint, view, probabilities, target = served
        ground, source = self._ground, self._survey.footprints.polygons[footprint]
        # So weighted, every value and attribution is in square metres.
        weights = target.mask * np.float32(ground.pixel_m**2)
        attributions = {
            it: self._attributor.attribute(
                view.inputs, weights, it, part_of(progress, k, len(BASELINES))
            )
            for k, it in enumerate(BASELINES)
        }
        (drawn,) = polygons_of([view], [probabilities])
        joined = gaps_closed(self._model, ground, view, footprint, drawn)
        neighbours = self._neighbours(footprint, view)
        zones, area = Zones(view, neighbours), float(weights.sum(dtype=float))
        predicted = float((weights * probabilities).sum(dtype=float))
        facts = {
            "change": change_of(ground, view, source, drawn),
            "joined": [{"id": self._id_of(it), "gap_m": gap} for it, gap in joined.items()],
            "target": {
                "kind": target.kind,
                "pixels": int(np.count_nonzero(target.mask)),
                "area_m2": area,
                "predicted_m2": predicted,
                "probability": predicted / area,
            },
            "baselines": [_facts_of(*it, zones) for it in attributions.items()],
        }
        return Piece(
            name=name,
            grid=view.grid,
            pixel_m=ground.pixel_m,
            inputs=view.inputs,
            probabilities=probabilities,
            target=target,
            attributions=attributions,
            activations=activations_of(self._network, self._layers, view.inputs, target.mask),
            source=source,
            drawn=drawn,
            neighbours=neighbours,
            facts=facts,
        )

    def _neighbours(self, footprint: int, view: View) -> dict[str, shapely.Geometry]:
        polygons = defaultdict(list)
        for it in self._ground.neighbours(footprint, view.grid):
            polygons[self._id_of(it)].append(self._survey.footprints.polygons[it])
        return {name: shapely.union_all(its) for name, its in polygons.items()}

    def _id_of(self, footprint: int) -> str:
        return self._ids.iloc[self._survey.footprints.rows[footprint]]


def _facts_of(baseline: float, attribution: Attribution, zones: Zones) -> dict[str, Any]:
    return {
        "baseline": baseline,
        "value_m2": attribution.value,
        "baseline_value_m2": attribution.baseline_value,
        "steps": attribution.steps,
        "error": attribution.error,
        "is_complete": attribution.is_complete,
        **zones.tally(attribution.values),
    }
