"""The raster of a scene: a channel each for the focal building, the others and the roads."""

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from scalewright.geometry.flat import coordinates, points_of
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Indices, Points
from scalewright.operators.paper.scenes import Scene

SIDE = 256


class BlockRaster:
    """All that the rasters of one scene share. North is up, and the shorter side is padded."""

    def __init__(self, scene: Scene) -> None:
        low, high = scene.bounds
        self._middle = (low + high) / 2
        self.pixel_m = max((high - low).real, (high - low).imag) / SIDE
        self._buildings = [_covered_by(*rings) for rings in self._rings(scene.buildings)]
        self._counts = np.bincount(np.concatenate(self._buildings), minlength=SIDE**2)
        draw = ImageDraw.Draw(roads := Image.new("L", (SIDE, SIDE)))
        for segment in self._pixels(scene.roads).reshape(-1, 4).tolist():
            draw.line(segment, 1)
        self._roads = np.asarray(roads).ravel()

    def around(self, focal: int) -> NDArray[np.bool_]:
        """The three channels, each of rows from north to south."""
        channels, own = np.zeros((3, SIDE**2), bool), self._buildings[focal]
        channels[0, own] = True
        channels[1] = self._counts
        channels[1, own] = self._counts[own] > 1
        channels[2] = self._roads
        return channels.reshape(3, SIDE, SIDE)

    @property
    def corners(self) -> Points:
        """In the scene: the north-west, the north-east and the south-west."""
        return self._middle + self.pixel_m * SIDE / 2 * np.array([-1 + 1j, 1 + 1j, -1 - 1j])

    def _pixels(self, points: Points) -> Indices:
        """The column and the row of each."""
        places = coordinates(np.conj(points - self._middle)) / self.pixel_m + SIDE / 2
        return places.clip(0, SIDE - 1).astype(np.int64)

    def _rings(self, polygons: Geometries) -> list[list[Indices]]:
        """The shell and the holes of each, in pixels."""
        rings, owners = shapely.get_rings(polygons, return_index=True)
        ends = shapely.get_num_coordinates(rings).cumsum()
        by_owner: list[list[Indices]] = [[] for _ in polygons]
        for owner, ring in zip(
            owners, np.split(self._pixels(points_of(rings)), ends[:-1]), strict=True
        ):
            by_owner[owner].append(ring)
        return by_owner


def _covered_by(shell: Indices, *holes: Indices) -> Indices:
    """A polygon's pixels, counted row by row. With those of its walls, so there is always one."""
    corner = shell.min(axis=0)
    width, height = (shell.max(axis=0) - corner + 1).tolist()
    draw = ImageDraw.Draw(patch := Image.new("L", (width, height)))
    draw.polygon((shell - corner).ravel().tolist(), 1)
    for hole in holes:
        draw.polygon((hole - corner).ravel().tolist(), 0, outline=1)
    rows, columns = np.frombuffer(patch.tobytes(), bool).reshape(height, width).nonzero()
    return (rows + corner[1]) * SIDE + columns + corner[0]
