"""Our operator model against the paper's and the baselines, on towns that none has seen."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from benchmarks import reference, taught
from scalewright.generalisation.survey import survey_of
from scalewright.lineage import LABELS
from scalewright.operators import OperatorModel, evaluate, predict, train
from scalewright.operators.parameters import Kind
from scalewright.parameters import GeneraliseParameters
from scalewright.threads import thread_pool

# The paper's fused model would take ten minutes over the whole of the unseen towns.
SCORED_SAMPLE = 4_000
TIMED_SAMPLE = 300

Row = dict[str, object]


def on_the_same_labels(kind: Kind) -> OperatorModel:
    return taught.trained(
        kind,
        lambda checkpoints: train(
            {town: taught.engine_labels(town, taught.SCALE) for town in taught.TRAINING_TOWNS},
            kind=kind,
            checkpoints=checkpoints,
            progress=taught.print_rounds,
        ),
    )


def against_the_paper(scratch: Path) -> Iterator[Row]:
    """The paper's protocol: four operators, and no eliminated building."""
    models = taught.paper_models() | {it: on_the_same_labels(it) for it in ("xgboost", "block")}
    yield from _scores(models, taught.SCALE, "paper", SCORED_SAMPLE)


def without_roads(scratch: Path) -> Iterator[Row]:
    """The paper's ablation: the change in ROC AUC when a model is trained without the roads."""
    twins = {f"{kind}, no roads": it for kind, it in taught.paper_models(use_roads=False).items()}
    summary = _evaluated(taught.paper_models() | twins, taught.SCALE, SCORED_SAMPLE // 2)
    for row in summary["protocols"]["paper"]["without_roads"]:
        yield {"model": row["model"]} | {k: f"{it:+.2f}" for k, it in row["roc_auc_change"].items()}


def on_all_buildings(scratch: Path) -> Iterator[Row]:
    shipped = {"shipped": OperatorModel.load()}
    models = {kind: on_the_same_labels(kind) for kind in ("xgboost", "block")}
    yield from _scores(models | shipped, taught.SCALE, "all", None)
    yield from _scores(shipped, 50_000, "all", None)


def speed(scratch: Path) -> Iterator[Row]:
    """From GeoDataFrames to probabilities, in processor time on one thread."""
    fused = taught.paper_models()["fused"]
    torch.set_num_threads(1)
    for town in (*reference.TOWNS, *taught.UNSEEN_TOWNS[:1]):
        buildings, roads = reference.town(town)
        given = {"roads": roads, "specification": taught.specification_of(town)}
        predict(buildings[:100], scale=taught.SCALE, **given)
        started = time.process_time()
        predict(buildings, scale=taught.SCALE, **given)
        ours = len(buildings) / (time.process_time() - started)

        with thread_pool(1) as pool:
            survey = survey_of(buildings, GeneraliseParameters(scale=taught.SCALE), pool, **given)
            rows = np.random.default_rng(0).choice(survey.footprints.rows, TIMED_SAMPLE + 1, False)
            # Finding the blocks, which the first call does, is not held against it.
            fused.probabilities(survey, pool, rows[:1])
            started = time.process_time()
            for row in rows[1:, None]:
                fused.probabilities(survey, pool, row)
            theirs = TIMED_SAMPLE / (time.process_time() - started)
        yield {
            "town": town,
            "buildings": f"{len(buildings):,}",
            "the paper's, a second": round(theirs, 1),
            "ours, a second": f"{round(ours, -2):,.0f}",
            "ratio": round(ours / theirs),
        }


def _evaluated(models: dict, scale: int, sample: int | None) -> dict:
    labels = {town: taught.engine_labels(town, scale) for town in taught.UNSEEN_TOWNS}
    return evaluate(labels, models, sample=sample).summary()


def _scores(models: dict, scale: int, protocol: str, sample: int | None) -> Iterator[Row]:
    """Under each operator: MCC / F1 / ROC AUC."""
    summary = _evaluated(models, scale, sample)
    for name, scores in summary["protocols"][protocol]["models"].items():
        training, by_operator = summary["models"][name]["training"], scores["operators"]
        yield {
            "model": name,
            "scale": f"1:{scale:,}",
            "buildings": summary["protocols"][protocol]["buildings"],
            "CPU minutes": training and round(training["cpu_minutes"], 1),
            "mean MCC": f"{scores['mean_mcc']:.3f}",
            "errors": scores["errors"],
            "worst calibration error": round(
                max(it["calibration_error"] for it in by_operator.values()), 3
            ),
        } | {
            it: " / ".join(f"{by_operator[it][key]:.2f}" for key in ("mcc", "f1", "roc_auc"))
            for it in LABELS
            if it in by_operator
        }
