"""Reading from the target which neighbours its maker merges.

One small rectangle over two houses may be their union, or a symbol for both. The rectangle does
not tell, but the rest of the map does: a maker who merges at some gap hardly ever draws two
buildings apart that are nearer than that.
"""

import numpy as np
import pandas as pd

from scalewright.geometry.vectors import Indices
from scalewright.matching.pairs import Pairs, nearest_of_each
from scalewright.matching.scene import Links, Scene
from scalewright.matching.shapes import Mask

# Gaps as shares of the least legible one. Under the first, buildings as good as touch.
_GAPS = (0.15, 0.5, 1.0)
# The share of the cases that must be merges. Merged shapes that roads cut up look like exceptions.
_HABITS = (0.9, 0.8, 0.65)
# A wider gap must outweigh so many exceptions more than the map shows.
_DOUBT = 1
# A target that covers this share of a source lies over it.
_MOSTLY = 0.5
# A union is a built-up area if it covers so many sources beyond the merge distance.
_FEWEST_IN_AREA = 4
# A terrace that was pushed back still lies under this share of its target.
_LEAST_OVERLAP = 0.05


def merge_distance(scene: Scene, originals: Links) -> float:
    """The gap in millimetres under which the map merges as a rule; zero if it has no such rule."""
    distance = 0.0
    for share, habit in zip(_GAPS, _HABITS, strict=True):
        gap = share * scene.limits.gap
        together, apart = _cases(scene, originals, distance, gap)
        # Touching buildings merge unless the map shows otherwise. A wider gap takes proof.
        if together < habit * (together + apart + (_DOUBT if distance else 0)):
            break
        distance = gap
    return distance


def _cases(scene: Scene, originals: Links, merged: float, gap: float) -> tuple[int, int]:
    """Of the groups that only such a gap would join, how often they are drawn as one, and apart."""
    groups, near, count = scene.groups(merged), scene.neighbours, len(scene.sources)
    near = near.select((near.gaps < gap) & (groups[near.firsts] != groups[near.seconds]))
    drawn_as, under = np.full(count, -1), np.full(count, -1)
    drawn_as[groups[originals.sources]] = originals.targets
    these, those = drawn_as[groups[near.firsts]], drawn_as[groups[near.seconds]]
    apart = these[(these >= 0) & (those >= 0) & (these != those)]

    covering = scene.pairs.select(
        (scene.covers > _MOSTLY) & ~scene.may_be_symbol[scene.pairs.seconds]
    )
    under[covering.firsts] = covering.seconds
    these, those = under[near.firsts], under[near.seconds]
    together = these[(these >= 0) & (these == those)]
    # Counted by target, since one built-up area would outweigh a whole village.
    return len(np.unique(together)), len(np.unique(apart))


def merged_into(scene: Scene, pairs: Pairs, hosts: Indices, groups: Indices) -> Pairs:
    """Of the pairs, for each source that was merged, the one with its target.

    `hosts` are the targets' originals, and `groups` are the sources' at the map's merge distance.
    """
    own, shares = hosts[pairs.seconds], pairs.overlaps / scene.sources.areas[pairs.firsts]
    is_kin = groups[pairs.firsts] == groups[own]
    is_kin |= _is_pushed_back(scene, pairs, hosts, groups)
    is_inside = scene.is_union[pairs.seconds] & (shares > _MOSTLY)
    # A built-up area closes wider gaps than the rest of the map, also where it was cut back.
    strangers = np.bincount(pairs.seconds[is_inside & ~is_kin], minlength=len(hosts))
    crowds = scene.groups(scene.limits.gap)
    is_in_area = (strangers[pairs.seconds] >= _FEWEST_IN_AREA) & (
        crowds[pairs.firsts] == crowds[own]
    )
    return nearest_of_each(pairs.select(is_kin | is_inside | is_in_area))


def _is_pushed_back(scene: Scene, pairs: Pairs, hosts: Indices, groups: Indices) -> Mask:
    """A terrace that a road has pushed back may land on a smaller building, which then looks like
    the original. The target stands for the terrace too.
    """
    areas, own = scene.sources.areas, hosts[pairs.seconds]
    parts = pd.factorize(groups[pairs.firsts] * len(hosts) + pairs.seconds)[0]
    is_terrace = (np.bincount(parts) > 1)[parts] & ~scene.may_be_symbol[pairs.seconds]
    is_larger = np.bincount(parts, areas[pairs.firsts])[parts] > scene.group_areas(groups)[own]
    shares = np.bincount(parts, pairs.overlaps)[parts] / scene.targets.areas[pairs.seconds]
    return is_terrace & is_larger & (shares > _LEAST_OVERLAP)
