import numpy as np
import pytest
import shapely
from shapely import affinity

import scalewright
from scalewright import Specification
from tests.support import box, corner_angles, houses, row, streets, wall_lengths


def simplified(shape, scale=25_000):
    (result,) = scalewright.simplify(houses(shape), scale=scale).geometry
    return result


@pytest.mark.parametrize("seed", range(30))
def test_simplification_keeps_right_angles_and_area(seed):
    random = np.random.default_rng(seed)
    wings = [box(*random.uniform(-4, 28, 2), *random.uniform(5, 12, 2)) for _ in range(6)]
    source = affinity.rotate(shapely.union_all([box(0, 0, 36, 30), *wings]), random.uniform(0, 90))
    result = simplified(source)
    assert wall_lengths(result).min() >= 6.25
    assert corner_angles(result) == pytest.approx(90, abs=0.5)
    assert result.area == pytest.approx(source.area, rel=0.05)


def test_simplification_leaves_a_legible_building_exactly_as_it_is():
    source = affinity.rotate(box(0, 0, 40, 15).union(box(0, 0, 15, 40)).simplify(0), 17)
    assert simplified(source).normalize().equals_exact(source.normalize(), 0)


def test_simplification_keeps_a_courtyard_and_fills_a_light_well():
    source = box(0, 0, 60, 40).difference(box(10, 10, 20, 20)).difference(box(45, 20, 3, 3))
    (courtyard,) = simplified(source).interiors
    assert shapely.Polygon(courtyard).area == pytest.approx(400, rel=0.01)


@pytest.mark.parametrize("radius", [6, 15, 60])
def test_simplification_keeps_a_round_building_round(radius):
    source = shapely.Point(0, 0).buffer(radius)
    result = simplified(source)
    assert corner_angles(result).max() < 19
    assert result.symmetric_difference(source).area < 0.02 * source.area


@pytest.mark.parametrize("angle", [10, 25, 45])
def test_simplification_finds_the_walls_behind_a_staircase(angle):
    house = box(0, 0, 30, 16, angle)
    x, y = np.mgrid[-20:50:0.5, -20:40:0.5].reshape(2, -1)
    inside = shapely.contains_xy(house, x + 0.25, y + 0.25)
    result = simplified(shapely.union_all(shapely.box(x, y, x + 0.5, y + 0.5)[inside]), 10_000)
    assert len(corner_angles(result)) == 4
    assert result.symmetric_difference(house).area < 0.05 * house.area


def test_enlargement_keeps_place_and_direction():
    small, large = box(0, 0, 14, 4, 30), box(100, 0, 20, 20)
    result = scalewright.enlarge(houses(small, large), scale=25_000).set_index("id")
    grown = result.geometry[0]
    assert sorted(wall_lengths(grown)) == pytest.approx([8.75, 8.75, 14, 14], rel=0.005)
    assert grown.buffer(0.01).contains(small)
    assert result.geometry[1].equals(large)
    assert result["operators"].to_dict() == {0: "enlargement", 1: ""}


def test_enlargement_reaches_a_least_area():
    specification = Specification.default(legibility={"min_area": 0.16})
    result = scalewright.enlarge(houses(box(0, 0, 9, 9)), scale=25_000, specification=specification)
    assert result.area.item() == pytest.approx(100, rel=0.01)


def test_elimination_drops_a_shed_but_not_an_isolated_one():
    source = houses(box(0, 0, 20, 20), box(26, 0, 3, 3), box(900, 0, 3, 3))
    result = scalewright.eliminate(source, scale=25_000)
    assert sorted(result["id"]) == [0, 2]
    assert result.area.sum() == pytest.approx(409)


@pytest.mark.parametrize(("merge_distance", "count"), [(0.03, 2), (0.2, 1)])
def test_aggregation_merges_within_the_merge_distance(merge_distance, count):
    specification = Specification.default(aggregation={"merge_distance": merge_distance})
    source = houses(box(0, 0, 10, 10), box(10, 0, 10, 10), box(23, 0, 10, 10))
    result = scalewright.aggregate(source, scale=25_000, specification=specification)
    assert len(result) == count
    assert result.union_all().buffer(0.01).contains(source.union_all())


@pytest.mark.parametrize("scale", [25_000, 50_000])
def test_typification_keeps_the_row_its_spacing_and_its_ends(scale):
    source = houses(*row(20, 10))
    result = scalewright.typify(source, scale=scale)
    centres = result.centroid
    assert 4 < len(result) < 20
    assert np.ptp(centres.y) < 0.01
    assert np.ptp(np.diff(np.sort(centres.x))) < 0.01
    assert result.total_bounds[[0, 2]] == pytest.approx(source.total_bounds[[0, 2]], abs=2)
    assert (result["operators"] == "typification").all()


def test_typification_follows_a_bend():
    source = houses(*(affinity.rotate(box(-3.5, 150, 7, 12), a, (0, 0)) for a in range(0, 90, 4)))
    result = scalewright.typify(source, scale=25_000)
    assert len(result) < len(source)
    assert result.centroid.distance(shapely.Point(0, 0)).to_numpy() == pytest.approx(156, abs=2.5)


def test_typification_leaves_a_row_with_room_alone():
    source = houses(*row(8, 20, width=10))
    assert scalewright.typify(source, scale=25_000).union_all().equals(source.union_all())


def test_displacement_shares_the_move_and_keeps_the_shapes():
    source = houses(box(0, 0, 12, 12), box(14, 0, 12, 12))
    result = scalewright.displace(source, scale=25_000).set_index("id").sort_index()
    assert result.geometry[0].distance(result.geometry[1]) >= 5
    assert result.area.to_numpy() == pytest.approx(144)
    assert (result.centroid.x - source.centroid.x).to_numpy() == pytest.approx([-1.5, 1.5], abs=0.2)


@pytest.mark.parametrize("y", [-10, -7, -5, -2, 1])
def test_displacement_never_crosses_a_road(y):
    source, road = houses(box(0, y, 12, 12)), streets([(-50, 0), (50, 0)])
    (result,) = scalewright.displace(source, roads=road, scale=25_000).geometry
    assert result.distance(road.geometry[0]) >= 8.75
    assert np.sign(result.centroid.y) == np.sign(y + 6)
