"""Village styles: accuracy on UC Merced, the worth of the marks, and the selection's speed."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image
from xgboost import XGBClassifier

from benchmarks import reference
from scalewright.villages.features import Features
from scalewright.villages.styles import selection
from scalewright.villages.styles.classifier import fitted_classifier
from scalewright.villages.styles.classifying import classify
from scalewright.villages.styles.fitting import fit
from scalewright.villages.styles.selection import prominent, select_channels

_CHIPS = reference.FOLDER / "data" / "imagery" / "ucmerced_styles" / "images"
_CLASSES = ("denseresidential", "mediumresidential", "mobilehomepark", "sparseresidential")
_STYLES, _NUMBERS = np.repeat(_CLASSES, 100), np.tile(range(100), 4)
_IDS = tuple(f"{style}{number:02}" for style, number in zip(_STYLES, _NUMBERS, strict=True))
_IS_TEST = _NUMBERS >= 60
_DRAWS, _EACH = 10, 8
# The backbone, if the channels are not the pyramid's, and the level.
_RECIPES = (
    (None, 3),
    ("timm/resnet50.a1_in1k", 4),
    ("timm/vit_small_patch14_dinov2.lvd142m", 5),
)
# Labels, styles, channels and resamples.
_SIZES = ((32, 4, 256, 500), (84, 10, 256, 500), (1_000, 10, 256, 50))


@cache
def _features(ids: tuple[str, ...], backbone: str | None = None, level: int = 3) -> Features:
    from scalewright.villages.extracting import extract
    from scalewright.villages.imagery.opening import open_imagery

    with open_imagery([_CHIPS / f"{it}.jpg" for it in ids]) as imagery:
        found = extract(imagery, backbone=backbone, level=level, find_buildings=not backbone)
    return found.select(pd.Index(found.villages["village_id"]).get_indexer(ids))


def _draw(seed: int, is_eligible: np.ndarray = ~_IS_TEST) -> np.ndarray:
    random = np.random.default_rng(seed)
    pools = (np.flatnonzero(is_eligible & (it == _STYLES)) for it in _CLASSES)
    return np.concatenate([np.sort(random.choice(it, _EACH, replace=False)) for it in pools])


def _scores(vectors: np.ndarray) -> dict[str, object]:
    """The answers are those of `fit`, whose calibration changes none. No box is a wrong answer."""
    is_seen, scores = ~np.isnan(vectors[:, 0]), []
    for seed in range(_DRAWS):
        rows = (drawn := _draw(seed))[is_seen[drawn]]
        importance = select_channels(vectors[rows], _STYLES[rows]).importance
        subsets = [vectors[:, prominent(importance, it)] for it in ("paper", 11, 16)]
        for kept in (*subsets, vectors):
            population = kept[is_seen & ~_IS_TEST]
            classifier = fitted_classifier(kept[rows], _STYLES[rows], population=population)
            scores.append(((classifier.predict(kept) == _STYLES) & is_seen)[_IS_TEST].mean())
    columns = zip(("best of each", "11", "16", "all"), np.reshape(scores, (-1, 4)).T, strict=True)
    return {name: f"{its.mean():.3f} ± {its.std():.3f}" for name, its in columns}


def accuracy(scratch: Path) -> Iterator[dict[str, object]]:
    """By the number of channels: eight labels a class from 00 to 59, tested on 60 to 99."""
    pixels = (np.asarray(Image.open(_CHIPS / f"{it}.jpg")) for it in _IDS)
    colour = np.array([[*it.mean(axis=(0, 1)), *it.std(axis=(0, 1))] for it in pixels])
    yield {"channels": "colour", "pooling": "image"} | _scores(colour)
    for backbone, level in _RECIPES:
        features, name = _features(_IDS, backbone, level), f"{backbone or 'pyramid'}, level {level}"
        yield {"channels": name, "pooling": "image"} | _scores(features.over_image)
        if backbone is None:
            yield {"channels": name, "pooling": "buildings"} | _scores(features.over_buildings)


def _trial(features: Features, strangers: Features, seed: int) -> dict[str, float]:
    """Within 00 to 59: labels from two runs of twenty, and the third run held out."""
    is_held = seed % 3 == _NUMBERS // 20
    is_known = ~_IS_TEST & ~is_held
    known, held = (features.select(np.flatnonzero(it)) for it in (is_known, is_held))
    truth, rows = pd.Series(_STYLES, _IDS), _draw(seed, is_known)

    def taught(*more: str):
        labels = truth[[*truth.index[rows], *more]]
        model = fit(known, labels, pooling="image", resamples=100)
        villages = classify(held, model).villages
        return model, villages.assign(is_right=villages["style"] == _STYLES[is_held])

    model, villages = taught()
    near = classify(known, model)
    others = near.villages.query("label.isna()").set_index("village_id")
    vectors = held.over_image
    blends = replace(held, over_image=(vectors + np.roll(vectors, 20 * (1 + seed % 3), axis=0)) / 2)
    chance = others.sample(10, random_state=seed).index
    return {
        "cross-validated accuracy": model.card.accuracy,
        "accuracy in the labels' runs": (others["style"] == truth[others.index]).mean(),
        "accuracy in another run": villages["is_right"].mean(),
        "mean confidence there": villages["confidence"].mean(),
        "accuracy of the classified": villages.query("status == 'classified'")["is_right"].mean(),
        "marked mixed": villages["status"].eq("mixed").mean(),
        "blends marked mixed": classify(blends, model).villages["status"].eq("mixed").mean(),
        "marked unfamiliar": villages["status"].eq("unfamiliar").mean(),
        "fifth class marked unfamiliar": (classify(strangers, model).strangeness > 1).mean(),
        "after ten suggested labels": taught(*near.summary()["label_next"])[1]["is_right"].mean(),
        "after ten random labels": taught(*chance)[1]["is_right"].mean(),
    }


def marks(scratch: Path) -> Iterator[dict[str, object]]:
    """Calibration, mixed and unfamiliar villages, and suggestions, on whole chips at P3."""
    features, strangers = _features(_IDS), _features(tuple(f"buildings{it:02}" for it in range(60)))
    # A chip without a box would get no style, which `accuracy` already counts.
    features = replace(features, villages=features.villages.assign(buildings=pd.NA))
    trials = pd.DataFrame([_trial(features, strangers, seed) for seed in range(12)])
    for name, its in trials.items():
        yield {"measure": name, "mean": f"{its.mean():.3f}", "standard error": f"{its.sem():.3f}"}


def _plain_loop(vectors: np.ndarray, codes: np.ndarray, resamples: int) -> np.ndarray:
    """With the same resamples and settings, and XGBClassifier's own 100 rounds."""
    from shap import TreeExplainer

    total = np.zeros((codes.max() + 1, vectors.shape[1]))
    for number in range(resamples):
        rows, order = selection.resample(vectors, codes, 0, number)
        sample = vectors[rows][:, order]
        model = XGBClassifier(n_jobs=1, **selection.settings(codes[rows])).fit(sample, codes[rows])
        total[:, order] += np.abs(TreeExplainer(model).shap_values(sample)).mean(axis=0).T
    return total / resamples


