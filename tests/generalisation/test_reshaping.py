import geopandas as gpd
import numpy as np
import pytest
import shapely

from scalewright import Guidance, generalise, resunet
from scalewright.errors import InputError
from scalewright.operators import OperatorModel
from scalewright.resunet import ShapeModel
from tests.support import (
    assert_accounted_for,
    assert_legible,
    box,
    closed_block,
    houses,
    kotka,
    random_scene,
)


def drawn(buildings, **others):
    return generalise(buildings, scale=10_000, shape_model=ShapeModel.load(), **others)


def porched(x=0):
    return box(x, 0, 14, 10).union(box(x + 5, -1.5, 2, 2))


def suburb():
    buildings, roads = kotka()
    centre = buildings.geometry.iloc[1_000].centroid
    return buildings.iloc[shapely.distance(buildings.geometry.array, centre).argsort()[:150]], roads


class Proposing:
    """A shaper that proposes the same outline for every footprint."""

    def __init__(self, outline):
        self.outline = outline

    def outlines(self, survey, pool, progress):
        return np.full(len(survey.footprints), self.outline, object)


@pytest.mark.parametrize("seed", range(4))
def test_whatever_the_network_draws_the_map_is_legible_and_accounted_for(seed):
    buildings, roads = random_scene(seed)
    result = drawn(buildings, roads=roads)
    assert_legible(result, roads)
    assert_accounted_for(result, len(buildings))


def test_the_lineage_credits_what_the_network_did():
    result = drawn(houses(porched(), box(100, 0, 14, 10), box(200, 0, 9, 9), box(210, 0, 9, 9)))
    operators = result.lineage.set_index("source_id")["operators"]
    assert operators[[0, 1]].tolist() == ["simplification", ""]
    assert "aggregation" in operators[2]
    assert box(100, 0, 14, 10).equals(result.buildings.cx[90:130, :].geometry.item())


def test_overlapping_predictions_of_a_merged_group_become_one_building():
    own = resunet.predict(houses(box(0, 0, 9, 9), box(10, 0, 9, 9), box(20, 0, 9, 9), porched(40)))
    assert own["source_ids"].tolist() == [[0, 1, 2], [3]]
    assert shapely.get_num_coordinates(own.geometry.array).tolist() == [5, 5]
    [block] = resunet.predict(closed_block()[0]).geometry
    assert len(block.interiors) == 1


def test_without_aggregation_the_network_merges_nothing():
    pair = houses(box(0, 0, 9, 9), box(10, 0, 9, 9))
    assert len(resunet.predict(pair, operators="simplification")) == 2
    assert len(drawn(pair, operators="simplification, displacement").buildings) == 2


def test_the_map_owes_nothing_to_the_order_of_the_rows_or_to_the_workers():
    buildings, roads = suburb()
    first = drawn(buildings, roads=roads).buildings["building_id"]
    again = drawn(buildings.sample(frac=1, random_state=0), roads=roads, workers=2)
    assert set(first) == set(again.buildings["building_id"])
    assert set(first) != set(
        generalise(buildings, scale=10_000, roads=roads).buildings["building_id"]
    )


def test_it_combines_with_an_operator_model_and_with_pins():
    buildings, pin = houses(porched(), porched(50)), porched().buffer(1, join_style="mitre")
    guidance = Guidance(pins=gpd.GeoSeries([pin], index=[0]))
    shapes = drawn(buildings, guidance=guidance, operator_model=OperatorModel.load()).buildings
    assert shapes.geometry[0].equals(pin)
    assert shapely.get_num_coordinates(shapes.geometry[1]) == 5


@pytest.mark.parametrize(
    ("outline", "operators", "credited"),
    [
        (box(-1, -1, 12, 12), None, "simplification,enlargement"),
        (box(2, 0, 10, 10), None, "simplification,displacement"),
        (box(-1, -1, 12, 12), "simplification", ""),
        (box(2, 0, 10, 10), "simplification", ""),
        (box(0, 0, 16, 10), None, ""),
    ],
)
def test_a_proposal_keeps_to_the_reach_and_to_the_operators(outline, operators, credited):
    house = box(0, 0, 10, 10)
    result = generalise(
        houses(house), scale=10_000, operators=operators, shape_model=Proposing(outline)
    )
    assert result.lineage["operators"].item().replace(" ", "") == credited
    assert result.buildings.geometry[0].equals(outline if credited else house)


def test_a_map_with_nothing_to_draw_and_a_vast_building_still_work():
    assert drawn(houses(None, shapely.Point(0, 0))).buildings.empty
    assert len(drawn(houses(box(0, 0, 5_000, 3_000))).buildings) == 1


def test_another_scale_is_refused_and_so_is_a_map_without_simplification():
    with pytest.raises(InputError, match="1:10,000, not 1:25,000"):
        generalise(houses(porched()), scale=25_000, shape_model=ShapeModel.load())
    with pytest.raises(InputError, match="Add simplification"):
        drawn(houses(porched()), operators="displacement")
