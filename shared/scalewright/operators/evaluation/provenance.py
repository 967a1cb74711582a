"""Where labels and models came from, and what in that should make a reader doubt a score."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any

from scalewright.operators.card import Card, Taught
from scalewright.operators.evaluation.answers import Answers
from scalewright.operators.evaluation.cases import Place
from scalewright.operators.model import OperatorModel

UNNAMED = "labels"


def of_place(place: Place, scored: int) -> dict[str, Any]:
    buildings = place.labels.buildings
    return {
        "scale": int(place.labels.scale),
        "buildings": len(buildings),
        "scored": scored,
        "origins": {str(name): int(n) for name, n in buildings["origin"].value_counts().items()},
    }


def of_answers(answers: Answers) -> dict[str, Any]:
    card = answers.card
    return {
        "role": answers.role,
        "thresholds": answers.thresholds,
        "ran_on": answers.device,
        "training": _of_card(card) if card else None,
    }


def doubts(models: Mapping[str, OperatorModel], places: Sequence[Place]) -> Iterator[str]:
    for name, model in models.items():
        for scale in sorted({place.labels.scale for place in places}):
            yield from (f"{name}: {note}" for note in model.notes(scale))
    for place in places:
        if names := [name for name, it in models.items() if _seems_taught(it.card, place)]:
            yield (
                f"{place.name} seems to have been taught to {', '.join(names)}: it has the scale, "
                "and the name or the size, of labels used in training. If so, those scores are "
                "too high. Evaluate on another area."
            )


def _seems_taught(card: Card, place: Place) -> bool:
    return any(_seem_alike(taught, place) for it in _with_ancestors(card) for taught in it.taught)


def _of_card(card: Card) -> dict[str, Any]:
    return {
        "kind": card.parameters.kind,
        "use_roads": card.parameters.use_roads,
        "seed": card.parameters.seed,
        "made_by": card.made_by,
        "trained_on": card.trained_on,
        "cpu_minutes": sum(it.cpu_seconds for it in _with_ancestors(card)) / 60,
        "taught": [it.model_dump(mode="json") for it in card.taught],
        "started_from": [_of_card(it) for it in card.started_from],
    }


def _with_ancestors(card: Card) -> list[Card]:
    return [card, *(it for start in card.started_from for it in _with_ancestors(start))]


def _seem_alike(taught: Taught, place: Place) -> bool:
    """A card holds no geometry, so only the scale with the count or the name can tell."""
    stem = PurePath(place.name).stem
    has_name = stem == PurePath(taught.name).stem and stem != UNNAMED
    has_count = sum(taught.origins.values()) == len(place.labels.buildings)
    return taught.scale == place.labels.scale and (has_name or has_count)
