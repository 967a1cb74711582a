import numpy as np
import pytest
import shapely

from scalewright.geometry.flat import Flat, as_polygons, flattened
from scalewright.geometry.morphology import closed, opened
from scalewright.geometry.outlines import polygons_of
from scalewright.geometry.overlay import LATTICE, overlay
from scalewright.geometry.parts import single_parts
from tests.support import box

NOTHING = np.empty((0, 2), complex)


def edges(shapes):
    return flattened(single_parts(np.array(shapes, object))[0]).edges


def shape(outline):
    polygons = [as_polygons(Flat(it, np.array([0, len(it)])))[0] for it in polygons_of(outline)]
    return shapely.union_all(shapely.make_valid(polygons))


def random_boxes(random, count, on_grid):
    # On a grid, nearly every edge overlaps another or ends on one.
    if on_grid:
        return [box(*random.integers(8, size=2), *random.integers(1, 4, 2)) for _ in range(count)]
    return [box(*random.uniform(0.1, 8, 4), random.uniform(0, 90)) for _ in range(count)]


@pytest.mark.parametrize("on_grid", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_union_and_difference_agree_with_geos(seed, on_grid):
    random = np.random.default_rng(seed)
    shapes, cutters = random_boxes(random, 15, on_grid), random_boxes(random, 3, on_grid)
    expected = shapely.union_all(shapes).difference(shapely.union_all(cutters))
    found = shape(overlay(edges(shapes), edges(cutters)))
    assert found.symmetric_difference(expected).area <= 2 * LATTICE * expected.length


def test_walls_shared_to_within_rounding_leave_no_crack():
    terrace = [shapely.affinity.rotate(box(k, 0, 1, 2 + k % 3), 31, (0, 0)) for k in range(40)]
    found = shape(closed(edges(terrace), 0.002, NOTHING))
    assert found.geom_type == "Polygon"
    assert not found.interiors
    assert found.area == pytest.approx(sum(it.area for it in terrace), rel=1e-3)


@pytest.mark.parametrize(("gap", "parts"), [(0.19, 1), (0.21, 2)])
def test_closing_fills_only_narrower_gaps_and_keeps_corners(gap, parts):
    found = shape(closed(edges([box(0, 0, 1, 1), box(1 + gap, 0, 1, 1)]), 0.2, NOTHING))
    assert shapely.get_num_geometries(found) == parts
    assert shapely.get_num_coordinates(found) == 5 * parts


@pytest.mark.parametrize(("width", "area"), [(0.19, 1.0), (0.21, 1.21)])
def test_opening_removes_only_narrower_wings(width, area):
    winged = box(0, 0, 1, 1).union(box(1, 0.3, 1, width))
    assert shape(opened(edges([winged]), 0.2, NOTHING)).area == pytest.approx(area, abs=1e-3)
