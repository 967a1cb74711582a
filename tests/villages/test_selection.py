import numpy as np
import pytest
import xgboost

from scalewright.errors import InputError
from scalewright.villages.styles import selection
from scalewright.villages.styles.selection import select_channels
from tests.villages.made_up import made_up_features, telling_channels


def examples(styles: int, each: int = 8, **options):
    names = tuple(f"s{it}" for it in range(styles))
    features = made_up_features(styles * each, styles=names, mixed=0, empty=0, **options)
    return features.over_buildings, features.villages["truth"].to_numpy()


@pytest.mark.parametrize("styles", [4, 10])
def test_the_papers_rule_finds_each_styles_telling_channel(styles):
    vectors, names = examples(styles, channels=64, contrast=5)
    found = select_channels(vectors, names, channels="paper", resamples=30)
    best = [telling_channels(it, styles, 64)[0] for it in range(styles)]
    assert list(found.importance.argmax(axis=1)) == best
    assert sorted(found.channels) == best
    assert found.stability.mean() > 0.6


def test_the_top_k_begin_with_the_best_and_noise_is_unstable():
    found = select_channels(*examples(4, contrast=3), resamples=40)
    assert len(set(found.channels)) == 16
    assert {telling_channels(it, 4, 32)[0] for it in range(4)} <= set(found.channels[:8])
    assert found.stability[:4].min() > 0.4 > 0.15 > found.stability[-1]


def test_equal_channels_share_the_credit_whatever_their_numbers():
    vectors = np.repeat(np.arange(16, dtype=np.float32)[:, None], 4, axis=1)
    found = select_channels(vectors, np.arange(16) // 8, resamples=120)
    assert found.stability == pytest.approx([0.25] * 4, abs=0.1)


def test_stopping_early_gives_the_shap_values_of_all_the_rounds():
    vectors, names = examples(4, contrast=3)
    codes, expected = np.unique(names, return_inverse=True)[1], np.zeros((4, 32))
    for number in range(5):
        rows, order = selection.resample(vectors, codes, 0, number)
        assert np.bincount(codes[rows]).tolist() == [5] * 4
        sample = vectors[rows][:, order]
        plain = xgboost.XGBClassifier(**selection.settings(codes[rows])).fit(sample, codes[rows])
        shap = plain.get_booster().predict(xgboost.DMatrix(sample), pred_contribs=True)
        expected[:, order] += np.abs(shap[..., :-1]).mean(axis=0) / 5
    found = select_channels(vectors, names, resamples=5)
    assert found.importance == pytest.approx(expected, abs=1e-5)


def test_the_seed_alone_decides_and_progress_is_told():
    told = []
    one, two, other = (
        select_channels(*examples(3), resamples=6, **it).importance
        for it in ({"progress": lambda *it: told.append(it)}, {"workers": 2}, {"seed": 1})
    )
    assert np.array_equal(one, two)
    assert not np.array_equal(one, other)
    assert told == [("selecting", done, 6) for done in range(1, 7)]


def test_villages_that_are_all_alike_are_refused():
    with pytest.raises(InputError, match="alike in every channel"):
        select_channels(np.ones((6, 4), np.float32), list("aaabbb"), resamples=2)
