"""A building's place: the neighbours and roads that an explanation can point at."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import shapely

from scalewright.attribution.decisions.roads import strokes_of
from scalewright.generalisation.survey import Survey
from scalewright.geometry.flat import coordinates, points_of
from scalewright.geometry.index import index_of
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Indices, Points
from scalewright.identity import as_text
from scalewright.network import Network
from scalewright.operators.lessons import main_footprints
from scalewright.operators.paper.scenes import Frame

# On the map. What lies further off counts among the rest.
SIGHT_MM = 5.0
_COMPASS = (
    *("east", "north-east", "north", "north-west"),
    *("west", "south-west", "south", "south-east"),
)


class Thing(NamedTuple):
    role: Literal["neighbour", "road", "rest"]
    number: int  # a neighbour's row of the survey, or a road's position in its place


# The block as a whole, what is far off, and what only several things do together.
REST = Thing("rest", 0)


class Road(NamedTuple):
    segments: Indices  # of the survey's network
    line: shapely.Geometry
    width_mm: float


@dataclass(frozen=True)
class Place:
    """Geometries are in ground metres from the building. The nearest things come first."""

    survey: Survey
    ids: pd.Series  # the survey's, as text
    row: int
    footprint: int  # the row's largest, by which models judge it
    frame: Frame
    near: Indices  # the footprints within sight, with its own
    roads: list[Road]

    @property
    def name(self) -> str:
        return self.ids.iloc[self.row]

    @property
    def metres_per_mm(self) -> float:
        return self.survey.brief.scale / 1000

    @cached_property
    def outline(self) -> shapely.Geometry:
        return self.outlines(self.footprint)

    @cached_property
    def symbols(self) -> Geometries:
        """Of the roads, at their width on the map."""
        lines = np.array([it.line for it in self.roads], object)
        widths = np.array([it.width_mm for it in self.roads]) * self.metres_per_mm
        return shapely.buffer(lines, np.maximum(widths / 2, 0.01), quad_segs=4)

    def outlines(self, footprints: Indices | int) -> Geometries:
        return self.frame.in_metres(self.survey.footprints.polygons[footprints])

    def owners(self, footprints: Indices) -> list[Thing]:
        rows = self.survey.footprints.rows[footprints].tolist()
        return [Thing("neighbour", it) if it != self.row else REST for it in rows]

    def road_things(self) -> list[Thing]:
        return [Thing("road", k) for k in range(len(self.roads))]

    def buildings_at(self, points: Points, reach: float, among: Indices) -> list[Thing]:
        return _nearest(points, reach, self.outlines(among), self.owners(among))

    def roads_at(self, points: Points, reach: float) -> list[Thing]:
        return _nearest(points, reach, self.symbols, self.road_things())

    def shape_of(self, thing: Thing) -> shapely.Geometry:
        """A neighbour's footprints, or a road's centre line."""
        if thing.role == "road":
            return self.roads[thing.number].line
        own = self.near[self.survey.footprints.rows[self.near] == thing.number]
        return shapely.union_all(self.outlines(own))

    def direction_of(self, shape: shapely.Geometry) -> str:
        """By the grid of the CRS."""
        middle = shapely.centroid(self.outline)
        tail, head = points_of(shapely.shortest_line(middle, shape))
        return _COMPASS[round(np.angle(head - tail) / (np.pi / 4)) % len(_COMPASS)]

    def network(self, roads: list[Thing]) -> Network:
        """Of only those of its roads."""
        whole = self.survey.network
        kept = np.concatenate([np.empty(0, int), *(self.roads[it.number].segments for it in roads)])
        index = index_of(whole.segments[kept], np.zeros(len(kept)), whole.segment_index.cell)
        return Network(whole.segments[kept], whole.clearances[kept], index)


class Places:
    def __init__(self, survey: Survey) -> None:
        self._survey, self._ids, self._mains = survey, as_text(survey.ids), main_footprints(survey)

    def __getitem__(self, row: int) -> Place:
        survey, footprints, own = self._survey, self._survey.footprints, int(self._mains[row])
        frame = Frame.at(footprints.anchors[own], survey.brief.crs)
        outline = frame.in_metres(footprints.polygons[own])
        sight = shapely.buffer(shapely.convex_hull(outline), SIGHT_MM * survey.brief.scale / 1000)
        near = _meeting(footprints.bounds, frame.in_crs(sight))
        outlines = frame.in_metres(footprints.polygons[near])
        # Ties are settled by content, so that the order of the rows plays no part.
        order = np.lexsort((footprints.hashes[near], shapely.distance(outline, outlines).round(3)))
        near = near[order][shapely.intersects(sight, outlines[order])]
        roads = sorted(
            self._roads(sight, frame),
            key=lambda it: (round(shapely.distance(outline, it.line), 3), it.line.bounds),
        )
        return Place(survey, self._ids, row, own, frame, near, roads)

    def _roads(self, sight: shapely.Geometry, frame: Frame) -> Iterator[Road]:
        network, rules = self._survey.network, self._survey.brief.specification.legibility
        near = _meeting(network.segments, frame.in_crs(sight))
        ends = frame.to_metres(network.segments[near])
        lines = shapely.intersection(
            shapely.linestrings(coordinates(ends).reshape(-1, 2, 2)), sight
        )
        near, ends, lines = (it[shapely.length(lines) > 0] for it in (near, ends, lines))
        widths = (2 * (network.clearances[near] - rules.road_gap)).round(6)
        for stroke in strokes_of(ends, widths):
            line = shapely.line_merge(shapely.multilinestrings(lines[stroke]))
            yield Road(near[stroke], line, float(widths[stroke[0]]))


def _nearest(points: Points, reach: float, shapes: Geometries, things: list[Thing]) -> list[Thing]:
    tree = shapely.STRtree(shapes)
    pairs = tree.query_nearest(shapely.points(coordinates(points)), reach, all_matches=False)
    nearest = dict(pairs.T.tolist())
    return [things[nearest[k]] if k in nearest else REST for k in range(len(points))]


def _meeting(corners: np.ndarray, area: shapely.Geometry) -> Indices:
    """Of boxes that are given by two opposite corners, those that meet the area's box."""
    low, high = np.reshape(area.bounds, (2, 2))
    xy = coordinates(corners).reshape(-1, 2, 2)
    return np.flatnonzero(((xy.min(axis=1) <= high) & (xy.max(axis=1) >= low)).all(axis=1))
