"""What the specification's rules about attributes do to the map."""

import pytest

from scalewright import Specification, generalise
from scalewright.errors import SpecificationError
from tests.support import assert_legible, box, closed_block, houses, row, streets


def run(source, roads=None, scale=25_000, **sections):
    return generalise(
        source, roads=roads, scale=scale, specification=Specification.default(**sections)
    )


def test_a_protected_building_is_not_absorbed_by_its_block():
    buildings, roads = closed_block()
    buildings["use"] = ["Chapel" if it == 9 else "home" for it in buildings["id"]]
    result = run(buildings, roads, buildings={"protected": {"USE": ["chapel"]}})
    chapel = result.buildings[result.buildings["use"] == "Chapel"]
    assert chapel["source_count"].tolist() == [1]
    assert len(result.buildings) == 2
    assert_legible(result, roads)


def test_protection_wins_over_legibility_and_is_listed():
    source = houses(box(0, 3, 6, 6), use=["shrine"])
    roads = streets([(-200, 0), (200, 0)], [(-200, 12), (200, 12)])
    assert run(source, roads).eliminated["reason"].tolist() == ["too_small"]
    result = run(source, roads, buildings={"protected": {"use": ["shrine"]}})
    assert result.eliminated.empty
    assert result.conflicts[["fault", "cause"]].to_numpy().tolist() == [["on_road", "protected"]]


def test_the_more_important_of_two_gets_the_room():
    source = houses(box(0, 20, 9, 9), box(11, 20, 7, 7), building=["house", "chapel"])
    roads = streets([(-12, 4), (32, 4), (32, 44), (-12, 44), (-12, 4)])
    assert run(source, roads, scale=30_000).buildings["building"].tolist() == ["chapel"]
    unranked = run(source, roads, scale=30_000, buildings={"importance": {}})
    assert unranked.buildings["building"].tolist() == ["house"]


@pytest.mark.parametrize(
    ("sections", "count"),
    [
        ({}, 1),
        ({"buildings": {"keep_apart": {"use": [["mill", "works"]]}}}, 2),
        ({"buildings": {"keep_apart": {"use": ["mill", "works"]}}}, 3),
        ({"aggregation": {"merge_touching": False}}, 3),
    ],
)
def test_touching_buildings_merge_unless_they_must_not(sections, count):
    result = run(houses(*row(3, 30, width=30, depth=30), use=["home", "mill", "works"]), **sections)
    assert len(result.buildings) == count
    assert_legible(result)


def test_the_merge_distance_turns_a_typified_row_into_one_bar():
    source = houses(*row(12, 10))
    assert run(source).buildings["operators"].str.contains("typification").all()
    (operators,) = run(source, aggregation={"merge_distance": 0.2}).buildings["operators"]
    assert "aggregation" in operators


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("largest", "2"),
        ("sum", 8),
        ("mean", 3),
        ("min", 2),
        ("max", 6),
        ("list", "2;6"),
        ("common", None),
    ],
)
def test_attribute_rules(rule, expected):
    source = houses(
        box(0, 0, 30, 20), box(30, 0, 10, 20), box(40, 0, 5, 20), floors=["2", "6", None]
    )
    floors = run(source, buildings={"attributes": {"floors": rule}}).buildings["floors"]
    assert floors.dropna().tolist() == ([] if expected is None else [pytest.approx(expected)])


def test_a_sum_is_conserved_through_typification():
    source = houses(*row(20, 10), dwellings=[3] * 20)
    result = run(source, buildings={"attributes": {"dwellings": "sum"}})
    assert result.buildings["dwellings"].sum() == pytest.approx(60)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"protected": {"usage": ["x"]}}, "'usage'"),
        ({"importance": {"usage": {"x": 1}}}, "'usage'"),
        ({"attributes": {"use": "sum"}}, "needs numbers"),
    ],
)
def test_a_rule_that_cannot_apply_is_an_error(rules, message):
    with pytest.raises(SpecificationError, match=message):
        run(houses(box(0, 0, 9, 9), use=["home"]), buildings=rules)
