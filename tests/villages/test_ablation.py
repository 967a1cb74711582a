"""The paper's five settings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from scalewright.villages import ablation as module
from scalewright.villages.ablation import SCORES, ablation
from scalewright.villages.styles.fitting import fit
from tests.villages.made_up import made_up_features, made_up_labels


@pytest.fixture(scope="module")
def features():
    return made_up_features(150, channels=96, contrast=5)


@pytest.fixture(scope="module")
def model(features):
    return fit(features, made_up_labels(features), resamples=10, channels=6)


@pytest.fixture(scope="module")
def table(features, model):
    return ablation(features, model).set_index("setting")


def unvalidated(model):
    return replace(model, card=model.card.model_copy(update={"confusion": None}))


def test_all_five_settings_are_scored(model, table):
    assert table["dimensions"].to_dict() == {1: 96, 2: 6, 3: 96, 4: 6, 5: 6}
    assert table[list(SCORES)].notna().all(axis=None)
    assert table["note"].isna().all()
    assert (table["tested"] == 32).all()
    assert table["accuracy"].between(table["accuracy_low"], table["accuracy_high"]).all()
    assert table["accuracy"][5] == model.card.accuracy


def test_the_scores_show_where_the_styles_are(table):
    """The made-up styles lie in a few channels, and the whole image blurs them."""
    assert table["silhouette"].idxmax() == 5
    assert table["accuracy"][[3, 4, 5]].min() > table["accuracy"][[1, 2]].max()
    assert table["ari"][5] > 0.8 > table["ari"][1]


def test_the_models_own_accuracy_is_what_the_folds_give(features, model, table):
    again = ablation(features, unvalidated(model)).set_index("setting")
    pd.testing.assert_frame_equal(again, table)


def test_noise_scores_no_better_than_guessing():
    """Channels that were selected on all the labels would score far more."""
    noise = made_up_features(80, styles=("a", "b"), channels=400, contrast=0)
    model = fit(noise, made_up_labels(noise, 15), resamples=10)
    table = ablation(noise, unvalidated(model))
    assert (table["accuracy_low"] < 0.5).all()
    assert (table["ari"] < 0.15).all()


def test_without_buildings_two_settings_say_so(features):
    villages = features.villages.assign(buildings=pd.array([None] * len(features), "Int64"))
    unsought = replace(features, villages=villages, over_buildings=features.over_image * np.nan)
    model = fit(unsought, made_up_labels(features), resamples=5, pooling="image")
    table = ablation(unsought, model).set_index("setting")
    assert table["accuracy"].notna().tolist() == [True, True, False, False, True]
    assert table["note"][[3, 4]].str.contains("not looked for").all()


def test_another_region_has_clusters_but_no_accuracy(model):
    table = ablation(made_up_features(60, channels=96, seed=1), model)
    assert table["silhouette"].notna().all()
    assert table[["accuracy", "ari", "nmi"]].isna().all(axis=None)
    assert table["note"].str.contains("labelled").all()


def test_a_part_with_three_labels_is_not_refused(features, model):
    labels = model.labels_of(features)
    rows = [*labels.index[labels == "Row"][:2], labels.index[labels == "Tower"][0]]
    table = ablation(features.select(np.array(rows)), model)
    assert (table["tested"].eq(2).fillna(False) | table["note"].str.contains("Too few")).all()


def test_a_sample_keeps_every_labelled_village(features, model, monkeypatch):
    monkeypatch.setattr(module, "MOST_COMPARED", 10)
    trial = module.Trial(features, model, module.ProximityParameters())
    assert len(trial.rows) == 42
    assert (trial.table()["tested"] == 32).all()
