"""From labels and models to an evaluation."""

from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Executor
from functools import partial

import geopandas as gpd
import numpy as np

from scalewright.errors import InputError
from scalewright.operators.evaluation import land, provenance
from scalewright.operators.evaluation.answers import Progress, always_yes, answers_of
from scalewright.operators.evaluation.cases import Cases, Place
from scalewright.operators.evaluation.cross_validation import (
    FOLDS,
    MOST_TAUGHT,
    cross_validated,
    folds_of,
)
from scalewright.operators.evaluation.findings import Evaluation
from scalewright.operators.labels import Labels
from scalewright.operators.model import OperatorModel
from scalewright.operators.parameters import TrainParameters
from scalewright.operators.training import FEWEST_LABELS
from scalewright.parameters import SHIPPED
from scalewright.threads import gathered, thread_pool

ALWAYS_YES, CROSS_VALIDATED = "Always yes", "XGBoost, cross-validated"


def evaluate(
    labels: Labels | Mapping[str, Labels],
    models: OperatorModel | Mapping[str, OperatorModel] | None = None,
    *,
    urban: gpd.GeoDataFrame | None = None,
    sample: int | None = None,
    seed: int = 0,
    workers: int = 1,
    progress: Progress | None = None,
) -> Evaluation:
    """Score models on labels, beside always saying yes and XGBoost on plain features.

    Args:
        labels: Of one place, or of several by name, which are pooled.
        models: One, or several by name; by default the shipped model. Unless one is of the kind
            xgboost, that baseline is cross-validated on the labels.
        urban: Polygons of urban land, in any CRS. By default, building density decides.
        sample: Score only so many buildings, drawn at random, and the same for every model.
        seed: For the sample, the baseline and the confidence intervals.
        workers: The number of threads.
        progress: Called with the stage, and how many of how many buildings it has done.
    """
    seed = TrainParameters.parse(seed=seed).seed
    if sample is not None and sample < 1:
        raise InputError(f"sample must be at least 1; got {sample}.")
    named = {provenance.UNNAMED: labels} if isinstance(labels, Labels) else dict(labels)
    given, tell = _by_name(models), progress or (lambda *_: None)
    polygons = None if urban is None else land.urban_polygons(urban)

    with thread_pool(workers) as pool:
        places, cases = _surveyed(named, polygons, pool, tell)
        drawn = np.sort(np.random.default_rng(seed).permutation(len(cases))[:sample])
        scored = cases.select(drawn)
        notes = [*provenance.doubts(given, places), *_about_labels(places, cases, scored)]
        if urban is not None and not cases.is_urban.any():
            notes.append("No block lies mostly in the urban polygons. Check their CRS and extent.")
        answers = {
            name: answers_of(model, places, scored, pool, partial(tell, f"Scoring {name}"))
            for name, model in given.items()
        }
        has_baseline = any(it.card.parameters.kind == "xgboost" for it in given.values())
        if not has_baseline and len(cases) < FEWEST_LABELS:
            notes.append(f"XGBoost is left out: it needs {FEWEST_LABELS} labelled buildings.")
        elif not has_baseline:
            folds, split = folds_of(cases)
            advance = partial(tell, "Cross-validating XGBoost")
            answers[_unused(CROSS_VALIDATED, answers)] = cross_validated(
                places, cases, folds, drawn, seed=seed, pool=pool, advance=advance
            )
            notes.append(_about_folds(len(cases), split))
    answers[_unused(ALWAYS_YES, answers)] = always_yes(scored)
    rule = land.BY_DENSITY if urban is None else land.BY_POLYGONS
    return Evaluation(places, scored, answers, cases.area_quartiles(), rule, seed, tuple(notes))


def _by_name(
    models: OperatorModel | Mapping[str, OperatorModel] | None,
) -> Mapping[str, OperatorModel]:
    if models is None:
        return {SHIPPED: OperatorModel.load()}
    return {models.card.parameters.kind: models} if isinstance(models, OperatorModel) else models


def _surveyed(
    named: Mapping[str, Labels], urban: gpd.GeoSeries | None, pool: Executor, tell: Progress
) -> tuple[list[Place], Cases]:
    places: list[Place] = []
    parts, done, total = [], 0, sum(len(it.buildings) for it in named.values())
    for number, (name, labels) in enumerate(named.items()):
        tell("Surveying", done, total)
        places.append(place := Place(name, labels, labels.survey(pool)))
        if len(place.survey.footprints):
            parts.append(Cases.of(number, place, urban, pool))
        done += len(labels.buildings)
    if not sum(map(len, parts)):
        raise InputError(
            "No building has both a footprint and a label, so there is nothing to score. "
            "Make labels with `scalewright operators label`."
        )
    return places, gathered(parts)


def _about_labels(places: list[Place], cases: Cases, scored: Cases) -> Iterator[str]:
    for name, labels, survey in places:
        yield from (f"{name}: {it}" for it in dict.fromkeys((*labels.notes, *survey.notes)))
    if unscored := sum(len(it.survey) for it in places) - len(cases):
        yield f"Not scored, for want of a label or a footprint of their own: {unscored:,}."
    if len(scored) < len(cases):
        yield f"All scores are of one random sample: {len(scored):,} of {len(cases):,} buildings."


def _about_folds(count: int, split: str) -> str:
    source = f"{MOST_TAUGHT:,} of these labels" if count > MOST_TAUGHT else "these labels"
    return (
        f"No xgboost model was given, so that baseline was cross-validated on {source}, in "
        f"{FOLDS} folds of {split}. Unlike a model taught elsewhere, it has seen this area's style."
    )


def _unused(name: str, taken: Collection[str]) -> str:
    return _unused(f"{name} (baseline)", taken) if name in taken else name
