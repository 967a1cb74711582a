"""The graph of a scene: buildings joined to their Delaunay neighbours, and to points on roads."""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import Delaunay

from scalewright.geometry.flat import coordinates, points_of
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Floats, Indices, Outline, Points
from scalewright.operators.paper.cells import Cells
from scalewright.operators.paper.scenes import Scene

FEATURES = (
    *("x", "y", "area", "perimeter", "convexity", "rectangular_index"),
    *("cell_area", "impact_ratio", "box_orientation", "wall_orientation"),
)
_DECIMALS = 3
_COLLINEAR_M = 0.005


class BlockGraph(NamedTuple):
    """All that the graphs of one scene share: they differ only in which building is focal."""

    buildings: Floats  # the `FEATURES` of each
    links: Indices  # a row for each ordered pair of neighbours
    link_lengths: Floats  # in metres
    roads: Floats  # the x and y of each road node
    road_owners: Indices  # the one building that each is joined to
    road_lengths: Floats


class _Rectangles(NamedTuple):
    """Minimum bounding rectangles, with their longer and their shorter side as vectors."""

    centres: Points
    majors: Points
    minors: Points


def graph_of(scene: Scene) -> BlockGraph:
    centroids = points_of(shapely.centroid(scene.buildings))
    rectangles, cells = _rectangles_of(scene.buildings), Cells(scene)
    links = _neighbours(centroids)
    road_nodes, owners = _road_nodes(rectangles, scene.roads, cells)
    features = np.c_[_in_box(centroids, scene), _measures(scene, rectangles, cells.areas())]
    return BlockGraph(
        features.astype(np.float32),
        links.astype(np.int16),
        abs(centroids[links[:, 0]] - centroids[links[:, 1]]).astype(np.float32),
        _in_box(road_nodes, scene).astype(np.float32),
        owners,
        abs(road_nodes - centroids[owners]).astype(np.float32),
    )


def _in_box(points: Points, scene: Scene) -> Floats:
    low, high = scene.bounds
    return coordinates(points - low) / [(high - low).real, (high - low).imag]


def _measures(scene: Scene, rectangles: _Rectangles, cell_areas: Floats) -> Floats:
    """The features after x and y."""
    buildings, lengths, widths = scene.buildings, abs(rectangles.majors), abs(rectangles.minors)
    areas, perimeters = shapely.area(buildings), shapely.length(buildings)
    return np.c_[
        areas / areas.max(),
        perimeters / perimeters.max(),
        areas / shapely.area(shapely.convex_hull(buildings)),
        np.sqrt(areas / (lengths * widths)) * 2 * (lengths + widths) / perimeters,
        cell_areas / scene.block.area,
        # A building that is overlapped, or lies across the road, can be larger than its cell.
        areas / np.maximum(cell_areas, areas),
        _share_of_turn(rectangles.majors**2),
        _share_of_turn(_wall_grains(buildings)),
    ]


def _share_of_turn(directions: Points) -> Floats:
    # Rounded, so that due east is never a whole turn.
    return (np.angle(directions) / (2 * np.pi)).round(4) % 1


def _wall_grains(buildings: Geometries) -> Points:
    """The sum of each one's walls, with angles taken four times so that right angles agree."""
    xy, owners = shapely.get_coordinates(shapely.get_exterior_ring(buildings), return_index=True)
    walls = np.diff(xy @ [1, 1j]) * (owners[1:] == owners[:-1])
    grains = np.zeros(len(buildings), complex)
    np.add.at(grains, owners[1:], abs(walls) * np.exp(4j * np.angle(walls)))
    return grains


def _rectangles_of(buildings: Geometries) -> _Rectangles:
    corners = points_of(shapely.oriented_envelope(buildings)).reshape(-1, 5)
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 1]
    sides = np.where(abs(first) >= abs(second), [first, second], [second, first])
    return _Rectangles(corners[:, :4].mean(axis=1), *sides)


def _neighbours(centroids: Points) -> Indices:
    """Buildings with one centroid are neighbours, and share all their other neighbours."""
    sites, site_of = np.unique(centroids.round(_DECIMALS), return_inverse=True)
    tails, heads = _delaunay_edges(sites)
    are_joined = np.eye(len(sites), dtype=bool)
    are_joined[tails, heads] = are_joined[heads, tails] = True
    return np.argwhere(are_joined[site_of][:, site_of] & ~np.eye(len(centroids), dtype=bool))


def _delaunay_edges(sites: Points) -> tuple[Indices, Indices]:
    """Sites on one line have no triangles, and make a chain."""
    offsets = sites - sites[0]
    offsets *= np.exp(-1j * np.angle(offsets[abs(offsets).argmax()]))
    if abs(offsets.imag).max() < _COLLINEAR_M:
        chain = offsets.real.argsort()
        return chain[:-1], chain[1:]
    triangles = Delaunay(coordinates(sites)).simplices
    return triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()


def _road_nodes(rectangles: _Rectangles, roads: Outline, cells: Cells) -> tuple[Points, Indices]:
    """Where the axes of each building meet a road within its own cell, and whose each is."""
    count = len(rectangles.centres)
    centres = np.tile(rectangles.centres, 2)
    axes = np.append(rectangles.majors, rectangles.minors)
    # How far each end of each segment is to the left of each axis.
    tails, heads = (((end - centres[:, None]) / axes[:, None]).imag for end in roads.T)
    axis, road = np.nonzero((tails > 0) != (heads > 0))
    shares = tails[axis, road] / (tails[axis, road] - heads[axis, road])
    points = roads[road, 0] + shares * (roads[road, 1] - roads[road, 0])
    is_own = cells.owners_at(points) == axis % count
    return points[is_own], axis[is_own] % count
