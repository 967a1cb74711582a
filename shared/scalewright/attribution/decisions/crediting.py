"""From the attributions of a model's inputs to the neighbours and roads that those inputs show."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from scalewright.attribution.decisions.places import REST, Place, Thing
from scalewright.attribution.decisions.shapley import ORDERS, orders
from scalewright.geometry.vectors import Floats, Indices, Points
from scalewright.network import Network

Credits = Iterable[tuple[Thing, float]]

_MOST_NEIGHBOURS = 20
_MOST_ROADS = 8


def parts_of(
    place: Place, footprints: Indices, measure: Callable[[Indices, Network], Floats]
) -> dict[Thing, Floats]:
    """The Shapley value of each of the nearest things in a measure of some footprints and roads.

    Things are taken away in turn, and the rest measured again. So this needs no rules about what a
    measure depends on, and two neighbours that would each suffice share the credit.
    """
    owners, roads = place.owners(footprints), place.road_things()
    neighbours = [it for it in dict.fromkeys(owners) if it != REST]
    things = [*neighbours[:_MOST_NEIGHBOURS], *roads[:_MOST_ROADS]]

    def without(gone: set[Thing]) -> Floats:
        network = place.network([it for it in roads if it not in gone])
        return measure(footprints[[it not in gone for it in owners]], network)

    whole = without(set())
    parts = np.zeros((len(things), *whole.shape))
    for order in orders(len(things), ORDERS):
        before, gone = whole, set()
        for k in order:
            gone.add(things[k])
            after = without(gone)
            parts[k] += (before - after) / ORDERS
            before = after
    return dict(zip(things, parts, strict=True))


def shared_out(attributions: Floats, ways: Floats, parts: dict[Thing, Floats]) -> Credits:
    """Each measure's attribution goes to the things by their parts in its way from the baseline."""
    whole = np.maximum(sum(map(abs, parts.values())), abs(ways)).clip(min=1e-6)
    rates = attributions * np.sign(ways) / whole
    return with_rest({thing: (it * rates).sum() for thing, it in parts.items()}, attributions.sum())


def with_rest(pushes: dict[Thing, float], total: float) -> Credits:
    return [*pushes.items(), (REST, total - sum(pushes.values()))]


class Pixels:
    """Which building, or which road, each painted pixel of a raster shows."""

    def __init__(self, place: Place, corners: Points, side: int) -> None:
        first, *ends = place.frame.to_metres(corners)
        rightwards, downwards = (np.array(ends) - first) / side
        middles = np.arange(side) + 0.5
        self._centres = first + middles * rightwards + middles[:, None] * downwards
        self._place, self._reach = place, 2 * abs(rightwards)

    def buildings(self, footprints: Indices, is_painted: np.ndarray) -> list[Thing]:
        return self._place.buildings_at(self._centres[is_painted], self._reach, footprints)

    def roads(self, is_painted: np.ndarray) -> list[Thing]:
        return self._place.roads_at(self._centres[is_painted], self._reach)


def summed(place: Place, *credits: Credits) -> dict[Thing, float]:
    """A building that is out of sight counts among the rest."""
    seen = {*place.owners(place.near), *place.road_things()}
    pushes: dict[Thing, float] = defaultdict(float)
    for some in credits:
        for thing, push in some:
            pushes[thing if thing in seen else REST] += float(push)
    return dict(pushes)
