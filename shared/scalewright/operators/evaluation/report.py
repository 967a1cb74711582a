"""An evaluation as one HTML page, which loads nothing and runs no script."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scalewright.lineage import LABELS
from scalewright.operators.evaluation import plots
from scalewright.operators.evaluation.answers import Answers
from scalewright.operators.evaluation.cases import Place
from scalewright.operators.evaluation.examples import Atlas
from scalewright.operators.evaluation.metrics import has_both_classes
from scalewright.operators.evaluation.plots import Pen
from scalewright.operators.evaluation.trials import CONTEXTUAL, Summary, Trial
from scalewright.reporting.pages import template_of
from scalewright.reporting.wording import decimal

_ORIGINS = {"engine": "engine-made"}


class Curves(NamedTuple):
    roc: str
    precision_recall: str
    reliability: str


def render(
    summary: Summary,
    trials: Mapping[str, Trial],
    places: Sequence[Place],
    answers: Mapping[str, Answers],
) -> str:
    learners = [name for name, it in answers.items() if it.role != "always_yes"]
    pens = {name: plots.pen(number) for number, name in enumerate(learners)}
    # Beside the paper's four operators, elimination is shown on all buildings.
    protocol_of = {it: "paper" if it in CONTEXTUAL else "all" for it in LABELS}
    trial_of = {
        operator: trials[key]
        for operator, key in protocol_of.items()
        if has_both_classes(trials[key].truth(operator))
        and set(trials[key].covering(operator)) & set(pens)
    }
    paper, atlas = summary["protocols"]["paper"], Atlas(places)
    leader = _leader(paper, answers)
    return template_of(__package__, origins=_origins).render(
        summary,
        pens=pens,
        protocol_of=protocol_of,
        leader=leader,
        area_headings=_area_headings(summary),
        baseline=_baseline(paper, answers),
        curves={operator: _curves(it, operator, pens) for operator, it in trial_of.items()},
        prevalence=_prevalence(paper["combinations"], pens),
        losses=list(_losses(answers)),
        examples={
            operator: atlas.outcomes(it, leader, operator)
            for operator, it in trial_of.items()
            if leader is not None and leader in it.covering(operator)
        },
    )


def _leader(protocol: Summary, answers: Mapping[str, Answers]) -> str | None:
    """The best of the given models, or failing any, the cross-validated baseline."""
    for role in ("model", "cross_validated"):
        if names := [name for name in protocol["models"] if answers[name].role == role]:
            return _best(protocol, names)
    return None


def _baseline(protocol: Summary, answers: Mapping[str, Answers]) -> str | None:
    names = [
        name
        for name, it in answers.items()
        if name in protocol["models"]
        and (it.card.parameters.kind == "xgboost" if it.card else it.role == "cross_validated")
    ]
    return _best(protocol, names) if names else None


def _best(protocol: Summary, names: list[str]) -> str:
    return max(names, key=lambda name: protocol["models"][name]["mean_mcc"] or 0)


def _area_headings(summary: Summary) -> dict[str, tuple[str, str]]:
    limits = [decimal(it / 1e4) for it in summary["block_area_quartiles_m2"]]
    headings = {}
    if limits:
        ranges = [f"to {it}\xa0ha" for it in limits] + [f"over {limits[-1]}\xa0ha"]
        names = ("Smallest", "Second", "Third", "Largest")
        headings = {f"q{k + 1}": it for k, it in enumerate(zip(names, ranges, strict=True))}
    if summary["protocols"]["all"]["by_block_area"]["unenclosed"]["buildings"]:
        headings["unenclosed"] = ("Open land", "not enclosed")
    return headings


def _curves(trial: Trial, operator: str, pens: Mapping[str, Pen]) -> Curves:
    is_known = ~np.isnan(trial.truth(operator))
    truth = trial.truth(operator)[is_known]
    said = {
        pens[name]: trial.probabilities(name, operator)[is_known]
        for name in trial.covering(operator)
        if name in pens
    }
    return Curves(
        plots.roc(truth, said), plots.precision_recall(truth, said), plots.calibration(truth, said)
    )


def _prevalence(combinations: list[Summary], pens: Mapping[str, Pen]) -> str | None:
    if len(combinations) < 2:
        return None
    names = [name for name in combinations[0]["f1"] if name in pens]
    f1 = {pens[name]: [it["f1"][name] for it in combinations] for name in names}
    return plots.f1_by_prevalence([it["prevalence"] for it in combinations], f1)


def _losses(answers: Mapping[str, Answers]) -> Iterator[tuple[str, str, float, str]]:
    """For each stage of each model's training: their names, the least loss, and the plot."""
    for name, it in answers.items():
        history = it.card.history if it.card else ()
        for stage in dict.fromkeys(each.stage for each in history):
            rounds = [each for each in history if each.stage == stage]
            yield name, stage, min(each.validation_loss for each in rounds), plots.losses(rounds)


def _origins(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {_ORIGINS.get(name, name)}" for name, count in counts.items())
