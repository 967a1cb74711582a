"""Small parts of a survey as they would lie on the map, in millimetres, whatever the CRS."""

from typing import NamedTuple

import numpy as np
import shapely

from scalewright.generalisation.survey import Survey
from scalewright.geometry.flat import coordinates
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Floats, Indices
from scalewright.ground import stretch_at


class Sheet(NamedTuple):
    buildings: Geometries
    positions: Indices  # of those that it was made for, among the buildings
    roads: Geometries  # straight segments
    half_widths: Floats  # of their symbols

    @property
    def focal(self) -> Geometries:
        return self.buildings[self.positions]


class Surroundings:
    """A survey's footprints and roads, indexed."""

    def __init__(self, survey: Survey) -> None:
        self._footprints, self._brief = survey.footprints, survey.brief
        network = survey.network
        self._buildings = shapely.STRtree(self._footprints.polygons)
        ends = coordinates(network.segments).reshape(-1, 2, 2)
        self._roads = shapely.STRtree(shapely.linestrings(ends))
        self._half_widths = network.clearances - self._brief.specification.legibility.road_gap

    def sheet(self, focal: Indices, origin: complex, reach_mm: float) -> Sheet:
        """All that lies within reach of those footprints, which are near the origin."""
        footprints, metres_per_mm = self._footprints, self._brief.scale / 1000
        reach_m = (reach_mm + self._half_widths.max(initial=0)) * metres_per_mm
        margins = reach_m / footprints.metres[focal] * (1 + 1j)
        corners = footprints.bounds[focal] + margins[:, None] * [-1, 1]
        boxes = shapely.box(*coordinates(corners).reshape(-1, 4).T)
        near, roads = (np.unique(it.query(boxes)[1]) for it in (self._buildings, self._roads))
        # The origin itself may lie where the CRS has no ground.
        a, b = stretch_at(self._brief.crs, np.array([origin, footprints.anchors[focal[0]]]))
        k = int(np.isnan(a[0]))

        def to_map(xy: Floats) -> Floats:
            steps = xy @ [1, 1j] - origin
            return coordinates((a[k] * steps + b[k] * steps.conj()) / metres_per_mm)

        return Sheet(
            shapely.transform(footprints.polygons[near], to_map),
            np.searchsorted(near, focal),
            shapely.transform(self._roads.geometries[roads], to_map),
            self._half_widths[roads],
        )
