import pytest
import shapely

from scalewright import check
from tests.support import box, houses, streets

HALL = box(0, 0, 60, 40)
# A shape with one fault at 1:25,000, and where that is.
FAULTY = {
    "too_small": (box(0, 0, 30, 7), (15, 3.5)),
    "short_wall": (HALL.union(box(30, 40, 30, 2)), (30, 41)),
    "spike": (shapely.Polygon([(0, 0), (100, 0), (0, 40)]), (100, 0)),
    "neck": (HALL.difference(box(20, 3, 20, 40)), (20, 1.5)),
    "slit": (HALL.difference(shapely.Polygon([(29, 40), (22, 10), (38, 10), (31, 40)])), (30, 40)),
}


@pytest.mark.parametrize("crs", [None, 4326])
@pytest.mark.parametrize("fault", FAULTY)
def test_a_fault_is_found_and_located(fault, crs):
    shape, place = FAULTY[fault]
    source = houses(shape)
    found = check(source.to_crs(crs or source.crs), scale=25_000).to_crs(source.crs)
    assert found["fault"].tolist() == [fault]
    assert found.distance(shapely.Point(place)).item() < (21 if fault == "neck" else 1)


def test_gaps_name_both_parties():
    source = houses(HALL, box(63, 0, 20, 20), box(0, 70, 20, 20), id=["a", "b", "c"])
    found = check(source, roads=streets([(-50, 95), (50, 95)]), scale=25_000).set_index("fault")
    assert set(found.loc["too_close", ["building_id", "other_id"]]) == {"a", "b"}
    assert found.loc["on_road", "building_id"] == "c"
    assert len(found) == 2


def test_buildings_that_touch_are_checked_as_one():
    assert check(houses(*(box(5 * k, 0, 5, 12) for k in range(6))), scale=25_000).empty


def test_a_curve_is_not_a_run_of_short_walls():
    assert check(houses(shapely.Point(0, 0).buffer(20)), scale=25_000).empty


def test_an_invalid_polygon_is_a_fault():
    bow_tie = shapely.Polygon([(0, 0), (80, 80), (80, 0), (0, 80)])
    assert "invalid" in set(check(houses(bow_tie), scale=25_000)["fault"])


def test_an_empty_map_has_no_faults():
    assert check(houses(), scale=25_000).empty


def test_each_place_at_fault_in_one_shape_is_listed():
    comb = shapely.union_all([box(0, 0, 300, 40), *(box(x, 40, 10, 2) for x in (30, 130, 230))])
    found = check(houses(comb), scale=25_000)
    assert sorted(found.geometry.x // 100) == [0, 1, 2]
