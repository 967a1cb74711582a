"""Explanations of operators: what they add up to, what they point at, and what they offer."""

import io
import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from PIL import Image
from scipy.special import expit

from benchmarks import faithfulness
from scalewright import Barrier
from scalewright.attribution import explain
from scalewright.attribution.decisions import names
from scalewright.attribution.decisions.roads import strokes_of
from scalewright.errors import InputError
from scalewright.operators import OperatorModel, predict, train
from scalewright.operators.block.scene import NODE_FEATURES
from scalewright.operators.boosting import features as boosting
from scalewright.operators.paper import graphs
from tests.operators.estates import estate, trees
from tests.operators.test_block_inputs import described
from tests.operators.test_paper_models import village
from tests.support import box, houses, kotka, random_scene, row, streets

KINDS = ("block", "xgboost", "raster", "graph", "fused")
BOTH = "aggregation,displacement"


@cache
def model_of(kind):
    if kind in ("block", "xgboost"):
        return OperatorModel.load() if kind == "block" else trees()
    parts = [model_of("raster"), model_of("graph")] if kind == "fused" else []
    return train(village(10), kind=kind, epochs=1, start_from=parts)


def street_scene(angle=0):
    """A house on a street's symbol, with an annexe to its east and a barn further to its north."""
    shapes = [box(0, 5, 12, 10), box(12, 5, 6, 8), box(-4, 27, 20, 12), box(-50, 20, 10, 10)]
    lines = [[(-200, 0), (-30, 0), (40, 0)], [(40, 0), (200, 0)], [(60, 0), (60, 200)]]
    buildings, roads = houses(*shapes, id=["house", "annexe", "barn", "far"]), streets(*lines)
    return tuple(it.set_geometry(it.rotate(angle, (0, 0))) for it in (buildings, roads))


def explained(buildings, roads, building="house", kind="block", **options):
    options = {"model": model_of(kind)} | options
    return explain(buildings, [building], roads=roads, scale=25_000, **options)[0]


def decision_of(*arguments, **options):
    return explained(*arguments, **options).summary()["decisions"][0]


def pushes_of(decision):
    named = [*decision["roads"], *decision["features"]]
    return {it["source_id"]: it["push"] for it in decision["neighbours"]} | {
        it["name"]: it["push"] for it in named
    }


@pytest.mark.parametrize("kind", KINDS)
def test_the_pushes_add_up_to_the_very_prediction_that_is_served(kind):
    buildings, roads = street_scene()
    served = predict(buildings, roads=roads, scale=25_000, model=model_of(kind)).iloc[0]
    shares = []
    explanation = explained(buildings, roads, kind=kind, decisions=BOTH, progress=shares.append)
    summary = json.loads(json.dumps(explanation.summary(), allow_nan=False))
    assert [it["operator"] for it in summary["decisions"]] == BOTH.split(",")
    assert shares == sorted(shares)
    assert shares[-1] == 1
    for it in summary["decisions"]:
        assert it["probability"] == served[f"{it['operator']}_probability"]
        assert it["chosen"] == served[it["operator"]]
        assert expit(it["log_odds"]) == pytest.approx(it["probability"], abs=1e-4)
        total = it["rest"] + sum(cause["push"] for cause in it["neighbours"] + it["roads"])
        assert total == pytest.approx(it["log_odds"] - it["baseline_log_odds"], rel=0.02, abs=1e-3)
        assert it["complete"]
        assert bool(it["features"]) == (kind != "raster")
        if it["features"]:
            total = it["shap"]["baseline_log_odds"] + sum(own["push"] for own in it["features"])
            assert total == pytest.approx(it["log_odds"], abs=2e-3)


def test_a_building_in_a_block_far_wider_than_the_network_sees_is_explained_as_served():
    buildings = houses(*(it for k in range(30) for it in row(30, 13, y=16 * k)))
    served = predict(buildings, scale=25_000).iloc[465]
    explanation = explained(buildings, None, 465, decisions="typification")
    (decision,) = explanation.summary()["decisions"]
    assert expit(decision["log_odds"]) == pytest.approx(served.typification_probability, abs=1e-4)
    assert len(explanation.decisions[0].reasons.arrays["nodes"]) < len(buildings) / 4


def test_the_annexe_explains_the_merging_and_the_street_the_move():
    explanation = explained(*street_scene())
    merging, move = explanation.summary()["decisions"]
    assert (merging["operator"], move["operator"]) == ("aggregation", "displacement")
    assert merging["neighbours"][0] | {"push": None} == {
        "source_id": "annexe", "gap_m": 0, "area_m2": 48, "direction": "east", "push": None
    }  # fmt: skip
    assert move["roads"][0] | {"push": None} == {
        "name": "road 1", "distance_m": 5, "gap_m": -1.25, "width_mm": 0.5,
        "direction": "south", "push": None
    }  # fmt: skip
    text = " ".join(explanation.summary()["text"])
    assert "For aggregation, in its surroundings: building annexe (touching it to the east)" in text
    assert "For displacement, in its surroundings: road 1 (0.5 mm wide, overlapping by 1." in text


