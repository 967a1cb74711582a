"""True ground metres in any CRS.

Nothing is reprojected. Near any place a CRS differs from the ground by a linear stretch, which
is measured on a fixed lattice, so that it does not depend on the extent of the data.
"""

from functools import lru_cache

import geopandas as gpd
import numpy as np
import pandas as pd
from pyproj import CRS, Transformer

from scalewright.errors import InputError
from scalewright.geometry.vectors import Floats, Points

_EARTH_RADIUS_M = 6_378_137.0
_LATTICE_M = 2_000.0
_PROBE_M = 10.0


def require_crs(features: gpd.GeoDataFrame, name: str) -> CRS:
    if not isinstance(features, gpd.GeoDataFrame) or features.active_geometry_name is None:
        raise InputError(f"The {name} must be a GeoDataFrame with a geometry column.")
    if features.crs is None:
        raise InputError(
            f"The {name} have no coordinate reference system. "
            "Name it with --crs, such as --crs EPSG:25832, or in Python with set_crs()."
        )
    return features.crs


def nominal_metres(crs: CRS) -> float:
    """The metres in one unit of the CRS, where it is true to scale."""
    return float(
        crs.axis_info[0].unit_conversion_factor * (_EARTH_RADIUS_M if crs.is_geographic else 1)
    )


def stretch_at(crs: CRS, places: Points) -> tuple[Floats, Points]:
    """At each place, the a and b for which a step z in the CRS is a·z + b·conj(z) in metres.

    They are NaN where the CRS has no ground.
    """
    unit = nominal_metres(crs)
    if crs.geodetic_crs is None:
        return np.full(len(places), unit), np.zeros(len(places), complex)
    step = _LATTICE_M / unit
    cell, cells = pd.factorize(np.round(places / step))
    probes = (cells * step)[:, None] + np.array([0, 1, 1j]) * (_PROBE_M / unit)
    to_degrees, in_degrees = _to_geodetic(crs)
    longitude, latitude = np.multiply(to_degrees.transform(probes.real, probes.imag), in_degrees)
    geod = crs.get_geod()
    assert geod is not None
    with np.errstate(invalid="ignore"):
        # Three sides of a small triangle fix the metric, and its square root is the stretch.
        xx, yy, across = (
            (
                geod.inv(longitude[:, i], latitude[:, i], longitude[:, j], latitude[:, j])[2]
                * unit
                / _PROBE_M
            )
            ** 2
            for i, j in ((0, 1), (0, 2), (1, 2))
        )
        xy = (xx + yy - across) / 2
        trace = np.sqrt(xx + yy + 2 * np.sqrt(xx * yy - xy**2))
        a, b = trace / 2, ((xx - yy) / 2 + 1j * xy) / trace
        return np.where(a > 1.01 * abs(b), a, np.nan)[cell], b[cell]


def metres_per_unit(crs: CRS, x: float, y: float) -> tuple[float, float]:
    """The ground metres in one unit along x and along y, at a place."""
    (a,), (b,) = stretch_at(crs, np.array([complex(x, y)]))
    return float(abs(a + b)), float(abs(a - b))


@lru_cache(maxsize=16)
def _to_geodetic(crs: CRS) -> tuple[Transformer, float]:
    geodetic = crs.geodetic_crs
    assert geodetic is not None
    in_degrees = float(np.degrees(geodetic.axis_info[0].unit_conversion_factor))
    return Transformer.from_crs(crs.to_2d(), geodetic.to_2d(), always_xy=True), in_degrees
