import numpy as np
import pyarrow as pa
import pytest
import shapely

from scalewright.files.geometries import decode
from tests.support import random_scene


def shapes_of_every_kind(seed):
    polygons = random_scene(seed)[0].geometry.to_numpy()
    flat = [*polygons, *shapely.boundary(polygons), shapely.multipolygons(polygons[:3])]
    return np.array([*flat, *shapely.force_3d(flat, 7)])


@pytest.mark.parametrize("seed", range(3))
def test_measures_are_those_of_geos(seed):
    geometries = shapes_of_every_kind(seed)
    shapes = decode(pa.array(shapely.to_wkb(geometries, flavor="iso"))[1:])
    assert not len(shapes.unusual)
    assert (shapes.bounds == shapely.bounds(geometries[1:])).all()
    assert (shapes.vertices == shapely.get_num_coordinates(geometries[1:])).all()
    assert {"Polygon", "MultiPolygon Z", "LineString"} <= set(shapes.types)


@pytest.mark.parametrize("seed", range(3))
def test_whatever_the_damage_the_result_can_be_parsed_and_is_as_measured(seed):
    random = np.random.default_rng(seed)
    damaged = []
    for wkb in shapely.to_wkb(shapes_of_every_kind(seed), flavor="iso"):
        at = random.integers(5, 30)
        damaged += [wkb[:at], wkb + b"\0", wkb[:at] + random.bytes(1) + wkb[at + 1 :]]
    shapes = decode(pa.array(damaged))
    assert len(shapes.unusual) > len(damaged) * 0.6
    assert (shapes.vertices == shapely.get_num_coordinates(shapes.geometries)).all()
