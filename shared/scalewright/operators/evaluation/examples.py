"""Small maps of buildings that a model got right and wrong, as the paths of an SVG."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from scalewright.geometry.parts import Geometries, single_parts
from scalewright.operators.boosting.sheets import Surroundings
from scalewright.operators.evaluation.cases import Place
from scalewright.operators.evaluation.trials import Trial
from scalewright.operators.lessons import main_footprints

# By the label and the answer.
_OUTCOMES = {
    (True, True): ("true positive", "Found"),
    (True, False): ("false negative", "Missed"),
    (False, True): ("false positive", "False alarm"),
    (False, False): ("true negative", "Rightly not applied"),
}
_LEAST_HALF_MM = 2.0
_FINEST_MM = 0.005


class Example(NamedTuple):
    place: str
    source_id: str
    probability: float
    half_mm: float  # from the centre to an edge
    focal: str
    others: str
    roads: dict[float, str]  # by the width of their symbol


class Outcome(NamedTuple):
    name: str
    plainly: str
    is_right: bool
    buildings: int
    example: Example | None


class Atlas:
    def __init__(self, places: Sequence[Place]) -> None:
        self._places = places
        self._surroundings = [Surroundings(it.survey) for it in places]
        self._mains = [main_footprints(it.survey) for it in places]

    def outcomes(self, trial: Trial, model: str, operator: str) -> list[Outcome]:
        """Each with its building of median probability: a typical case, not a flattering one."""
        truth, decisions = trial.truth(operator), trial.decisions(model, operator)
        probabilities, outcomes = trial.probabilities(model, operator), []
        for (label, answer), names in _OUTCOMES.items():
            alike, example = np.flatnonzero((truth == label) & (decisions == answer)), None
            if len(alike):
                case = alike[np.argsort(probabilities[alike], kind="stable")[len(alike) // 2]]
                place, row = trial.cases.places[case], trial.cases.rows[case]
                example = self._example(place, row, probabilities[case])
            outcomes.append(Outcome(*names, label == answer, len(alike), example))
        return outcomes

    def _example(self, number: int, row: int, probability: float) -> Example:
        (name, _, survey), focal = self._places[number], self._mains[number][[row]]
        sheet = self._surroundings[number].sheet(
            focal, survey.footprints.bounds[focal].mean(), 2 * _LEAST_HALF_MM
        )
        half = max(_LEAST_HALF_MM, 1.15 * abs(shapely.bounds(sheet.focal)).max())
        window = shapely.box(-half, -half, half, half)
        others = np.delete(sheet.buildings, sheet.positions)
        widths = (2 * sheet.half_widths).round(2)
        return Example(
            name,
            str(survey.ids.iloc[row]),
            float(probability),
            round(float(half), 2),
            _outlines(sheet.focal),
            _outlines(others[shapely.intersects(others, window)]),
            {float(it): _path(sheet.roads[widths == it]) for it in np.unique(widths)},
        )


def _outlines(polygons: Geometries) -> str:
    return _path(shapely.get_rings(single_parts(shapely.simplify(polygons, _FINEST_MM))[0]))


def _path(lines: Geometries) -> str:
    """North is up, though an SVG's y runs down."""
    points, line = shapely.get_coordinates(lines, return_index=True)
    moves = np.where(np.diff(line, prepend=-1), "M", "L")
    return "".join(f"{move}{x:.3f} {-y:.3f}" for move, (x, y) in zip(moves, points, strict=True))
