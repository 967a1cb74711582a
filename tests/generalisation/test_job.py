"""What holds of every map: legible, accounted for, and the same however it was computed."""

import itertools

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import scalewright
from scalewright import generalise
from scalewright.errors import InputError
from scalewright.parameters import OPERATORS
from tests.support import (
    assert_accounted_for,
    assert_legible,
    box,
    closed_block,
    helsinki,
    houses,
    random_scene,
    row,
    streets,
)

TABLES = ("buildings", "lineage", "eliminated", "conflicts")


@pytest.mark.parametrize("seed", range(60))
def test_any_scene_becomes_legible(seed):
    buildings, roads = random_scene(seed)
    scale = (10_000, 17_500, 25_000, 50_000)[seed % 4]
    result = generalise(buildings, roads=roads, scale=scale)
    assert_legible(result, roads)
    assert_accounted_for(result, len(buildings))
    links = result.lineage.merge(result.buildings, on="building_id")
    sources = buildings.make_valid().to_numpy()[links["source_id"]]
    assert shapely.distance(sources, links["geometry"]).max() <= 0.5 * scale / 1000


@pytest.mark.parametrize("scale", [10_000, 25_000, 50_000, 100_000])
def test_a_real_city_centre_passes_the_check(scale):
    buildings, roads = helsinki()
    result = generalise(buildings, roads=roads, scale=scale)
    assert_legible(result)
    assert_accounted_for(result, len(buildings))
    assert scalewright.check(result.buildings, roads=roads, scale=scale).empty


@pytest.mark.parametrize("used", list(itertools.product([False, True], repeat=6)), ids=str)
def test_only_the_chosen_operators_are_used(used):
    operators = list(itertools.compress(OPERATORS, used))
    buildings, roads = random_scene(len(operators))
    result = generalise(buildings, roads=roads, scale=25_000, operators=operators)
    assert_accounted_for(result, len(buildings))
    assert result.buildings.is_valid.all()
    assert set(",".join(result.buildings["operators"]).split(",")) <= {"", *operators}
    assert "elimination" in operators or result.eliminated.empty
    assert set(result.conflicts["cause"]) <= {"operator_off"}


def test_row_order_ring_direction_and_workers_change_nothing():
    buildings, roads = (
        pd.concat(
            [it.assign(id=it["id"] + f"/{k}", geometry=it.translate(3000 * k)) for k in range(36)]
        )
        for it in helsinki()
    )
    first = generalise(buildings, roads=roads, scale=25_000)
    buildings, roads = (it.sample(frac=1, random_state=0) for it in (buildings, roads))
    roads = roads.set_geometry(roads.reverse())
    second = generalise(buildings, roads=roads, scale=25_000, workers=3)
    for table in TABLES:
        pd.testing.assert_frame_equal(
            getattr(first, table), getattr(second, table), check_exact=True
        )
    assert first.buildings.to_wkb().equals(second.buildings.to_wkb())


def test_a_change_in_one_block_leaves_the_others_as_they_were():
    grid = [[(0, k), (400, k)] for k in range(0, 401, 100)]
    roads = streets(*grid, *([point[::-1] for point in line] for line in grid))
    corners = np.random.default_rng(0).uniform(2, 85, (25, 2))
    blocks = itertools.product(range(0, 400, 100), repeat=2)
    buildings = houses(*(box(x + a, y + b, 8, 11) for x, y in blocks for a, b in corners))
    changed_block = box(100, 100, 100, 100)
    edited = pd.concat([buildings.drop(index=130), houses(box(140, 140, 30, 20), id=[999])])

    before, after = (
        generalise(it, roads=roads, scale=25_000).buildings for it in (buildings, edited)
    )
    assert not before.equals(after)
    before, after = (
        it[~it.within(changed_block)].to_wkb().reset_index(drop=True) for it in (before, after)
    )
    assert before.equals(after)


