import numpy as np
import pytest
import shapely

from scalewright.geometry.flat import as_polygons, flattened, measures
from scalewright.geometry.parts import single_parts
from tests.support import box, random_scene


@pytest.mark.parametrize("seed", range(5))
def test_polygons_survive_flattening_and_are_measured_as_by_geos(seed):
    polygons = single_parts(random_scene(seed)[0].geometry.to_numpy())[0]
    polygons = polygons[shapely.is_valid(polygons)]
    flat = flattened(polygons)
    areas, anchors, _, _ = measures(*flat)
    assert shapely.equals(as_polygons(flat), polygons).all()
    assert areas == pytest.approx(shapely.area(polygons))
    assert shapely.contains_xy(polygons, anchors.real, anchors.imag).all()


def test_the_hash_ignores_how_a_ring_was_digitised_and_never_changes():
    repeated = shapely.Polygon([(2, 1), (2, 1), (2, 0), (0, 0), (0, 1), (2, 1), (2, 1)])
    hashes = measures(*flattened(np.array([box(0, 0, 2, 1), repeated, box(0, 0, 1, 2)])))[3]
    assert hashes[0] == hashes[1] != hashes[2]
    assert hashes[0] == 0xA5EB1CA4FD9ECF6A
