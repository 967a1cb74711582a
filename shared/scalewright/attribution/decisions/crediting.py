"""From the attributions of a model's inputs to the neighbours and roads that those inputs show."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import numpy as np

from scalewright.attribution.decisions.places import REST, Place, Thing
from scalewright.geometry.vectors import Floats, Indices, Points

Credits = Iterable[tuple[Thing, float]]

_MOST_NEIGHBOURS = 20
_MOST_ROADS = 8


class Shares:
    """How much of the way from its baseline each measure owes to each of the nearest things.

    It is found by measuring again without that thing, so it needs no rules about the measures.
    """

    def __init__(
        self,
        place: Place,
        footprints: Indices,
        measure: Callable[[np.ndarray, list[Thing]], Floats],
        ways: Floats,
    ) -> None:
        """`measure` takes a mask of the footprints, and some roads. It may give NaN."""
        owners, roads = place.owners(footprints), place.road_things()
        neighbours = [it for it in dict.fromkeys(owners) if it != REST][:_MOST_NEIGHBOURS]
        self._things = [*neighbours, *roads[:_MOST_ROADS]]

        def without(thing: Thing | None) -> Floats:
            is_kept = np.array([it != thing for it in owners])
            return measure(is_kept, [it for it in roads if it != thing])

        changes = without(None) - np.reshape([*map(without, self._things)], (-1, *ways.shape))
        changes = np.nan_to_num(changes)
        whole = np.maximum(abs(changes).sum(axis=0), abs(ways)).clip(min=1e-6)
        self._shares = changes * np.sign(ways) / whole

    def credits(self, attributions: Floats) -> Credits:
        owed = np.tensordot(self._shares, attributions, attributions.ndim)
        return [*zip(self._things, owed, strict=True), (REST, attributions.sum() - owed.sum())]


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
    seen, pushes = {*place.owners(place.near), *place.road_things()}, defaultdict(float)
    for some in credits:
        for thing, push in some:
            pushes[thing if thing in seen else REST] += float(push)
    return dict(pushes)
