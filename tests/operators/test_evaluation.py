import json
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pytest
import shapely
from sklearn import metrics
from sklearn.calibration import calibration_curve

from scalewright.errors import InputError
from scalewright.lineage import LABELS
from scalewright.operators import OperatorModel, evaluate
from scalewright.operators.evaluation.cross_validation import folds_of
from scalewright.operators.evaluation.evaluating import ALWAYS_YES, CROSS_VALIDATED
from scalewright.threads import thread_pool
from tests.operators.estates import PER_BLOCK, estate, relabelled, reprojected, trees
from tests.support import CRS

TRUTH = estate().truth()
STAYS = ~estate().buildings["elimination"].to_numpy()
WESTS = estate().buildings.bounds["minx"].to_numpy()


@pytest.fixture(scope="module")
def summary():
    models = {"five": trees(), "blind": trees(False), "four": trees(covers_elimination=False)}
    return json.loads(json.dumps(evaluate(estate(), models).summary(), allow_nan=False))


@pytest.fixture(scope="module")
def said():
    with thread_pool(1) as pool:
        return trees().probabilities(estate().survey(pool), pool)


def in_full(labels, **options):
    return evaluate(labels, {"five": trees()}, **options).summary()["protocols"]["all"]


def sizes(strata):
    return {name: it["buildings"] for name, it in strata.items()}


@pytest.mark.parametrize(
    ("protocol", "rows", "count"), [("paper", STAYS, 4), ("all", slice(None), 5)]
)
def test_scores_equal_those_of_scikit_learn(summary, said, protocol, rows, count):
    scores, decisions = summary["protocols"][protocol]["models"]["five"], trees().decisions(said)
    assert list(scores["operators"]) == list(LABELS[:count])
    for k, it in enumerate(scores["operators"].values()):
        truth, probabilities, yes = TRUTH[rows, k], said[rows, k], decisions[rows, k]
        found, given = calibration_curve(truth, probabilities, n_bins=10, strategy="uniform")
        counts = np.histogram(probabilities - 1e-9, np.linspace(0, 1, 11))[0]
        assert it == pytest.approx(
            {
                "mcc": metrics.matthews_corrcoef(truth, yes),
                "f1": metrics.f1_score(truth, yes),
                "precision": metrics.precision_score(truth, yes) if yes.any() else None,
                "recall": metrics.recall_score(truth, yes),
                "roc_auc": metrics.roc_auc_score(truth, probabilities),
                "calibration_error": np.average(abs(found - given), weights=counts[counts > 0]),
                "errors": metrics.zero_one_loss(truth, yes, normalize=False),
            }
        )
    each, (low, high) = scores["operators"].values(), scores["mean_mcc_interval"]
    assert scores["mean_mcc"] == pytest.approx(np.mean([it["mcc"] for it in each]))
    assert scores["errors"] == sum(it["errors"] for it in each)
    assert low < scores["mean_mcc"] < high < low + 0.2


def test_a_model_of_four_operators_is_compared_only_as_in_the_paper(summary):
    paper, full = summary["protocols"].values()
    assert (paper["buildings"], full["buildings"]) == (STAYS.sum(), len(STAYS))
    assert list(paper["models"]) == ["five", "blind", "four", ALWAYS_YES]
    assert list(full["models"]) == ["five", "blind", ALWAYS_YES]
    assert summary["notes"] == []


def test_always_yes_has_no_correlation_whatever_its_f1(summary):
    scores = summary["protocols"]["all"]["models"][ALWAYS_YES]
    share = TRUTH[:, 0].mean()
    assert scores["mean_mcc"] == 0
    assert scores["operators"]["enlargement"]["f1"] == pytest.approx(2 * share / (1 + share))


def test_a_combination_must_be_named_exactly(summary, said):
    combinations = summary["protocols"]["paper"]["combinations"]
    assert sum(it["prevalence"] for it in combinations) == pytest.approx(1)
    for it in combinations:
        wanted = np.isin(LABELS[:4], it["operators"])
        truth, yes = (
            (x[STAYS, :4] == wanted).all(axis=1) for x in (TRUTH, trees().decisions(said))
        )
        assert it["buildings"] == truth.sum()
        assert it["f1"]["five"] == pytest.approx(metrics.f1_score(truth, yes))


def test_blocks_are_stratified_by_area_and_density(summary, said):
    full, k = summary["protocols"]["all"], LABELS.index("aggregation")
    assert sizes(full["by_block_area"]) == {"q1": 64, "q2": 64, "q3": 64, "q4": 64, "unenclosed": 0}
    for stratum, rows in (
        (full["by_block_area"]["q1"], WESTS < 100),
        (full["by_block_area"]["q4"], WESTS > 510),
        (full["by_land"]["rural"], WESTS > 210),
    ):
        expected = metrics.roc_auc_score(TRUTH[rows, k], said[rows, k])
        assert stratum["roc_auc"]["five"]["aggregation"] == pytest.approx(expected)


def test_block_areas_are_on_the_ground(summary):
    other = evaluate(reprojected(estate(), 3857), trees()).summary()
    assert other["block_area_quartiles_m2"] == pytest.approx(
        summary["block_area_quartiles_m2"], rel=1e-3
    )


