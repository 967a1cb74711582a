"""A plane on which the distances between neighbouring villages are those on the ground."""

import geopandas as gpd
import numpy as np
import shapely
from pyproj import Proj, Transformer

from scalewright.ground import nominal_metres
from scalewright.villages.proximity.similarity import Matrix


class Plane:
    """The stereographic projection about the villages' middle, in metres and with north up.

    It keeps angles, so that however far the villages spread, the line halfway between two
    neighbours stays halfway.
    """

    def __init__(self, villages: gpd.GeoSeries) -> None:
        self._unit = nominal_metres(villages.crs)
        self._projection = None
        if villages.crs.geodetic_crs is None:
            return
        self._degrees = Transformer.from_crs(villages.crs, 4326, always_xy=True, force_over=True)
        west, south = villages.bounds.dropna().to_numpy()[:, :2].T
        longitude, latitude = self._degrees.transform(west, south)
        # As an angle, since a plain mean would fail across the antimeridian.
        middle = np.angle(np.exp(1j * np.radians(longitude)).sum(), deg=True)
        self._projection = Proj(proj="stere", lon_0=middle, lat_0=latitude.mean(), ellps="WGS84")

    def onto(self, shapes: np.ndarray) -> np.ndarray:
        return shapely.transform(shapes, self._projected)

    def back(self, shapes: np.ndarray, villages: np.ndarray) -> np.ndarray:
        """In the villages' CRS, each on the same side of the antimeridian as its village."""
        points, owners = shapely.get_coordinates(shapes, return_index=True)
        if self._projection is None:
            return shapely.set_coordinates(shapes.copy(), points / self._unit)
        own, _ = self._degrees.transform(*shapely.bounds(villages)[:, :2].T)
        longitude, latitude = self._projection(points[:, 0], points[:, 1], inverse=True)
        longitude += 360 * np.round((own[owners] - longitude) / 360)
        points = np.column_stack(self._degrees.transform(longitude, latitude, direction="INVERSE"))
        return shapely.set_coordinates(shapes.copy(), points)

    def _projected(self, points: Matrix) -> Matrix:
        if self._projection is None:
            return points * self._unit
        return np.column_stack(self._projection(*self._degrees.transform(*points.T)))
