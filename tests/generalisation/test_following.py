from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from scalewright import Guidance, Specification, generalise
from scalewright.lineage import LABELS
from scalewright.operators import OperatorModel, label, train
from scalewright.operators.scores import matthews_by_label
from tests.support import assert_accounted_for, assert_legible, houses, kotka, random_scene, row


@dataclass
class Advice:
    """The engine takes any model's word as plain numbers."""

    chances: np.ndarray

    def probabilities(self, survey, pool):
        return np.broadcast_to(self.chances, (len(survey), len(LABELS)))

    def notes(self, scale):
        return ()


def always(operator):
    return Advice(np.where(np.equal(LABELS, operator), 0.98, np.nan))


def test_a_row_is_merged_on_advice_unless_the_user_or_the_specification_says_no():
    source, merging = (
        houses(*row(12, 10)),
        {"scale": 25_000, "operator_model": always("aggregation")},
    )
    assert len(generalise(source, **merging).buildings) == 1
    for forbidding in (
        {"specification": Specification.default(aggregation={"merge_touching": False})},
        {"operators": "simplification,elimination,enlargement,typification,displacement"},
        {"guidance": Guidance(pd.DataFrame({"aggregation": 0.0}, index=source["id"]))},
    ):
        assert len(generalise(source, **merging, **forbidding).buildings) > 4


def test_no_opinion_leaves_the_map_as_it_is():
    buildings, roads = random_scene(3)
    plain, advised = (
        generalise(buildings, roads=roads, scale=25_000, operator_model=model)
        for model in (None, Advice(np.array([0.5, 0.5, np.nan, np.nan, 0.5])))
    )
    assert advised.buildings.equals(plain.buildings)


@pytest.mark.parametrize("seed", range(12))
def test_the_map_is_legible_whatever_a_model_says(seed):
    buildings, roads = random_scene(seed)
    random = np.random.default_rng(seed)
    chances = random.integers(2, size=(len(buildings) if seed % 2 else 1, len(LABELS))) * 1.0
    result = generalise(buildings, roads=roads, scale=25_000, operator_model=Advice(chances))
    assert_legible(result, roads)
    assert_accounted_for(result, len(buildings))


def test_a_steered_map_depends_on_neither_row_order_nor_workers():
    (buildings, roads), model = kotka(), OperatorModel.load()
    one = generalise(buildings, roads=roads, scale=50_000, operator_model=model)
    other = generalise(buildings[::-1], roads=roads, scale=50_000, operator_model=model, workers=2)
    assert one.buildings.equals(other.buildings)


@pytest.mark.parametrize("style", [{"merge_distance": 0.2}, {"merge_touching": False}])
def test_a_style_learnt_from_two_maps_closes_half_the_gap_elsewhere(style):
    (buildings, roads), specification = kotka(), Specification.default(aggregation=style)
    given = {"roads": roads, "scale": 50_000}
    eastings = buildings.bounds["minx"]
    west, east = buildings[eastings < eastings.median()], buildings[eastings > eastings.median()]
    styled = generalise(west, specification=specification, **given).buildings[["geometry"]]
    model = train(label(west, styled, **given), start_from=OperatorModel.load(), epochs=12)

    def applied(**options):
        return label(east, generalise(east, **given, **options), scale=50_000).truth()

    def gap(operators):
        scores = matthews_by_label(wanted, operators == 1).values()
        return 1 - np.mean([it for it in scores if it is not None])

    wanted = applied(specification=specification)
    assert gap(applied(operator_model=model)) < gap(applied()) / 2