def test_a_block_takes_the_class_that_covers_most_of_it():
    # The second and third hold every house of their blocks, but together under half of the land.
    areas = [shapely.box(-9, -9, 170, 500), *[shapely.box(510, -9, 650, 500)] * 2]
    urban = gpd.GeoDataFrame(geometry=areas, crs=CRS).to_crs(4326)
    assert sizes(in_full(estate(), urban=urban)["by_land"]) == {"urban": 128, "rural": 128}


def test_without_roads_clusters_stand_in_for_blocks():
    bare = replace(estate(), roads=estate().roads[:0])
    urban = gpd.GeoDataFrame(geometry=[shapely.box(-9, -9, 400, 500)], crs=CRS)
    full = in_full(bare, urban=urban)
    assert sizes(full["by_block_area"])["unenclosed"] == 256
    assert sizes(full["by_land"]) == {"urban": 192, "rural": 64}
    assert full["models"]["five"]["mean_mcc_interval"] is None


def test_urban_land_must_be_polygons_and_should_be_near():
    with pytest.raises(InputError, match="no polygons"):
        evaluate(estate(), trees(), urban=estate().roads)
    far = gpd.GeoDataFrame(geometry=[shapely.box(0, 0, 1, 1)], crs=4326)
    assert "Check their CRS" in evaluate(estate(), trees(), urban=far).summary()["notes"][0]


def test_the_ablation_pairs_a_model_with_its_twin(summary):
    full = summary["protocols"]["all"]
    (pair,) = full["without_roads"]
    seeing, blind = (full["models"][it]["operators"]["displacement"] for it in ("five", "blind"))
    assert (pair["model"], pair["twin"]) == ("five", "blind")
    assert pair["roc_auc_change"]["displacement"] == blind["roc_auc"] - seeing["roc_auc"] < 0


def test_undefined_scores_count_in_no_mean():
    full = in_full(relabelled(estate(), aggregation=True, typification=False, displacement=None))
    scores = full["models"]["five"]
    for operator in ("aggregation", "typification", "displacement"):
        for metric in ("mcc", "f1", "precision", "recall", "roc_auc"):
            assert scores["operators"][operator][metric] is None
    assert full["mean_over"] == ["enlargement", "elimination"]
    assert scores["mean_mcc"] > 0.85


def test_a_sample_is_seeded_and_the_same_for_all_models():
    first, again, other = (
        evaluate(estate(), {"a": trees(), "b": trees()}, sample=60, seed=seed).summary()
        for seed in (1, 1, 2)
    )
    assert first == again != other
    assert first["buildings"] == 60
    assert first["protocols"]["all"]["models"]["a"] == first["protocols"]["all"]["models"]["b"]


def test_xgboost_is_cross_validated_without_seeing_the_answers():
    told = []
    # A label of whole blocks that no measure explains, and the same town twice.
    by_block = np.repeat(np.random.default_rng(0).permutation(16) % 2 == 0, PER_BLOCK)
    labels = relabelled(estate(), typification=by_block)
    evaluation = evaluate({"a": labels, "b": labels}, {}, progress=lambda *it: told.append(it))
    scores = evaluation.summary()["protocols"]["all"]["models"][CROSS_VALIDATED]["operators"]
    assert scores["enlargement"]["mcc"] > 0.9
    assert scores["typification"]["roc_auc"] < 0.65
    assert (folds_of(evaluation.cases)[0].reshape(2, 16, PER_BLOCK).std(axis=(0, 2)) == 0).all()
    assert "5 folds of whole blocks" in evaluation.notes[-1]
    assert told[-1] == ("Cross-validating XGBoost", 512, 512)


@pytest.mark.parametrize(("count", "note"), [(24, "strips"), (3, "XGBoost is left out")])
def test_few_blocks_are_split_in_strips_and_few_buildings_not_at_all(count, note):
    few = replace(estate(), buildings=estate().buildings[:count])
    assert note in evaluate(few, {}).summary()["notes"][-1]


def test_rows_without_a_footprint_are_counted_and_no_labels_is_an_error():
    lost = relabelled(estate(), geometry=estate().buildings.geometry.where(WESTS > 100))
    assert evaluate(lost, trees()).summary()["notes"][-1].endswith(": 64.")
    for labels in (relabelled(estate(), **dict.fromkeys(LABELS)), {}):
        with pytest.raises(InputError, match="nothing to score"):
            evaluate(labels, trees())


def test_another_scale_and_taught_labels_are_warned_of():
    assert "1:100,000" in evaluate(replace(estate(), scale=100_000), trees()).notes[0]
    same_size = replace(estate(1), buildings=estate(1).buildings[1:])
    for labels in ({"north.gpkg": estate()}, same_size):
        assert "seems to have been taught" in evaluate(labels, trees()).notes[0]


def test_training_time_includes_the_models_started_from():
    start = trees().card.model_copy(update={"cpu_seconds": 120})
    card = start.model_copy(update={"cpu_seconds": 60, "started_from": (start, start)})
    models = evaluate(estate(), OperatorModel(card, trees().tensors)).summary()["models"]
    assert models["xgboost"]["training"]["cpu_minutes"] == 5
