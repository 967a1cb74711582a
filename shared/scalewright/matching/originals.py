"""The source that each target was drawn for."""

import numpy as np

from scalewright.geometry.vectors import Floats
from scalewright.matching.measuring import one_to_one
from scalewright.matching.pairs import best_of_each
from scalewright.matching.scene import Links, Scene, joined
from scalewright.matching.shapes import marked

# A move of so many millimetres makes a pair less likely by a factor of e.
_USUAL_MOVE = 0.35
# Centroids do not come this near by chance, whatever the sizes.
_IN_PLACE = 0.005


def originals(scene: Scene, known: Links) -> Links:
    """The known links, and for each other target the likeliest source that is still free."""
    pairs = scene.pairs.select(np.argsort(-_likeness(scene), kind="stable"))
    source_is_taken = marked(known.sources, len(scene.sources))
    target_is_taken = marked(known.targets, len(scene.targets))
    is_kept = one_to_one(pairs.firsts, pairs.seconds, source_is_taken, target_is_taken)
    # A target that is left is a further piece of the source under it.
    rest = np.flatnonzero(~target_is_taken[pairs.seconds] & (pairs.overlaps > 0))
    is_kept[rest[best_of_each(pairs.seconds[rest], -pairs.overlaps[rest])]] = True
    return joined(known, Links.of(pairs.select(is_kept)))


def _likeness(scene: Scene) -> Floats:
    """Overlap, and for a building that has moved clear of its place, like size and nearness."""
    sources, targets, pairs = scene.sources, scene.targets, scene.pairs
    before, after = sources.areas[pairs.firsts], targets.areas[pairs.seconds]
    steps = targets.centroids[pairs.seconds] - sources.centroids[pairs.firsts]
    moves = abs(sources.on_map(steps, pairs.firsts))
    nearness = np.exp(-moves / _USUAL_MOVE)
    sizes = np.minimum(before, after) / np.maximum(before, after)
    return (
        pairs.overlaps / (before + after - pairs.overlaps) + sizes * nearness + (moves < _IN_PLACE)
    )
