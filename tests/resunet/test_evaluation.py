import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import shapely
from shapely import affinity

from benchmarks import reference
from scalewright import generalise
from scalewright.errors import InputError
from scalewright.footprints import footprints_of
from scalewright.resunet import Pair, ShapeModel, evaluate, predict
from scalewright.resunet.evaluation.overlaps import TILE, overlaps
from scalewright.resunet.scores import boundary_iou, iou
from tests.resunet.copier import copier, hamlet
from tests.resunet.outlines import placed, porched_village, winged
from tests.support import box, houses


def scores(target, *polygons, d=1, crs=None):
    layer = houses(target, *polygons)
    shapes = (layer := layer.to_crs(crs) if crs else layer).geometry.to_numpy()
    targets, _ = footprints_of(shapes[:1], np.arange(1), layer.crs)
    return overlaps(targets, shapes[1:], layer.crs, 0.5, d)[0]


@pytest.mark.parametrize("d", [1, 3, 40])
def test_scores_are_those_of_the_pixel_centres_that_geos_finds_inside(d):
    random, steps = np.random.default_rng(d), np.arange(-70, 70, 0.5) + 0.25
    for _ in range(5):
        target = placed(winged(random), random)
        drawn = affinity.rotate(target, 4)
        masks = [shapely.contains_xy(it, *np.meshgrid(steps, steps)) for it in (target, drawn)]
        expected = iou(*masks), boundary_iou(*masks, d)
        assert scores(target, drawn, d=d) == pytest.approx(expected, abs=1e-3)


def test_a_filled_courtyard_costs_its_whole_edge():
    # 40 by 40 pixels have a boundary of 156, and a hole of 8 by 8 adds 36.
    court = box(0, 0, 20, 20).difference(box(8, 8, 4, 4))
    assert scores(court, box(0, 0, 20, 20)) == pytest.approx([1 - 64 / 1600, 156 / 192])


def test_a_target_is_compared_with_what_covers_most_of_it_or_scores_nothing():
    target = box(0, 0, 10, 10)
    assert scores(target, box(9, 0, 50, 50), box(0, 0, 8, 10))[0] == pytest.approx(0.8)
    assert scores(target, box(20, 0, 10, 10)).tolist() == scores(target).tolist() == [0, 0]


@pytest.mark.parametrize("crs", [4326, 3857, "+proj=tmerc +lon_0=9 +lat_0=50 +units=us-ft"])
def test_pixels_are_half_a_metre_of_ground_in_any_crs(crs):
    # Each wall is 2 pixels in, so boundaries of 4 pixels overlap by half.
    shapes = box(0, 0, 60, 60, 30), box(1, 1, 58, 58, 30)
    assert scores(*shapes, d=4, crs=crs) == pytest.approx(scores(*shapes, d=4), abs=0.01)


def test_a_vast_polygon_has_no_seams_and_takes_little_memory():
    side = 3 * TILE + 100
    scores(box(0, 0, 2, 2), box(0, 0, 2, 3))  # compiles
    tracemalloc.start()
    found = scores(box(0, 0, side / 2, side / 2), box(0, 0, side / 2, side / 2 - 10))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == pytest.approx([1 - 20 / side, (3 * side - 42) / (5 * side - 6)], abs=1e-6)
    assert peak < 12 * TILE**2 < 2 * side**2


def test_the_stages_are_the_maps_that_the_library_makes():
    pair, given = Pair(*porched_village(12, 3)), {"operators": "simplification"}
    evaluation = evaluate(pair, **given)

    expected = {
        "unchanged": pair.source,
        "network": predict(pair.source, **given),
        "engine": generalise(pair.source, scale=10_000, **given).buildings,
        "final": generalise(
            pair.source, scale=10_000, shape_model=ShapeModel.load(), **given
        ).buildings,
    }
    for name, drawn in expected.items():
        assert set(evaluation.maps[name].geometry) == set(drawn.geometry)
    # The shipped model redraws porches, and the round trip must owe nothing to it.
    copied = evaluate(pair, model=copier(), **given).targets["round_trip_iou"]
    assert copied.equals(evaluation.targets["round_trip_iou"])
    assert not copied.equals(evaluation.targets["network_iou"])
    assert evaluation.summary()["groups"]["merged"] == {"targets": 0, "scores": {}}


def test_merged_targets_and_those_with_holes_are_told_apart():
    evaluation = evaluate(hamlet(), model=copier(), d=2, workers=2)
    groups = json.loads(json.dumps(evaluation.summary(), allow_nan=False))["groups"]
    assert [it["targets"] for it in groups.values()] == [15, 3, 3]
    for name in ("unchanged", "round_trip", "network"):
        assert groups["merged"]["scores"][name]["iou"] == pytest.approx(10 / 21.5)
        assert groups["with_holes"]["scores"][name] == pytest.approx(
            {"iou": 15 / 16, "boundary_iou": 240 / 320}
        )
    table = evaluation.targets
    assert table["target_id"].tolist() == list(range(15))
    assert table["source_count"].tolist() == [1, 1, 2, 1, 1] * 3


def test_an_engine_made_target_is_named_and_must_be_at_the_models_scale():
    pair = hamlet()
    ours = evaluate(replace(pair, target=generalise(pair.source, scale=10_000)), model=copier())
    assert (ours.targets["engine_boundary_iou"] == 1).all()
    assert "engine-made" in ours.notes[0]
    with pytest.raises(InputError, match="draws maps at 1:10,000, not 1:25,000"):
        evaluate(replace(pair, target=generalise(pair.source, scale=25_000)))


@pytest.mark.skipif(not reference.FOLDER.is_dir(), reason="There is no reference data.")
def test_stuttgart_unchanged_scores_as_the_independent_tool_says():
    source, target = reference.pair("stuttgart_5k_10k/valid", "source", "target")
    targets, _ = footprints_of(target.geometry.to_numpy(), np.arange(len(target)), target.crs)
    found = overlaps(targets, source.geometry.to_numpy(), target.crs, 0.5, 1).mean(axis=0)
    assert found == pytest.approx([0.9651, 0.7818], abs=5e-4)
