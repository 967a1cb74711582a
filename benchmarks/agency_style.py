"""Operator inference on a real agency's two maps, with spatial folds."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks import reference
from scalewright import Specification
from scalewright.lineage import LABELS
from scalewright.operators import Labels, OperatorModel, label, train
from scalewright.operators.lessons import groups_of
from scalewright.operators.scores import matthews
from scalewright.threads import thread_pool

FOLDS = 5
SEEDS = (0, 1, 2)
SCORED = ("enlargement", "displacement", "elimination")


def ign_labels() -> Labels:
    source, target, roads = reference.pair("ign_15k_25k", "source", "target", "roads")
    specification = Specification.load(reference.ROOT / "examples" / "ign_25k.toml")
    return label(source, target, roads=roads, scale=25_000, specification=specification)


def ign(scratch: Path) -> Iterator[dict[str, object]]:
    """Each cell is MCC / F1 / ROC AUC over all the folds, as a mean over the seeds."""
    labels, shipped = ign_labels(), OperatorModel.load()
    truth = labels.truth()
    yield _row("Always yes", truth, [(np.ones_like(truth), np.ones_like(truth, bool))])
    yield _row("Shipped, as it is", truth, [_answers(shipped, labels)])
    for name, options in {
        "XGBoost": {"kind": "xgboost"},
        "Ours, from scratch": {},
        "Shipped, fine-tuned": {"start_from": shipped},
    }.items():
        yield _row(name, truth, [out_of_fold(labels, seed=seed, **options) for seed in SEEDS])


def out_of_fold(labels: Labels, **options: object) -> tuple[np.ndarray, np.ndarray]:
    """Each building's probabilities and decisions, from a model that saw no label of its fold."""
    folds, truth = _folds(labels), labels.truth()
    probabilities, decisions = np.empty_like(truth), np.empty_like(truth, bool)
    for is_held in (folds == fold for fold in range(FOLDS)):
        hidden = {name: labels.buildings[name].astype("boolean").mask(is_held) for name in LABELS}
        model = train(replace(labels, buildings=labels.buildings.assign(**hidden)), **options)
        probabilities[is_held], decisions[is_held] = (it[is_held] for it in _answers(model, labels))
    return probabilities, decisions


def _folds(labels: Labels) -> np.ndarray:
    """Bands of whole blocks from west to east, with about as many buildings in each."""
    with thread_pool(1) as pool:
        blocks = groups_of(labels.survey(pool))
    eastings = labels.buildings.centroid.x.groupby(blocks).transform("mean")
    return ((eastings.rank() - 1) * FOLDS // len(blocks)).to_numpy(int)


def _answers(model: OperatorModel, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    with thread_pool(1) as pool:
        probabilities = model.probabilities(labels.survey(pool), pool)
    return probabilities, model.decisions(probabilities)


def _row(name: str, truth: np.ndarray, runs: list[tuple]) -> dict[str, object]:
    row: dict[str, object] = {"model": name}
    for operator in SCORED:
        k = LABELS.index(operator)
        scores = [
            (
                matthews(truth[:, k], decisions[:, k]),
                f1_score(truth[:, k], decisions[:, k]),
                roc_auc_score(truth[:, k], probabilities[:, k]),
            )
            for probabilities, decisions in runs
        ]
        row[operator] = " / ".join(f"{it:.2f}" for it in np.mean(scores, axis=0))
    return row
