"""A decision's reasons as plain data, and as sentences."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import shapely
from scipy.special import expit

from scalewright.attribution.decisions.places import Place, Thing
from scalewright.attribution.decisions.reasons import Account, Reasons
from scalewright.attribution.integrating import TOLERANCE

THE_REST = "the block and all else"

_MOST_LISTED = 12
_MOST_TOLD = 3
# In log-odds: the weakest push that is listed, and that is worth a sentence.
_LEAST_LISTED = 0.001
_NOTABLE = 0.1
_TOUCHING_M = 0.05


class Decision(NamedTuple):
    operator: str
    probability: float
    threshold: float
    is_chosen: bool
    reasons: Reasons

    @property
    def verdict(self) -> str:
        chosen = "chosen" if self.is_chosen else "not chosen"
        is_overruled = self.probability >= self.threshold and not self.is_chosen
        rival = "another operator" if self.operator == "elimination" else "elimination"
        return (
            f"{self.operator.capitalize()} is {chosen}: its probability is {self.probability:.3f}, "
            f"and the threshold {self.threshold:.3f}"
            + f", but {rival} is likelier" * is_overruled
            + "."
        )


class Cause(NamedTuple):
    """A neighbour or a road, and how it pushes."""

    thing: Thing
    name: str  # a neighbour's source id; roads are numbered from the nearest
    shape: shapely.Geometry  # in the place's frame
    facts: dict[str, Any]
    where: str
    push: float

    @property
    def title(self) -> str:
        return self.name if self.thing.role == "road" else f"building {self.name}"


def causes_of(place: Place, decision: Decision) -> list[Cause]:
    """The strongest first. All that are too weak to be listed count among the rest."""
    ranked = [it for it in decision.reasons.surroundings.ranked() if abs(it[1]) >= _LEAST_LISTED]
    causes = [
        _cause(place, *it)
        for role in ("neighbour", "road")
        for it in [it for it in ranked if it[0].role == role][:_MOST_LISTED]
    ]
    return sorted(causes, key=lambda it: -abs(it.push))


def rest_of(decision: Decision, causes: list[Cause]) -> float:
    return sum(decision.reasons.surroundings.pushes.values()) - sum(it.push for it in causes)


def _cause(place: Place, thing: Thing, push: float) -> Cause:
    shape = place.shape_of(thing)
    distance, direction = place.outline.distance(shape), place.direction_of(shape)
    if thing.role == "neighbour":
        name = place.ids.iloc[thing.number]
        facts = {"source_id": name, "gap_m": round(distance, 2), "area_m2": round(shape.area, 1)}
        apart = "touching it" if distance < _TOUCHING_M else f"{distance:.1f} m"
        where = f"{apart} to the {direction}"
    else:
        name, width = f"road {thing.number + 1}", place.roads[thing.number].width_mm
        gap = distance - width / 2 * place.metres_per_mm
        facts = {"name": name, "distance_m": round(distance, 2), "gap_m": round(gap, 2)}
        facts["width_mm"] = width
        apart = f"{gap:.1f} m away" if gap >= 0 else f"overlapping by {-gap:.1f} m"
        where = f"{width:g} mm wide, {apart} to the {direction}"
    return Cause(thing, name, shape, facts | {"direction": direction}, where, push)


def summary_of(decision: Decision, causes: list[Cause]) -> dict[str, Any]:
    surroundings, features = decision.reasons.surroundings, decision.reasons.features

    def listed(role: str) -> list[dict[str, Any]]:
        return [it.facts | {"push": round(it.push, 4)} for it in causes if it.thing.role == role]

    return {
        "operator": decision.operator,
        "probability": decision.probability,
        "threshold": round(decision.threshold, 4),
        "chosen": decision.is_chosen,
        "target": f"the log-odds of {decision.operator}",
        "log_odds": round(surroundings.logit, 4),
        **_method_of(surroundings),
        "neighbours": listed("neighbour"),
        "roads": listed("road"),
        "rest": round(rest_of(decision, causes), 4),
        "features": [
            {"name": it.name, "value": round(it.value, 2), "unit": it.unit}
            | {"or_more": it.is_least, "push": round(push, 4)}
            for it, push in (features.ranked() if features else ())
        ],
        "shap": _method_of(features) if features else None,
    }


def _method_of(account: Account) -> dict[str, Any]:
    return {
        "method": account.method,
        "baseline": account.baseline,
        "baseline_log_odds": round(account.baseline_logit, 4),
        "steps": account.steps,
        "completeness_error": round(account.error, 5),
        "complete": account.error < TOLERANCE,
    }


def sentences_of(decision: Decision, causes: list[Cause]) -> Iterator[str]:
    surroundings, features = decision.reasons.surroundings, decision.reasons.features
    yield decision.verdict
    yield f"It would be {expit(surroundings.baseline_logit):.3f} for {surroundings.baseline}."
    phrases = [(f"{it.title} ({it.where})", it.push) for it in causes] + [
        (THE_REST, rest_of(decision, causes))
    ]
    yield from _pushed(
        decision.operator, "surroundings", sorted(phrases, key=lambda it: -abs(it[1]))
    )
    if features:
        phrases = [(f"{it.name} ({it.reading})", push) for it, push in features.ranked()]
        yield from _pushed(decision.operator, "measures", phrases)
    if surroundings.error >= TOLERANCE:
        yield (
            f"After {surroundings.steps} steps the pushes still miss the prediction by "
            f"{surroundings.error:.0%}, so they are only a rough guide."
        )


def _pushed(operator: str, subject: str, ranked: list[tuple[str, float]]) -> Iterator[str]:
    if not any(abs(push) >= _NOTABLE for _, push in ranked):
        yield f"Nothing in its {subject} matters much."
    for sign, way in ((1, "For"), (-1, "Against")):
        told = [f"{phrase} {push:+.1f}" for phrase, push in ranked if sign * push >= _NOTABLE]
        if told:
            yield f"{way} {operator}, in its {subject}: {'; '.join(told[:_MOST_TOLD])}."
