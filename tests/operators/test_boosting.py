from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
import shapely

from scalewright.errors import InputError
from scalewright.lineage import LABELS
from scalewright.operators import Labels, OperatorModel, train
from scalewright.operators.boosting.features import FEATURES, features_of
from scalewright.operators.scores import matthews_by_label
from scalewright.threads import thread_pool
from tests.operators.estates import estate, relabelled, reprojected, trees
from tests.support import CRS, box, houses


def measured(labels, rows=None, workers=1, **options):
    rows = np.arange(len(labels.buildings)) if rows is None else rows
    with thread_pool(workers) as pool:
        return features_of(labels.survey(pool), rows, pool, **options)


def probabilities(model, labels):
    with thread_pool(1) as pool:
        return model.probabilities(labels.survey(pool), pool)


def scene(*shapes, roads=()):
    lines = gpd.GeoDataFrame({"width_mm": [0.4] * len(roads)}, geometry=list(roads), crs=CRS)
    return Labels(houses(*shapes).rename(columns={"id": "source_id"}), lines, 25_000)


def test_measures_are_in_map_millimetres():
    shapes = box(0, 0, 20, 10), box(20, 0, 5, 5), box(0, 14, 10, 10), box(45, 0, 10, 10)
    labels = scene(*shapes, roads=[shapely.LineString([(-50, -8), (90, -8)])])
    assert dict(zip(FEATURES, measured(labels)[0], strict=True)) == pytest.approx(
        {
            "area": 0.32,
            "perimeter": 2.4,
            "length": 0.8,
            "width": 0.4,
            "rectangularity": 1,
            "corners": 4,
            "ground_area": 200,
            "gap": 0,
            "nearest_area": 0.04,
            "touching": 1,
            "too_close": 2,
            "neighbours_1mm": 2,
            "built_1mm": 0.2,
            "neighbours_2mm": 3,
            "built_2mm": 0.36,
            "road_gap": 8 / 25 - 0.2,
        },
        rel=1e-4,
    )


def test_a_lone_building_without_roads_has_the_widest_gaps():
    features = dict(zip(FEATURES, measured(scene(box(0, 0, 20, 10, 30)))[0], strict=True))
    assert (features["gap"], features["road_gap"], features["neighbours_2mm"]) == (0.5, 1, 0)
    assert features["width"] == pytest.approx(0.4, rel=1e-4)


@pytest.mark.parametrize("crs", [4326, 3857, CRS.replace("units=m", "units=us-ft")])
def test_measures_do_not_depend_on_the_crs(crs):
    is_close = np.isclose(
        measured(reprojected(estate(), crs)), measured(estate()), atol=2e-3, rtol=2e-3
    )
    # A neighbour at the very edge of a radius may fall on either side.
    assert is_close.mean(axis=0).min() > 0.98


def test_measures_do_not_depend_on_the_rows_asked_for_or_on_threads():
    rows = np.array([200, 3, 77])
    assert measured(estate(), rows, workers=2) == pytest.approx(measured(estate())[rows])


def test_it_learns_rules_that_hold_elsewhere():
    model = trees()
    scores = matthews_by_label(estate().truth(), model.decisions(probabilities(model, estate())))
    assert min(scores[it] for it in ("enlargement", "displacement", "elimination")) > 0.85


def test_without_roads_it_does_not_see_them():
    bare = replace(estate(), roads=estate().roads[:0])
    for use_roads in (True, False):
        model = trees(use_roads)
        assert (probabilities(model, bare) != probabilities(model, estate())).any() == use_roads


def test_unknown_labels_teach_nothing_and_one_class_is_learnt():
    is_small = estate().buildings.area < 100
    known = is_small.astype("boolean").where(np.arange(256) % 2 == 0)
    labels = relabelled(
        estate(), enlargement=known, aggregation=True, typification=False, elimination=None
    )
    model = train(labels, kind="xgboost")
    said = probabilities(model, labels)
    decisions = dict(zip(LABELS, model.decisions(said).T, strict=True))
    assert "elimination" not in model.card.thresholds
    assert np.isnan(said[:, LABELS.index("elimination")]).all()
    assert decisions["aggregation"].all()
    assert not decisions["typification"].any()
    assert (decisions["enlargement"] == is_small).mean() > 0.95


def test_the_seed_decides_the_trees():
    first, again, other = (
        train(estate(), kind="xgboost", epochs=10, seed=seed, workers=workers).tensors[
            "aggregation"
        ]
        for seed, workers in ((1, 1), (1, 2), (2, 1))
    )
    assert first.tobytes() == again.tobytes() != other.tobytes()


@pytest.mark.parametrize(
    ("limits", "least", "most"),
    [({"epochs": 13}, 13, 13), ({"cpu_minutes": 1e-6}, 10, 10), ({}, 40, 500)],
)
def test_training_stops_at_its_limit_or_early(limits, least, most):
    told = []
    model = train(estate(), kind="xgboost", progress=lambda *it: told.append(it), **limits)
    assert least <= model.card.history[-1].epochs <= most
    assert tuple(ended for *_, ended in told if ended) == model.card.history
    assert told[-1][1] == 1


def test_a_saved_model_answers_alike(tmp_path):
    trees().save(tmp_path / "trees.safetensors")
    loaded = OperatorModel.load(tmp_path / "trees.safetensors")
    assert (probabilities(loaded, estate()) == probabilities(trees(), estate())).all()


@pytest.mark.parametrize("damaged", [b"", b"not trees"])
def test_damaged_trees_are_named_as_such(damaged):
    tensors = trees().tensors | {"enlargement": np.frombuffer(damaged, np.uint8)}
    with pytest.raises(InputError, match="damaged"):
        probabilities(OperatorModel(trees().card, tensors), estate())
