"""The pairs of shapes that lie near enough to have to do with each other."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Self

import numpy as np

from scalewright.geometry.index import index_of
from scalewright.geometry.vectors import Floats, Indices
from scalewright.matching.measuring import crosses_road, measured, near_bounds
from scalewright.matching.shapes import Shapes
from scalewright.network import Network
from scalewright.threads import chunks, gathered

_CELL_MM = 1.5


@dataclass(frozen=True)
class Pairs:
    """Lengths are map millimetres."""

    firsts: Indices
    seconds: Indices
    gaps: Floats
    overlaps: Floats
    distances: Floats  # from the middle of the first to the second; zero if that covers it

    def select(self, which: np.ndarray) -> Self:
        return type(self)(*(column[which] for column in vars(self).values()))


def pairs_within(
    these: Shapes, those: Shapes, limit: float, network: Network, pool: Executor
) -> Pairs:
    """Those nearer than the limit with no road between. Of one map, each pair comes once."""
    index = index_of(those.bounds, np.zeros(len(those)), these.in_crs(_CELL_MM))
    margins = limit / (these.frames["a"] - np.abs(these.frames["b"]))

    def of_some(numbers: Indices) -> Pairs:
        near = near_bounds(these.bounds[numbers], margins[numbers], index)
        near[:, 0] += numbers[0]
        near = near[near[:, 0] < near[:, 1]] if these is those else near
        gaps, overlaps, feet = measured(
            near, these.flat, those.flat, these.frames, these.anchors, limit
        )
        firsts, seconds = near.T
        anchors = these.anchors[firsts]
        pairs = Pairs(firsts, seconds, gaps, overlaps, np.abs(these.on_map(feet - anchors, firsts)))
        # A building that lies across a road is drawn on both sides.
        is_drawn_over = overlaps > those.areas[seconds] / 2
        return pairs.select(
            (gaps < limit) & (is_drawn_over | ~crosses_road(network, anchors, feet))
        )

    return gathered(list(pool.map(of_some, chunks(len(these)))))


def best_of_each(owners: Indices, costs: Floats) -> Indices:
    """For each owner that occurs, the position of its least cost."""
    order = np.lexsort((costs, owners))
    return order[np.diff(owners[order], prepend=-1) != 0]


def nearest_of_each(pairs: Pairs) -> Pairs:
    """For each first shape that occurs, the pair with the nearest second one."""
    return pairs.select(best_of_each(pairs.firsts, pairs.distances))