def test_the_baseline_is_what_the_building_alone_is_served():
    buildings, roads = street_scene()
    for kind in ("block", "xgboost"):
        alone = predict(buildings[:1], scale=25_000, model=model_of(kind)).iloc[0]
        decision = decision_of(buildings, roads, kind=kind, decisions="enlargement")
        baseline = expit(decision["baseline_log_odds"])
        assert baseline == pytest.approx(alone.enlargement_probability, abs=0.02)


def test_two_neighbours_that_would_each_suffice_share_the_credit():
    decision = decision_of(houses(*row(3, 7)), None, 1, decisions="aggregation")
    west, east = (pushes_of(decision)[it] for it in "02")
    assert west == pytest.approx(east, rel=0.5)
    assert min(west, east) > 2 * abs(decision["rest"])


def test_a_lone_building_has_only_its_measures_and_by_default_its_likeliest_operator():
    explanation = explained(houses(box(0, 0, 40, 30)), None, 0)
    (decision,) = explanation.summary()["decisions"]
    assert not decision["chosen"]
    assert decision["complete"]
    assert decision["neighbours"] == decision["roads"] == []
    assert "Nothing in its surroundings matters much." in explanation.summary()["text"]
    assert explanation.files()["operators.png"]


@pytest.mark.parametrize("kind", ["block", "xgboost"])
def test_measures_have_their_true_values_on_the_ground(kind):
    features = decision_of(*street_scene(25), kind=kind)["features"]
    expected = {
        "area": 120, "length": 12, "width": 10, "number of walls": 4,
        "share of its rectangle that it fills": 100,
        "gap to the nearest building": 0, "gap to a road's symbol": -1.25,
    } | {
        "block": {
            "width of the nearest road's symbol": 12.5, "move that clears the roads": 3.85,
            "buildings joined to it": 1, "other buildings in its crowd": 1,
            "area of the joined buildings": 168, "buildings around it": 2,
        },
        "xgboost": {
            "perimeter": 44, "area of the nearest building": 48, "buildings that touch it": 1,
        },
    }[kind]  # fmt: skip
    values = {it["name"]: it["value"] for it in features if it["name"] in expected}
    assert values == pytest.approx(expected, abs=0.02)


def test_a_clusters_measures_are_held_in_common_by_its_members_alone():
    scene, rows = described(street_scene()[0])
    is_common = names.in_common(scene.nodes[rows.argsort()])
    assert is_common.sum(axis=1).tolist() == [NODE_FEATURES, 32, 0, 0]


def test_a_measure_beyond_the_models_sight_says_so():
    features = decision_of(houses(box(0, 0, 12, 10)), None, 0)["features"]
    beyond = {it["name"]: it["value"] for it in features if it["or_more"]}
    assert beyond == {"gap to the nearest building": 37.5, "gap to a road's symbol": 37.5}


@pytest.mark.parametrize("counts", [(1, 1), (1, 2), (2, 2), (2, 3)])
def test_every_feature_has_exactly_one_name(counts):
    node = np.zeros(NODE_FEATURES)
    node[8:10] = np.log(counts)
    for measures, count in (
        (names.block_measures(node), NODE_FEATURES),
        (names.BOOSTING_MEASURES, len(boosting.FEATURES)),
        (names.GRAPH_MEASURES, len(graphs.FEATURES)),
    ):
        assert sorted(column for it in measures for column in it.columns) == list(range(count))


def test_a_model_that_sees_no_roads_blames_none():
    decision = decision_of(*street_scene(), model=trees(use_roads=False), decisions="displacement")
    assert not [name for name in pushes_of(decision) if "road" in name]


def test_a_railway_is_explained_like_a_road():
    buildings, roads = street_scene()
    decision = decision_of(
        buildings, None, barriers=[Barrier(roads, 0.8)], decisions="displacement"
    )
    assert decision["roads"][0]["width_mm"] == 0.8
    assert decision["roads"][0]["push"] > 1


def test_segments_join_into_roads_straight_across_junctions_but_not_round_corners():
    segments = np.array([[0, 10], [20 + 2j, 10], [10, 10 + 9j], [10 + 9j, 19 + 9j], [20 + 2j, 30]])
    strokes = strokes_of(segments, np.array([0.5, 0.5, 0.5, 0.5, 0.8]))
    assert sorted(it.tolist() for it in strokes) == [[0, 1], [2], [3], [4]]


def test_neither_the_order_of_rows_nor_the_crs_changes_an_explanation():
    # Askew, since a building that is exactly square to its road faces either way by rounding.
    (buildings, _), (_, roads) = street_scene(25), street_scene(23)
    first = decision_of(buildings, roads, decisions="displacement")
    assert decision_of(buildings[::-1], roads[::-1], decisions="displacement") == first
    other = decision_of(buildings.to_crs(4326), roads.to_crs(4326), decisions="displacement")
    assert pushes_of(other) == pytest.approx(pushes_of(first), abs=0.1)
    assert other["roads"][0]["distance_m"] == first["roads"][0]["distance_m"]


