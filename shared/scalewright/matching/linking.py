"""What became of the sources that no target was drawn for: merged, typified or eliminated."""

import numpy as np

from scalewright.geometry.vectors import Indices
from scalewright.matching.merging import merge_distance, merged_into
from scalewright.matching.pairs import best_of_each, nearest_of_each
from scalewright.matching.scene import Links, Scene, joined
from scalewright.matching.shapes import Mask, marked
from scalewright.matching.typifying import typified_by


def completed(scene: Scene, originals: Links) -> tuple[Links, Mask]:
    """All links, and which targets typify their sources."""
    count, distance = len(scene.sources), merge_distance(scene, originals)
    hosts = _hosts(scene, originals)
    is_open = ~marked(originals.sources, count)[scene.pairs.firsts]
    pairs = scene.pairs.select(is_open & (hosts[scene.pairs.seconds] >= 0))
    groups = scene.groups(distance)

    merged = merged_into(scene, pairs, hosts, groups)
    pairs = pairs.select(~marked(merged.firsts, count)[pairs.firsts])
    typified, is_typified = typified_by(scene, pairs, hosts, groups)
    pairs = pairs.select(~marked(typified.sources, count)[pairs.firsts])
    # A shed under an enlarged neighbour is gone, unless this map merges what touches.
    absorbed = nearest_of_each(pairs.select((pairs.distances == 0) & (distance > 0)))
    return joined(originals, Links.of(merged), typified, Links.of(absorbed)), is_typified


def _hosts(scene: Scene, originals: Links) -> Indices:
    """For each target its original, or -1. A key may have named several: then the largest."""
    hosts = np.full(len(scene.targets), -1)
    largest = best_of_each(originals.targets, -scene.sources.areas[originals.sources])
    hosts[originals.targets[largest]] = originals.sources[largest]
    return hosts
