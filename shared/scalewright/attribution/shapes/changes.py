"""What the network did to a footprint, as a cartographer would measure it."""

from typing import Any

import numpy as np
import shapely

from scalewright.resunet.model import ShapeModel
from scalewright.resunet.polygons import polygons_of
from scalewright.resunet.predicting import SEAM
from scalewright.resunet.views import Grid, Ground, View


def change_of(
    ground: Ground, view: View, source: shapely.Polygon, drawn: shapely.Polygon | None
) -> dict[str, Any]:
    before, after = (_in_metres(it, view.grid, ground.pixel_m) for it in (source, drawn or source))
    return {
        "is_redrawn": drawn is not None,
        "area_m2": [before.area, after.area],
        "corners": [_corners(before), _corners(after)],
        "courtyards": [len(before.interiors), len(after.interiors)],
        "added_m2": after.difference(before).area,
        "removed_m2": before.difference(after).area,
    }


def gaps_closed(
    model: ShapeModel, ground: Ground, view: View, footprint: int, drawn: shapely.Polygon | None
) -> dict[int, float]:
    """The neighbours whose drawings meet this one, and how many metres away each stood."""
    sources = ground.survey.footprints.polygons

    def distance(one: shapely.Polygon, other: shapely.Polygon) -> float:
        return shapely.distance(*(_in_metres(it, view.grid, ground.pixel_m) for it in (one, other)))

    joined = {}
    for other in ground.neighbours(footprint, view.grid).tolist():
        if (gap := distance(sources[footprint], sources[other])) > 2 * view.reach * ground.pixel_m:
            continue
        views = [ground.view(other)] if other in ground.drawable else []
        theirs = next(iter(polygons_of(views, model.probabilities(views))), None) or sources[other]
        if distance(drawn or sources[footprint], theirs) <= SEAM / 2 * ground.pixel_m:
            joined[other] = gap
    return joined


def _in_metres(polygon: shapely.Polygon, grid: Grid, pixel_m: float) -> shapely.Polygon:
    def moved(points: np.ndarray) -> np.ndarray:
        places = grid.to_pixels(points @ [1, 1j]) * pixel_m
        return np.c_[places.real, places.imag]

    return shapely.transform(polygon, moved)


def _corners(polygon: shapely.Polygon) -> int:
    """A vertex within a centimetre of a straight wall is none."""
    return int(shapely.get_num_coordinates(polygon.simplify(0.01))) - 1 - len(polygon.interiors)
