"""A spatial index that takes items one at a time.

It is a stack of grids, each four times as coarse as the last. An item is listed once, by its
centre, in the finest grid whose cells are as large as it is. All grids share one hash table.
"""

import math
from typing import NamedTuple

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.vectors import Bounds, Indices, Outline, around, is_outside

_LEVELS = 16
# So few items are found faster by looking at them all.
_FEW = 48


class Index(NamedTuple):
    cell: float
    bounds: Outline  # each item's low and high corner
    links: Indices  # each item's cell, and the next item in its bucket
    buckets: Indices
    counts: Indices  # items on each level, then in all


@kernel
def new_index(capacity: int, cell: float) -> Index:
    buckets = 16
    while buckets < 2 * capacity:
        buckets *= 2
    return Index(
        cell,
        np.empty((capacity, 2), np.complex128),
        np.empty((capacity, 2), np.int64),
        np.full(buckets, -1, np.int64),
        np.zeros(_LEVELS + 1, np.int64),
    )


@kernel
def index_of(segments: Outline, margins: np.ndarray, cell: float) -> Index:
    """An index of segments, or of bounds, each with a margin."""
    index = new_index(len(segments), cell)
    for i in range(len(segments)):
        insert(index, around(segments[i, 0], segments[i, 1], margins[i]))
    return index


@kernel
def edge_index(outline: Outline, cell: float) -> tuple[Index, Indices]:
    """An index of an outline's edges, and room for the result of a query."""
    return index_of(outline, np.zeros(len(outline)), cell), np.empty(len(outline) + 1, np.int64)


@leaf
def size_of(index: Index) -> int:
    return index.counts[_LEVELS]


@leaf
def clear(index: Index) -> None:
    for item in range(size_of(index)):
        index.buckets[_bucket(index, index.links[item, 0])] = -1
    for level in range(len(index.counts)):
        index.counts[level] = 0


@leaf
def insert(index: Index, bounds: Bounds) -> int:
    """Add an item, and return its number."""
    low, high = bounds
    item, level, cell = size_of(index), 0, index.cell
    while level < _LEVELS - 1 and max((high - low).real, (high - low).imag) > cell:
        level, cell = level + 1, cell * 4
    centre = (low + high) * (0.5 / cell)
    key = _key(level, math.floor(centre.real), math.floor(centre.imag))
    bucket = _bucket(index, key)
    index.bounds[item, 0], index.bounds[item, 1] = low, high
    index.links[item, 0], index.links[item, 1] = key, index.buckets[bucket]
    index.buckets[bucket] = item
    index.counts[level] += 1
    index.counts[_LEVELS] += 1
    return item


@leaf
def query(index: Index, bounds: Bounds, found: Indices) -> int:
    """Write the items that meet the bounds into `found`, and return how many there are.

    `found` needs room for one more than all the items.
    """
    low, high = bounds
    count = 0
    cells = ((high - low).real / index.cell + 2) * ((high - low).imag / index.cell + 2)
    if size_of(index) <= max(_FEW, cells):
        for item in range(size_of(index)):
            found[count] = item
            count += not is_outside(index.bounds[item, 0], index.bounds[item, 1], bounds)
        return count
    cell, unseen = index.cell, size_of(index)
    for level in range(_LEVELS):
        if index.counts[level]:
            first, last = around(low * (1 / cell), high * (1 / cell), 0.5)
            for x in range(math.floor(first.real), math.floor(last.real) + 1):
                for y in range(math.floor(first.imag), math.floor(last.imag) + 1):
                    key = _key(level, x, y)
                    item = index.buckets[_bucket(index, key)]
                    while item >= 0:
                        found[count] = item
                        is_far = is_outside(index.bounds[item, 0], index.bounds[item, 1], bounds)
                        count += (index.links[item, 0] == key) & (not is_far)
                        item = index.links[item, 1]
        cell, unseen = cell * 4, unseen - index.counts[level]
        if not unseen:
            break
    return count


@leaf
def _key(level: int, x: int, y: int) -> int:
    return (((x << 29) + y) << 4) + level


@leaf
def _bucket(index: Index, key: int) -> int:
    return ((key * 0x2545F4914F6CDD1D) >> 36) & (len(index.buckets) - 1)
