"""Disjoint sets, each led by its lowest member."""

import numpy as np

from scalewright.compiling import kernel, leaf
from scalewright.geometry.vectors import Indices


@leaf
def leader(parents: Indices, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@leaf
def unite(parents: Indices, first: int, second: int) -> None:
    first, second = leader(parents, first), leader(parents, second)
    parents[max(first, second)] = min(first, second)


@kernel
def listed(parents: Indices) -> tuple[Indices, Indices]:
    """All items, set by set and otherwise in order, and where each set starts and the last ends."""
    sizes = np.zeros(len(parents), np.int64)
    for item in range(len(parents)):
        sizes[leader(parents, item)] += 1
    starts, free = np.zeros(len(parents) + 1, np.int64), np.empty(len(parents), np.int64)
    members, count = np.empty(len(parents), np.int64), 0
    for item in range(len(parents)):
        if sizes[item]:
            free[item] = starts[count]
            starts[count + 1] = starts[count] + sizes[item]
            count += 1
        members[free[leader(parents, item)]] = item
        free[leader(parents, item)] += 1
    return members, starts[: count + 1]


@kernel
def components(count: int, firsts: Indices, seconds: Indices) -> Indices:
    """For each item, the lowest that it is linked to through the pairs."""
    parents = np.arange(count)
    for pair in range(len(firsts)):
        unite(parents, firsts[pair], seconds[pair])
    for item in range(count):
        parents[item] = leader(parents, item)
    return parents
