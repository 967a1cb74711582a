"""Recognising groups of like houses that were redrawn as fewer."""

import numpy as np

from scalewright.geometry.sets import components
from scalewright.geometry.vectors import Floats, Indices, Points
from scalewright.lineage import DISPLACED_BY_MM
from scalewright.matching.pairs import Pairs, nearest_of_each
from scalewright.matching.scene import Links, Scene, joined
from scalewright.matching.shapes import Mask, marked

# A symbol stands in for a neighbour of at least this share of its own source's area.
_LIKE_SIZE = 0.4
# Areas within this ratio are the same.
_SAME = 1.001
# Symbols within this ratio of the least area are alike by necessity, and so prove no row.
_LEAST = 1.02
# A map's own least area is that of this share of its buildings, and may exceed the specification's.
_SMALLEST_SHARE = 0.02
# A symbol is midway between two houses if it misses that place by this share of their distance.
_MIDWAY = 0.1


def typified_by(scene: Scene, pairs: Pairs, hosts: Indices, groups: Indices) -> tuple[Links, Mask]:
    """Of the pairs, those in which the target stands in for the source; and the typified targets.

    `hosts` are the targets' originals, and `groups` are the sources' at the map's merge distance.
    """
    areas, sizes = scene.targets.areas, scene.group_areas(groups)
    may_be = scene.is_box & ~scene.is_union & (hosts >= 0)
    rows = _rows(scene, may_be & (areas > _LEAST * scene.limits.area))
    is_symbol = (areas > _SAME * sizes[hosts]) | _in_redrawn_row(scene, rows, hosts, sizes)

    nearest = nearest_of_each(pairs)
    is_alike = sizes[nearest.firsts] >= _LIKE_SIZE * sizes[hosts[nearest.seconds]]
    is_shared = is_symbol[nearest.seconds] | _is_midway(scene, nearest, hosts)
    first = nearest.select(may_be[nearest.seconds] & is_alike & is_shared)
    links = joined(Links.of(first), Links.of(_second_symbols(scene, pairs, first, rows)))

    # A row is typified as a whole, though some of its symbols stand for one house alone.
    is_typified = marked(links.targets, len(areas))
    is_own_size = areas > _LEAST * np.quantile(areas, _SMALLEST_SHARE)
    return links, is_typified | marked(rows[is_typified & is_own_size], len(areas))[rows]


def _rows(scene: Scene, may_be: Mask) -> Indices:
    """For each target the first of its row: rectangles of one size, near common sources."""
    pairs = scene.pairs.select(may_be[scene.pairs.seconds])
    pairs = pairs.select(np.lexsort((scene.targets.areas[pairs.seconds], pairs.firsts)))
    areas = scene.targets.areas[pairs.seconds]
    is_same = (pairs.firsts[1:] == pairs.firsts[:-1]) & (areas[1:] < _SAME * areas[:-1])
    return components(len(may_be), pairs.seconds[:-1][is_same], pairs.seconds[1:][is_same])


def _in_redrawn_row(scene: Scene, rows: Indices, hosts: Indices, sizes: Floats) -> Mask:
    """Like houses that were left as they stood are no row of symbols."""
    has_moved = abs(_moves(scene, hosts)) > DISPLACED_BY_MM
    is_resized = abs(np.log(scene.targets.areas / sizes[hosts])) > np.log(_SAME)
    return (
        (np.bincount(rows, minlength=len(rows)) > 1)
        & marked(rows[has_moved | is_resized], len(rows))
    )[rows]


def _is_midway(scene: Scene, pairs: Pairs, hosts: Indices) -> Mask:
    """Whether the target has gone half way from its original to the source."""
    sources, own = scene.sources, hosts[pairs.seconds]
    towards = sources.on_map(sources.centroids[pairs.firsts] - sources.centroids[own], own)
    return abs(_moves(scene, hosts)[pairs.seconds] - towards / 2) < _MIDWAY * abs(towards)


def _moves(scene: Scene, hosts: Indices) -> Points:
    return scene.sources.on_map(scene.targets.centroids - scene.sources.centroids[hosts], hosts)


def _second_symbols(scene: Scene, pairs: Pairs, first: Pairs, rows: Indices) -> Pairs:
    """A house between two symbols of its row is shown by both."""
    symbols, furthest = np.full(len(scene.sources), -1), np.full(len(scene.sources), -np.inf)
    symbols[first.firsts], furthest[first.firsts] = (
        first.seconds,
        first.distances + scene.limits.gap,
    )
    own = symbols[pairs.firsts]
    is_next = (own != pairs.seconds) & (rows[own] == rows[pairs.seconds])
    return nearest_of_each(pairs.select(is_next & (pairs.distances < furthest[pairs.firsts])))