def test_a_closed_block_keeps_its_fronts_and_its_courtyard():
    buildings, roads = closed_block()
    for scale in (10_000, 25_000, 50_000):
        result = generalise(buildings, roads=roads, scale=scale)
        (block,) = result.buildings.geometry
        (courtyard,) = block.interiors
        assert_legible(result, roads)
        assert len(block.exterior.coords) == len(courtyard.coords) == 5
        assert block.distance(roads.geometry[0]) < max(4.1, 0.38 * scale / 1000)


@pytest.mark.parametrize(("scale", "kinds"), [(10_000, {"building"}), (50_000, {"built_up"})])
def test_a_block_too_dense_for_its_houses_becomes_a_built_up_area(scale, kinds):
    places = itertools.product(range(6, 115, 12), repeat=2)
    result = generalise(
        houses(*(box(x, y, 9, 9) for x, y in places)), roads=closed_block(130)[1], scale=scale
    )
    assert set(result.buildings["kind"]) == kinds
    assert result.eliminated.empty


def test_a_typified_row_has_many_to_many_lineage():
    result = generalise(houses(*row(20, 10)), roads=streets([(-20, 0), (220, 0)]), scale=25_000)
    assert result.eliminated.empty
    assert result.lineage["source_id"].duplicated().any()
    assert result.lineage["building_id"].duplicated().any()


def test_a_hall_across_a_road_is_drawn_on_both_sides_but_not_over_a_tunnel():
    hall, line = houses(box(0, -40, 50, 80)), [(-50, 0), (100, 0)]
    assert len(generalise(hall, roads=streets(line), scale=25_000).buildings) == 2
    over_tunnel = generalise(hall, roads=streets(line, tunnel="yes"), scale=25_000)
    assert over_tunnel.buildings.geometry[0].equals(hall.geometry[0])


def test_a_dead_end_and_a_railway_are_kept_clear():
    dead_end, rail = streets([(-60, 20), (30, 20)]), streets([(-60, 62), (100, 62)])
    barriers = [scalewright.Barrier(rail, 0.8)]
    result = generalise(
        houses(box(0, -20, 80, 80)), roads=dead_end, barriers=barriers, scale=25_000
    )
    assert_legible(result, dead_end)
    assert result.buildings.distance(rail.geometry[0]).item() >= 12.5


def test_an_isolated_farm_is_kept_at_any_scale():
    farm = houses(box(0, 0, 5, 4), box(8, 0, 3, 3))
    assert len(generalise(farm, scale=100_000).buildings) == 1


@pytest.mark.parametrize("crs", [4326, 3857, 3035, 2263, 4807, 32635])
def test_lengths_are_ground_metres_in_any_crs(crs):
    home = 32618 if crs == 2263 else 3067
    x, y = (600_000, 4_500_000) if crs == 2263 else (385_000, 6_672_000)
    hut = gpd.GeoDataFrame(geometry=[box(x, y, 4, 14, 30)], crs=home)
    result = generalise(hut.to_crs(crs), scale=25_000).buildings
    assert result.crs == crs
    expected = generalise(hut, scale=25_000).buildings.geometry[0]
    assert result.to_crs(home).geometry[0].hausdorff_distance(expected) < 0.02


def test_no_crs_is_an_error_that_names_the_remedy():
    with pytest.raises(InputError, match="--crs"):
        generalise(houses(box(0, 0, 9, 9)).set_crs(None, allow_override=True), scale=25_000)


def test_metres_declared_as_degrees_are_refused():
    wrong = houses(*row(9, 20, y=5e6)).set_crs(4326, allow_override=True)
    with pytest.raises(InputError, match="probably wrong"):
        generalise(wrong, scale=25_000)


def test_an_empty_layer_gives_empty_tables():
    result = generalise(houses(), roads=streets([(0, 0), (9, 9)]), scale=25_000)
    assert all(getattr(result, table).empty for table in TABLES)
    assert result.summary()["sources"] == 0


def test_progress_ends_at_the_total():
    calls = []
    generalise(houses(*row(5, 30)), scale=25_000, progress=lambda *it: calls.append(it))
    assert calls[-1] == (5, 5)
