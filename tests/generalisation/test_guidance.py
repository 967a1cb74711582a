import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

from scalewright import Guidance, generalise
from scalewright.errors import InputError
from scalewright.parameters import OPERATORS
from tests.support import (
    assert_accounted_for,
    assert_legible,
    box,
    houses,
    random_scene,
    row,
    streets,
)


def preferring(source, **values):
    guidance = Guidance(preferences=pd.DataFrame(values, index=source["id"]))
    return generalise(source, scale=25_000, guidance=guidance)


def test_preferences_choose_between_merging_and_typifying():
    source = houses(*row(12, 10))
    assert len(preferring(source, aggregation=1.0).buildings) == 1
    assert preferring(source, aggregation=0.5).buildings.equals(
        generalise(source, scale=25_000).buildings
    )


def test_only_a_firm_preference_keeps_touching_houses_apart():
    terrace = houses(*row(6, 20, width=20))
    assert len(preferring(terrace, aggregation=0.3).buildings) == 1
    assert "aggregation" not in "".join(preferring(terrace, aggregation=0.1).buildings["operators"])


def test_preferences_keep_or_drop_a_building():
    source = houses(box(0, 0, 20, 20), box(30, 0, 3, 3), box(-18, 0, 10, 10))
    assert preferring(source, elimination=0.5).eliminated["source_id"].tolist() == [1]
    dropped = preferring(source, elimination=[0.5, 0.0, 1.0]).eliminated
    assert dropped[["source_id", "reason"]].to_numpy().tolist() == [[2, "preference"]]


def test_one_member_s_preference_does_not_drop_a_terrace():
    source = houses(box(0, 0, 30, 20), box(30, 0, 10, 20), box(0, 28, 60, 30))
    assert preferring(source, elimination=[1.0, 0.5, 0.5]).eliminated.empty


@pytest.mark.parametrize("seed", range(12))
def test_the_map_is_legible_whatever_a_model_says(seed):
    buildings, roads = random_scene(seed)
    random = np.random.default_rng(seed)
    preferences = pd.DataFrame(random.uniform(size=(len(buildings), 6)), columns=OPERATORS)
    guidance = Guidance(preferences, shapes=buildings.translate(*random.normal(0, 4, 2)).envelope)
    result = generalise(buildings, roads=roads, scale=25_000, guidance=guidance)
    assert_legible(result, roads)
    assert_accounted_for(result, len(buildings))


def test_a_proposed_shape_is_used_unless_it_strays():
    source = houses(box(0, 0, 20, 20), box(100, 0, 20, 20))
    shapes = gpd.GeoSeries([box(0, 0, 28, 20), box(160, 0, 20, 20)])
    result = generalise(source, scale=25_000, guidance=Guidance(shapes=shapes))
    assert result.buildings.area.tolist() == [560, 400]
    assert "enlargement" in result.buildings["operators"][0]
    assert "1 proposed shapes were ignored" in result.notes[0]


def test_a_pin_is_drawn_exactly_and_its_neighbour_gives_way():
    source, pin = (
        houses(box(0, 20, 12, 12), box(20, 12, 12, 12), box(90, 20, 12, 12)),
        box(5, 3, 12, 20),
    )
    guidance = Guidance(pins=gpd.GeoSeries({0: pin, 2: None}))
    result = generalise(
        source, roads=streets([(-50, 0), (150, 0)]), scale=25_000, guidance=guidance
    )
    drawn = result.buildings.set_index("id").geometry
    assert drawn[0].equals(pin)
    assert drawn[1].distance(pin) >= 5
    assert result.conflicts[["fault", "cause"]].to_numpy().tolist() == [["on_road", "pinned"]]
    assert result.eliminated["reason"].tolist() == ["pinned"]


@pytest.mark.parametrize(
    ("guidance", "message"),
    [
        (Guidance(preferences=pd.DataFrame({"merging": [1.0]})), "'merging'"),
        (Guidance(preferences=pd.DataFrame({"aggregation": [7.0]})), "from 0 to 1"),
        (Guidance(pins=gpd.GeoSeries({5: box(0, 0, 9, 9)})), "no building has"),
        (Guidance(pins=gpd.GeoSeries([box(0, 0, 9, 9).centroid])), "valid polygon"),
    ],
)
def test_bad_guidance_is_explained(guidance, message):
    with pytest.raises(InputError, match=message):
        generalise(houses(box(0, 0, 9, 9)), scale=25_000, guidance=guidance)
