import json
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from scalewright.errors import InputError
from scalewright.files import read_layer, write_table
from scalewright.villages.styles.classifying import classify
from scalewright.villages.styles.fitting import fit
from scalewright.villages.styles.model import StyleModel
from tests.villages.made_up import STYLES, made_up_features, made_up_labels

DATA = Path(__file__).parents[1] / "data"


def fitted(features, each=8, **parameters):
    return fit(features, made_up_labels(features, each), **{"resamples": 20} | parameters)


@pytest.fixture(scope="module")
def features():
    return made_up_features(600, contrast=10, mixed=0.1)


@pytest.fixture(scope="module")
def model(features):
    return fitted(features)


@pytest.fixture(scope="module")
def result(features, model):
    return classify(features, model)


def test_a_few_labels_classify_the_rest(features, model, result):
    truth, villages = features.villages["truth"].dropna(), result.villages
    assert villages["style"][truth.index].equals(truth.rename("style"))
    assert villages["status"][truth.index].eq("classified").mean() > 0.85
    assert result.probabilities[truth.index].sum(axis=1) == pytest.approx(1)
    assert villages.set_index("village_id")["label"].dropna().to_dict() == model.card.labels
    assert villages.geometry.equals(features.villages.geometry)
    assert (model.card.accuracy, np.trace(model.card.confusion)) == (1, 32)
    assert sum(json.loads(json.dumps(result.summary()))["statuses"].values()) == 600


def test_blends_are_mixed_and_name_both_styles(features, result):
    blends = result.villages[features.villages["blend"]]
    assert blends["status"].eq("mixed").mean() > 0.6
    steps = blends["style"].map(STYLES.index) - blends["second_style"].map(STYLES.index)
    assert set(steps % 4) == {1, 3}


def test_a_style_without_labels_is_unfamiliar_and_is_suggested(features):
    labels = made_up_labels(features)
    villages = classify(features, fit(features, labels[labels != "Tower"], resamples=20)).villages
    towers = villages[features.villages["truth"] == "Tower"]
    assert towers["status"].eq("unfamiliar").mean() > 0.25
    assert towers["label_next"].min() == 1


def test_suggestions_are_unlabelled_and_do_not_depend_on_the_order(features, result):
    suggested = result.villages.dropna(subset="label_next")
    assert sorted(suggested["label_next"]) == list(range(1, 11))
    assert suggested["label"].isna().all()
    assert suggested["style"].nunique() > 2
    backwards = features.select(np.arange(600)[::-1])
    again = fit(backwards, made_up_labels(features)[::-1], resamples=20)
    assert classify(backwards, again).summary() == result.summary()


def test_a_village_that_the_imagery_barely_shows_is_not_suggested(features, model, result):
    shown = features.select(np.arange(600))
    shown.villages.loc[result.villages["label_next"].notna(), "covered"] = 0.2
    again = classify(shown, model).summary()["label_next"]
    assert len(again) == 10
    assert set(again).isdisjoint(result.summary()["label_next"])


@pytest.mark.parametrize("pooling", ["buildings", "image"])
def test_a_village_without_buildings_or_imagery_gets_no_style(pooling):
    features = made_up_features(100, empty=0.2)
    unseen, empty, *_ = np.flatnonzero(features.villages["buildings"] == 0)
    features.villages.loc[unseen, ["buildings", "covered"]] = [pd.NA, 0]
    features.over_image[unseen] = np.nan
    labels = pd.concat([made_up_labels(features), pd.Series({f"v{empty:04}": "Barn"})])
    model = fit(features, labels, pooling=pooling, resamples=5)
    assert f"left out: v{empty:04}" in model.card.notes[0]
    assert "Barn" in model.card.notes[1]
    rows = classify(features, model).villages.loc[[unseen, empty]]
    assert list(rows["status"]) == ["no_imagery", "no_buildings"]
    assert (
        rows[["style", "confidence", "second_style", "label_next", "p_Row"]].isna().all(axis=None)
    )


def test_probabilities_and_accuracy_are_honest():
    features = made_up_features(1_500, contrast=2, mixed=0, empty=0)
    model = fitted(features, 25)
    villages = classify(features, model).villages.query("label.isna()")
    accuracy = (villages["style"] == features.villages["truth"][villages.index]).mean()
    assert villages["confidence"].mean() == pytest.approx(accuracy, abs=0.08)
    assert model.card.accuracy == pytest.approx(accuracy, abs=0.1)


def test_noise_is_not_taken_for_skill():
    features = made_up_features(200, contrast=0, channels=128)
    model = fitted(features)
    assert model.card.accuracy < 0.5
    assert classify(features, model).villages["confidence"].mean() < 0.45


def test_shap_values_are_shapleys(features):
    model = fitted(features, channels=3)
    result, seen = classify(features, model), features.over_buildings[:, model.card.channels]
    seen, row = seen[~np.isnan(seen[:, 0])], result.villages["style"].first_valid_index()
    style, expected = result.probabilities[row].argmax(), np.zeros(3)

    def worth(known):
        logs = np.log(
            model.classifier.probabilities(np.where(np.isin(range(3), known), seen[0], seen))
        )
        return np.mean(logs[:, style] - logs.mean(axis=1))

    for order in permutations(range(3)):
        expected[list(order)] += np.diff([worth(order[:count]) for count in range(4)]) / 6
    assert result.shap[row] == pytest.approx(expected)


