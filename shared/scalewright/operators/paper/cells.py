"""Each building's Voronoi cell: the ground that is nearer to a vertex of it than of any other."""

from itertools import chain

import numpy as np
import shapely
from scipy.spatial import KDTree, Voronoi

from scalewright.geometry.flat import coordinates, points_of
from scalewright.geometry.vectors import Floats, Indices, Points
from scalewright.operators.paper.scenes import Scene

# Vertices are drawn this far inwards, so that buildings with a shared corner each have their own.
_INSET_M = 0.05
_DECIMALS = 3


class Cells:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        xy, owners = shapely.get_coordinates(scene.buildings, return_index=True)
        vertices = xy @ [1, 1j]
        inwards = points_of(shapely.point_on_surface(scene.buildings))[owners] - vertices
        vertices += inwards * _INSET_M / np.maximum(abs(inwards), 2 * _INSET_M)
        self._seeds, first = np.unique(vertices.round(_DECIMALS), return_index=True)
        self._owners = owners[first]

    def owners_at(self, points: Points) -> Indices:
        return self._owners[KDTree(coordinates(self._seeds)).query(coordinates(points))[1]]

    def areas(self) -> Floats:
        """Of each building's cell, within the block."""
        block, parts = self._scene.block, self._cells_of_seeds()
        shapely.prepare(block)
        is_cut = ~shapely.contains_properly(block, parts)
        parts[is_cut] = shapely.intersection(parts[is_cut], block)
        areas = np.bincount(self._owners, shapely.area(parts), len(self._scene.buildings))
        return areas.astype(np.float64)

    def _cells_of_seeds(self) -> np.ndarray:
        # Four more seeds, too far off to own any of the block, close the outermost cells.
        low, high = self._scene.bounds
        guards = (low + high) / 2 + 2 * abs(high - low) * np.array([1, 1j, -1, -1j])
        diagram = Voronoi(coordinates(np.append(self._seeds, guards)))
        regions = [diagram.regions[it] for it in diagram.point_region[: len(self._seeds)]]
        corners = diagram.vertices[list(chain.from_iterable(regions))]
        seeds = np.repeat(np.arange(len(regions)), list(map(len, regions)))
        # A hull is valid however its corners were rounded.
        return shapely.convex_hull(shapely.linestrings(corners, indices=seeds))
