"""Which targets stand for which sources, by geometry."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from scalewright.geometry.sets import components
from scalewright.geometry.vectors import Floats, Indices
from scalewright.matching.measuring import one_to_one
from scalewright.matching.pairs import Pairs, best_of_each
from scalewright.matching.shapes import Mask, Shapes, marked
from scalewright.rules import Limits

_LIKE_SIZE = 0.4
_TOUCHING_MM = 0.03


@dataclass(frozen=True)
class Scene:
    sources: Shapes
    targets: Shapes
    pairs: Pairs  # of a source and a target
    neighbours: Pairs  # of two sources
    limits: Limits


class Links(NamedTuple):
    """Pairs of a source and a target."""

    sources: Indices
    targets: Indices


NO_LINKS = Links(np.empty(0, np.int64), np.empty(0, np.int64))


def joined(*parts: Links) -> Links:
    return Links(*map(np.concatenate, zip(*parts, strict=True)))


def originals(scene: Scene, known: Links) -> Links:
    """The known links, and for each other target the source that it was most likely drawn for."""
    pairs = scene.pairs.select(np.argsort(-_likeness(scene), kind="stable"))
    source_is_taken = marked(known.sources, len(scene.sources))
    target_is_taken = marked(known.targets, len(scene.targets))
    is_kept = one_to_one(pairs.firsts, pairs.seconds, source_is_taken, target_is_taken)
    rest = np.flatnonzero(~target_is_taken[pairs.seconds] & (pairs.overlaps > 0))
    is_kept[rest[best_of_each(pairs.seconds[rest], -pairs.overlaps[rest])]] = True
    return joined(known, Links(pairs.firsts[is_kept], pairs.seconds[is_kept]))


def _likeness(scene: Scene) -> Floats:
    sources, targets, pairs = scene.sources, scene.targets, scene.pairs
    before, after = sources.areas[pairs.firsts], targets.areas[pairs.seconds]
    steps = targets.centroids[pairs.seconds] - sources.centroids[pairs.firsts]
    shifts = abs(sources.on_map(steps, pairs.firsts))
    sizes = np.minimum(before, after) / np.maximum(before, after)
    return pairs.overlaps / (before + after - pairs.overlaps) + np.sqrt(sizes) * np.exp(
        -shifts / 0.3
    )


def completed(scene: Scene, first: Links) -> tuple[Links, Mask]:
    """All links, and which targets typify their sources."""
    sources, targets, pairs, near = scene.sources, scene.targets, scene.pairs, scene.neighbours
    is_joined = near.gaps < _TOUCHING_MM
    groups = components(len(sources), near.firsts[is_joined], near.seconds[is_joined])
    sizes = np.bincount(groups, sources.areas)[groups]
    hosts = np.full(len(targets), -1)
    hosts[first.targets] = first.sources
    pairs = pairs.select(
        ~marked(first.sources, len(sources))[pairs.firsts] & (hosts[pairs.seconds] >= 0)
    )
    is_kin = groups[pairs.firsts] == groups[hosts[pairs.seconds]]
    best = best_of_each(pairs.firsts, pairs.distances - 1e3 * is_kin)
    pairs, is_kin = pairs.select(best), is_kin[best]
    host_sizes = sizes[hosts[pairs.seconds]]
    is_symbol = (targets.fullness[pairs.seconds] > 0.98) & (
        targets.areas[pairs.seconds] > host_sizes
    )
    is_alike = ~is_kin & is_symbol & (sizes[pairs.firsts] >= _LIKE_SIZE * host_sizes)
    is_kept = is_kin | is_alike | (pairs.distances == 0)
    links = joined(first, Links(pairs.firsts[is_kept], pairs.seconds[is_kept]))
    return links, marked(pairs.seconds[is_alike], len(targets))