def test_the_reason_uses_the_channels_names(features, model):
    named = model.named({1: " patio ", 3: "{0}"})
    assert [named.name_of(1), named.name_of(2), named.named({1: ""}).name_of(1)] == [
        "patio",
        "M2",
        "M1",
    ]
    why = classify(features, named).villages["why"][features.villages["truth"] == "Courtyard"]
    assert why.str.match(r"Looks like Courtyard: .*high patio").mean() > 0.8
    for names in ({32: "patio"}, {1: "long" * 30}):
        with pytest.raises(InputError, match="channel"):
            model.named(names)


def test_one_village_alone_gets_the_same_answer(features, model, result):
    alone = classify(features.select(np.array([300])), model).villages.iloc[0]
    assert alone["why"] == result.villages["why"][300]
    assert alone["confidence"] == pytest.approx(result.villages["confidence"][300])
    assert classify(features.select(np.empty(0, int)), model).summary()["villages"] == 0


def test_another_regions_villages_do_not_inherit_labels_by_their_ids(model):
    assert (
        classify(made_up_features(100, contrast=10, seed=1), model).villages["label"].isna().all()
    )


def test_two_styles_and_one_label_each():
    features = made_up_features(80, styles=("a", "b"), contrast=12, mixed=0, empty=0)
    model = fitted(features, 1, resamples=60)
    assert model.card.accuracy is None
    assert "too few labels to rely on: a (1), b (1)" in model.card.notes[0]
    assert (classify(features, model).villages["style"] == features.villages["truth"]).mean() > 0.7


def test_styles_may_have_any_name(tmp_path):
    features = made_up_features(80, styles=("Status", "geometry", '=1+"1"', "客家"))
    villages = classify(features, fitted(features, resamples=5)).villages
    write_table(villages, path := tmp_path / "villages.gpkg", layer="villages")
    assert set(read_layer(path, "buildings")) >= {"status", "p_Status", 'p_=1+"1"', "p_客家"}


def test_what_cannot_be_fitted_or_classified_is_refused(features, model):
    labels = made_up_labels(features)
    with pytest.raises(InputError, match="there is only 'Row'"):
        fit(features, labels[labels == "Row"])
    with pytest.raises(InputError, match="Check the column of styles"):
        fit(features, features.villages.set_index("village_id", drop=False)["village_id"])
    with pytest.raises(InputError, match="set the pooling to image"):
        fit(replace(features, villages=features.villages.assign(buildings=pd.NA)), labels)
    with pytest.raises(InputError, match=r"level 4 .* fitted on 32 channels at level 3"):
        classify(replace(features, recipe=features.recipe.model_copy(update={"level": 4})), model)


def test_memory_is_linear_in_the_villages(model):
    many = made_up_features(20_000, contrast=10)
    tracemalloc.start()
    classify(many, model)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


def test_a_model_survives_its_file(features, model, tmp_path):
    (named := model.named({1: "patio"})).save(path := tmp_path / "styles.safetensors")
    loaded = StyleModel.load(path)
    assert loaded.card == named.card
    assert classify(features, loaded).villages.equals(classify(features, named).villages)


def test_a_model_of_format_1_still_gives_its_answers():
    model = StyleModel.load(DATA / "village_styles_v1.safetensors")
    with np.load(DATA / "village_styles_v1.npz") as stored:
        features = replace(made_up_features(20), over_buildings=stored["vectors"])
        result = classify(features, model)
        assert result.probabilities == pytest.approx(stored["probabilities"], nan_ok=True)
        assert result.strangeness == pytest.approx(stored["strangeness"], nan_ok=True, abs=1e-5)
    assert model.name_of(1) == "patio"


@pytest.mark.parametrize(
    ("card", "tensors", "cause"),
    [
        ({"format_version": 2}, {}, "later release"),
        ({"channels": list(range(20, 36))}, {}, "damaged"),
        ({"styles": ["Row", "ROW", "a", "b"]}, {}, "damaged"),
        ({"importance": [[1.0]]}, {}, "damaged"),
        ({}, {"bias": np.zeros(3)}, "damaged"),
        ({}, {"bias": np.full(4, np.nan)}, "damaged"),
        ({}, {"bias": np.full(4, 1e300)}, "damaged"),
        ({}, {"scale": np.zeros(16)}, "damaged"),
    ],
)
def test_an_unsound_file_is_refused(model, tmp_path, card, tensors, cause):
    model.save(path := tmp_path / "styles.safetensors")
    with safe_open(path, "numpy") as file:
        ((key, text),) = file.metadata().items()
        sound = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    save_file(
        sound | tensors, path := tmp_path / "other", {key: json.dumps(json.loads(text) | card)}
    )
    with pytest.raises(InputError, match=cause):
        StyleModel.load(path)


def test_none_of_it_needs_pytorch():
    modules = "scalewright.villages.styles.fitting, scalewright.villages.styles.classifying"
    code = f"import sys, {modules}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
