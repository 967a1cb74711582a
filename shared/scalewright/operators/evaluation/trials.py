"""Like for like: some operators, on some buildings, for the models that cover them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from scalewright.geometry.vectors import Floats, Indices
from scalewright.lineage import LABELS
from scalewright.operators.card import Card
from scalewright.operators.evaluation import metrics
from scalewright.operators.evaluation.answers import Answers
from scalewright.operators.evaluation.cases import Cases
from scalewright.operators.evaluation.metrics import Flags

Summary = dict[str, Any]

CONTEXTUAL = tuple(name for name in LABELS if name != "elimination")


@dataclass(frozen=True)
class Trial:
    operators: tuple[str, ...]
    cases: Cases
    positions: Indices  # of those cases among the answers
    answers: Mapping[str, Answers]

    @classmethod
    def as_in_paper(cls, cases: Cases, answers: Mapping[str, Answers]) -> Self:
        """The four contextual operators, on the buildings that stay on the map."""
        positions = np.flatnonzero(cases.truth[:, LABELS.index("elimination")] != 1)
        able = {name: it for name, it in answers.items() if it.thresholds.keys() & set(CONTEXTUAL)}
        return cls(CONTEXTUAL, cases.select(positions), positions, able)

    @classmethod
    def in_full(cls, cases: Cases, answers: Mapping[str, Answers]) -> Self:
        """All five operators, on all buildings."""
        able = {name: it for name, it in answers.items() if "elimination" in it.thresholds}
        return cls(LABELS, cases, np.arange(len(cases)), able)

    def truth(self, operator: str) -> Floats:
        return self.cases.truth[:, LABELS.index(operator)]

    def probabilities(self, model: str, operator: str) -> Floats:
        return self.answers[model].probabilities[self.positions, LABELS.index(operator)]

    def decisions(self, model: str, operator: str) -> Flags:
        return self.answers[model].decisions[self.positions, LABELS.index(operator)]

    def covering(self, operator: str) -> list[str]:
        return [name for name, it in self.answers.items() if operator in it.thresholds]

    def summary(self, quartiles: Floats, seed: int) -> Summary:
        shared = [
            it
            for it in self.operators
            if len(self.covering(it)) == len(self.answers) and not np.isnan(self.truth(it)).all()
        ]
        defined = [it for it in shared if metrics.has_both_classes(self.truth(it))]
        models = {name: self._scores(name, shared, defined, seed) for name in self.answers}
        urban = {"urban": self.cases.is_urban, "rural": ~self.cases.is_urban}
        return {
            "buildings": len(self.cases),
            "operators": {it: _counts(self.truth(it)) for it in self.operators},
            "mean_over": defined,
            "errors_over": shared,
            "models": models,
            "combinations": self._combinations(shared),
            "by_block_area": self._strata(_by_area(self.cases.block_areas, quartiles)),
            "by_land": self._strata(urban),
            "without_roads": [
                {"model": name, "twin": twin, "roc_auc_change": _change(models[name], models[twin])}
                for name, twin in _twins(self.answers)
            ],
        }

    def _scores(self, model: str, shared: list[str], defined: list[str], seed: int) -> Summary:
        scores: Summary = {
            it: metrics.scores_of(
                self.truth(it), self.probabilities(model, it), self.decisions(model, it)
            )
            for it in self._covered(model)
        }
        return {
            "mean_mcc": float(np.mean([scores[it]["mcc"] for it in defined])) if defined else None,
            "mean_mcc_interval": metrics.mean_mcc_interval(
                self._truths(defined), self._decisions(model, defined), self.cases.blocks, seed
            ),
            "errors": sum(scores[it]["errors"] for it in shared),
            "operators": scores,
        }

    def _combinations(self, operators: list[str]) -> list[Summary]:
        """Each set of operators that occurs, commonest first. Only the exact set is right."""
        truth, bits = self._truths(operators), 1 << np.arange(len(operators))
        is_known = ~np.isnan(truth).any(axis=1) & bool(operators)
        actual = (truth[is_known] == 1) @ bits
        said = {name: self._decisions(name, operators)[is_known] @ bits for name in self.answers}
        codes, counts = np.unique(actual, return_counts=True)
        return [
            {
                "operators": [
                    it for it, bit in zip(operators, bits, strict=True) if codes[k] & bit
                ],
                "buildings": int(counts[k]),
                "prevalence": float(counts[k] / len(actual)),
                "f1": {
                    name: metrics.f1(actual == codes[k], it == codes[k])
                    for name, it in said.items()
                },
            }
            for k in np.argsort(-counts, kind="stable")
        ]

    def _strata(self, strata: Mapping[str, Flags]) -> Summary:
        return {
            stratum: {
                "buildings": int(which.sum()),
                "roc_auc": {name: self._roc_aucs(name, which) for name in self.answers},
            }
            for stratum, which in strata.items()
        }

    def _roc_aucs(self, model: str, which: Flags) -> Summary:
        return {
            it: metrics.roc_auc(self.truth(it)[which], self.probabilities(model, it)[which])
            for it in self._covered(model)
        }

    def _covered(self, model: str) -> list[str]:
        return [it for it in self.operators if it in self.answers[model].thresholds]

    def _truths(self, operators: list[str]) -> Floats:
        return self.cases.truth[:, [LABELS.index(it) for it in operators]]

    def _decisions(self, model: str, operators: list[str]) -> Flags:
        decisions = self.answers[model].decisions[self.positions]
        return decisions[:, [LABELS.index(it) for it in operators]]


def _counts(truth: Floats) -> dict[str, int]:
    return {"known": int((~np.isnan(truth)).sum()), "positive": int((truth == 1).sum())}


def _by_area(areas: Floats, quartiles: Floats) -> dict[str, Flags]:
    quarter = np.where(np.isinf(areas), -1, np.searchsorted(quartiles, areas))
    return {f"q{k + 1}": quarter == k for k in range(4)} | {"unenclosed": quarter < 0}


def _twins(answers: Mapping[str, Answers]) -> Iterator[tuple[str, str]]:
    """Each model that saw no roads, after the most alike of its kind and labels that did."""
    cards = {name: it.card for name, it in answers.items() if it.card}
    for blind, twin in cards.items():
        likeness = {
            name: len(set(card.parameters) & set(twin.parameters))
            for name, card in cards.items()
            if card.parameters.use_roads
            and card.parameters.kind == twin.parameters.kind
            and _labels_in(card) == _labels_in(twin)
        }
        if likeness and not twin.parameters.use_roads:
            yield max(likeness, key=likeness.__getitem__), blind


def _labels_in(card: Card) -> list[tuple[int, int]]:
    return sorted((it.scale, sum(it.origins.values())) for it in card.taught)


def _change(before: Summary, after: Summary) -> dict[str, float | None]:
    first, second = (
        {name: scores["roc_auc"] for name, scores in it["operators"].items()}
        for it in (before, after)
    )
    return {
        name: None if first[name] is None else second[name] - first[name]
        for name in first
        if name in second
    }