def speed(scratch: Path) -> Iterator[dict[str, object]]:
    """On made-up features, in which each style raises eight channels by up to two deviations."""
    import shap  # noqa: F401 - so that its import is not timed

    for labels, styles, channels, resamples in _SIZES:
        random, codes = np.random.default_rng(0), np.arange(labels) % styles
        signs = np.r_[np.linspace(2, 0.5, 8), np.zeros(channels - 8)]
        centres = random.permuted(np.tile(signs, (styles, 1)), axis=1)
        vectors = random.normal(centres[codes]).astype(np.float32)
        start = time.process_time()
        ours = select_channels(vectors, codes, resamples=resamples)
        middle = time.process_time()
        plain = _plain_loop(vectors, codes, resamples)
        seconds, plain_seconds = middle - start, time.process_time() - middle
        yield {
            "labels": labels,
            "styles": styles,
            "resamples": resamples,
            "CPU seconds": f"{seconds:.1f}",
            "plain loop": f"{plain_seconds:.1f}",
            "times as fast": f"{plain_seconds / seconds:.1f}",
            "same channels": set(ours.channels) == set(theirs := prominent(plain, None)),
            "in the same place": f"{np.mean(ours.channels == theirs):.0%}",
            "largest difference in SHAP": f"{np.abs(ours.importance - plain).max():.1e}",
        }