def test_features_hold_the_building_and_its_causes_where_they_lie():
    buildings, roads = street_scene()
    explanation = explained(buildings.to_crs(3857), roads, decisions="displacement")
    features = explanation.features().to_crs(buildings.crs).set_index("name")
    (decision,) = explanation.summary()["decisions"]
    assert features.loc["house", ["role", "value"]].tolist() == [
        "building",
        decision["probability"],
    ]
    assert features.value["road 1"] == pytest.approx(decision["roads"][0]["push"], abs=1e-4)
    assert features.geometry["annexe"].hausdorff_distance(buildings.geometry[1]) < 1e-3
    assert features.geometry["road 1"].within(roads[:2].union_all().buffer(0.01))
    assert features.geometry["road 1"].length > 200


@pytest.mark.parametrize(
    ("kind", "angle", "crs"), [("block", 25, 25832), ("block", 200, 4326), ("raster", 25, 4326)]
)
def test_the_geotiff_overlays_what_it_attributes(kind, angle, crs):
    buildings, roads = street_scene(angle)
    files = explained(buildings.to_crs(crs), roads, kind=kind, decisions="displacement").files()
    others = buildings[2:] if kind == "block" else buildings[1:]
    shown = {"other buildings": others.buffer(3), "roads": roads.buffer(9.5)}
    with rasterio.MemoryFile(files["displacement.tif"]) as memory, memory.open() as file:
        assert file.crs.to_epsg() == crs
        for name, shapes in shown.items():
            rows, columns = file.read(file.descriptions.index(name) + 1).nonzero()
            assert len(rows) > 5
            assert shapely.contains_xy(
                shapes.to_crs(crs).union_all(), *file.xy(rows, columns)
            ).all()


def test_the_files_are_a_picture_rasters_and_arrays_whatever_the_ids():
    buildings, roads = street_scene()
    ids = [r"$\nope{$ ../a", "$_$\n" + "long" * 90, "barn", "far"]
    files = explained(buildings.assign(id=ids), roads, ids[0]).files()
    assert list(files) == ["operators.png", "aggregation.tif", "displacement.tif", "arrays.npz"]
    assert Image.open(io.BytesIO(files["operators.png"])).width > 1_000
    assert np.load(io.BytesIO(files["arrays.npz"]))["displacement_window"].any()


@pytest.mark.parametrize("kind", ["block", "xgboost", "graph"])
def test_tangled_and_divided_buildings_are_explained_as_served(kind):
    buildings, roads = random_scene(3)
    parts = shapely.MultiPolygon([box(100, 100, 20, 15), box(123, 100, 6, 6)])
    buildings.loc[0, "geometry"] = parts
    explanation = explained(buildings, roads, 0, kind)
    for it in explanation.summary()["decisions"]:
        assert expit(it["log_odds"]) == pytest.approx(it["probability"], abs=1e-4)
        assert "0" not in pushes_of(it)
    assert "is judged by the largest" in explanation.summary()["text"][-1]


def test_an_operator_that_the_model_lacks_is_refused():
    with pytest.raises(InputError, match=r"does not predict elimination.*enlargement"):
        explained(*street_scene(), model=trees(covers_elimination=False), decisions="elimination")


def trials(town, model, operator, count):
    random = np.random.default_rng(0)
    some = random.permutation(faithfulness.chosen(town, model, operator))[:count]
    found = (faithfulness.trial(town.around(it), model, it, operator, random) for it in some)
    return pd.DataFrame(filter(None, found))


@pytest.mark.parametrize("operator", ["aggregation", "displacement"])
def test_removing_what_ranks_first_changes_more_than_removing_at_random(operator):
    buildings, roads = (it.to_crs(3067) for it in kotka())
    town = faithfulness.Map(buildings[["geometry"]].assign(id=range(len(buildings))), roads)
    table = trials(town, model_of("block"), operator, 8)
    for subject in ("thing", "measure"):
        assert table[subject].mean() > 3 * table[f"random {subject}"].mean()
        assert (table[subject] > table[f"random {subject}"]).mean() >= 0.75
    assert table["right way"].mean() >= 0.75


def test_trees_that_learnt_a_rule_are_explained_by_it():
    labels = estate()
    roads, buildings = labels.roads.assign(highway="residential"), labels.buildings
    for operator, measure in (("displacement", "gap to a road's symbol"), ("elimination", "area")):
        house = buildings["source_id"][buildings[operator]].iloc[0]
        decision = decision_of(
            buildings, roads, house, "xgboost", decisions=operator, id_column="source_id"
        )
        assert decision["features"][0]["name"] == measure
