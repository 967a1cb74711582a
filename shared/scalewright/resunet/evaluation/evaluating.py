"""From a pair of maps and a model to the scores of each stage between them."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from scalewright.footprints import Footprints, footprints_of
from scalewright.generalisation.job import draw_map
from scalewright.generalisation.reshaping import require_simplification
from scalewright.generalisation.scheduling import Progress
from scalewright.generalisation.survey import Survey
from scalewright.geometry.parts import Geometries, single_parts
from scalewright.geometry.vectors import Indices
from scalewright.identity import given_ids
from scalewright.matching.maps import Matched
from scalewright.resunet.evaluation.overlaps import most_overlapping, overlaps
from scalewright.resunet.evaluation.parameters import ScoreParameters
from scalewright.resunet.evaluation.vetting import vet
from scalewright.resunet.model import ShapeModel
from scalewright.resunet.pairs import Pair
from scalewright.resunet.polygons import polygons_of
from scalewright.resunet.predicting import buildings_of
from scalewright.resunet.views import Ground
from scalewright.threads import thread_pool

# Called with a stage, and how many of its buildings are done, of how many.
StagedProgress = Callable[[str, int, int], None]

SCORES = ("iou", "boundary_iou")
_PIXELS_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How near five maps come to the target.

    Attributes:
        maps: The source `unchanged`; its `round_trip` through rasters, without the network; the
            `network`'s own polygons; the `engine`'s map; and the `final` map, of both.
        targets: A row for each target polygon, with its scores in columns such as `final_iou`.
    """

    maps: dict[str, gpd.GeoDataFrame]
    targets: gpd.GeoDataFrame
    scale: int
    d: int
    device: str
    notes: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        """The means, fit for JSON. A group without a target has no scores."""
        table = self.targets
        groups = {
            "all": table,
            "merged": table[table["source_count"] > 1],
            "with_holes": table[table["has_hole"]],
        }
        return {
            "scale": self.scale,
            "d": self.d,
            "device": self.device,
            "groups": {name: self._means(it) for name, it in groups.items()},
            "notes": list(self.notes),
        }

    def _means(self, table: gpd.GeoDataFrame) -> dict[str, Any]:
        scores = {
            name: {it: float(table[f"{name}_{it}"].mean()) for it in SCORES} for name in self.maps
        }
        return {"targets": len(table), "scores": scores if len(table) else {}}


def evaluate(
    pair: Pair,
    *,
    model: ShapeModel | None = None,
    d: int = 1,
    operators: Iterable[str] | str | None = None,
    workers: int = 1,
    progress: StagedProgress | None = None,
) -> Evaluation:
    """Compare each polygon of the target with the one that overlaps it most, in five maps.

    Args:
        pair: Of a place that the model has not learnt from, with a target at its scale.
        model: By default the shipped one.
        d: The width of the boundary in Boundary IoU, in pixels of 0.05 mm on the map.
        operators: Those that the engine may use; by default all six.
        workers: The number of threads.
        progress: Called now and then with a stage, its buildings done, and their total.
    """
    d, model = ScoreParameters.parse(d=d).d, model or ShapeModel.load()
    scale, report = model.card.scale, progress or (lambda *_: None)
    notes = vet(pair, model.card)
    with thread_pool(workers) as pool:
        match, survey = pair.surveyed(scale, operators, pool)
        require_simplification(survey.brief.settings.simplification)
        ground = model.ground_of(survey)
        maps = _maps(model, ground, pool, report)
    linked, crs = np.unique(match.matching.links["target"]), survey.brief.crs
    targets, _ = footprints_of(match.target.geometry.to_numpy()[linked], linked, crs)
    table = _table(match, targets, survey)
    for done, (name, drawn) in enumerate(maps.items()):
        report("Scoring", done * len(targets) // len(maps), len(targets))
        polygons = single_parts(drawn.geometry.to_numpy())[0]
        table[[f"{name}_{it}" for it in SCORES]] = overlaps(
            targets, polygons, crs, ground.pixel_m, d
        )
    return Evaluation(maps, table, scale, d, model.device, (*match.notes, *notes))


@dataclass(frozen=True)
class _Drawn:
    """Gives the engine the outlines that the network has drawn already."""

    polygons: Geometries

    def outlines(self, survey: Survey, pool: Executor, progress: Progress | None) -> Geometries:
        return self.polygons


def _maps(
    model: ShapeModel, ground: Ground, pool: Executor, report: StagedProgress
) -> dict[str, gpd.GeoDataFrame]:
    survey = ground.survey
    outlines = model.outlines(survey, pool, partial(report, "Predicting"))
    return {
        "unchanged": gpd.GeoDataFrame(geometry=survey.footprints.polygons, crs=survey.brief.crs),
        "round_trip": buildings_of(ground, _round_trip(ground, pool)),
        "network": buildings_of(ground, outlines),
        "engine": draw_map(survey, pool, progress=partial(report, "Generalising")).buildings,
        "final": draw_map(survey, pool, shaper=_Drawn(outlines)).buildings,
    }


def _round_trip(ground: Ground, pool: Executor) -> Geometries:
    """The outlines of a network that answers with its input."""

    def trace(some: Indices) -> Geometries:
        views = [ground.view(it) for it in some]
        return polygons_of(views, [it.inputs[0] for it in views])

    outlines = np.full(len(ground.survey.footprints), None, object)
    runs = ground.runs(_PIXELS_AT_ONCE)
    outlines[np.concatenate(runs)] = np.concatenate(list(pool.map(trace, runs)))
    return outlines


def _table(match: Matched, targets: Footprints, survey: Survey) -> gpd.GeoDataFrame:
    sources = survey.footprints.polygons
    best = most_overlapping(targets.polygons, sources)
    had_hole = np.append(shapely.get_num_interior_rings(sources) > 0, False)[best]
    columns = {
        "target_row": targets.rows,
        "target_id": given_ids(match.target, None).array[targets.rows],
        "source_count": np.bincount(match.matching.links["target"])[targets.rows],
        "has_hole": had_hole | (shapely.get_num_interior_rings(targets.polygons) > 0),
    }
    return gpd.GeoDataFrame(columns, geometry=targets.polygons, crs=survey.brief.crs)
