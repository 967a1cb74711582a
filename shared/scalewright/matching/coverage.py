"""Where the target map stops. Beyond that, a building without a target was not eliminated."""

import numpy as np
import pandas as pd
import shapely

from scalewright.geometry.flat import coordinates
from scalewright.geometry.sets import components
from scalewright.geometry.vectors import Indices, Points
from scalewright.matching.measuring import near_road
from scalewright.matching.scene import Scene
from scalewright.matching.shapes import Mask, marked

_CELL_MM = 3.0
# No map leaves out so many neighbouring buildings and draws nothing in their place.
_FEWEST_IN_BLANK = 25
# Nor does it leave out so many, or this share of all, at this distance beyond its outermost.
_FEWEST_BEYOND = 4
_SHARE_BEYOND = 0.02
_BEYOND_MM = 1.5
# Any number of huts under this share of the median building may go.
_MINOR = 0.3
_AROUND = np.add.outer([-1, 0, 1], [-1j, 0, 1j]).ravel()


def unmapped(scene: Scene, is_drawn: Mask) -> Mask:
    """Which sources lie where the target shows nothing at all. None of those drawn does."""
    sources, rest = scene.sources, np.flatnonzero(~marked(scene.pairs.firsts, len(scene.sources)))
    # Where road symbols leave no room, even a complete map is blank.
    is_cramped = near_road(
        scene.network, sources.anchors[rest], sources.frames[rest], scene.limits.side
    )
    is_missed = marked(rest[~is_cramped], len(sources))
    is_missed &= sources.areas >= _MINOR * np.median(sources.areas)
    return (_beyond_the_edge(scene, is_missed) | _in_blanks(scene, is_missed)) & ~is_drawn


def _beyond_the_edge(scene: Scene, is_missed: Mask) -> Mask:
    sources, corners = scene.sources, scene.targets.flat.edges[:, 0]
    hull = shapely.convex_hull(shapely.linestrings(coordinates(corners)))
    is_outside, is_far = (
        ~shapely.intersects_xy(area, sources.anchors.real, sources.anchors.imag)
        for area in (hull, hull.buffer(sources.in_crs(_BEYOND_MM)))
    )
    fewest = max(_FEWEST_BEYOND, _SHARE_BEYOND * len(sources))
    return is_outside & (np.count_nonzero(is_far & is_missed) >= fewest)


def _in_blanks(scene: Scene, is_missed: Mask) -> Mask:
    """In or beside a run of cells with many sources, none of which has a target near it."""
    sources = scene.sources
    cell_of, cells = pd.factorize(np.round(sources.anchors / sources.in_crs(_CELL_MM)))
    is_blank = ~marked(cell_of[scene.pairs.firsts], len(cells))
    blanks = np.flatnonzero(is_blank)
    firsts, seconds = _neighbours(cells, blanks)
    runs = components(len(cells), firsts[is_blank[seconds]], seconds[is_blank[seconds]])
    is_large = np.bincount(runs[cell_of[is_missed]], minlength=len(cells))[runs] >= _FEWEST_IN_BLANK
    return marked(seconds[is_large[firsts]], len(cells))[cell_of]


def _neighbours(cells: Points, chosen: Indices) -> tuple[Indices, Indices]:
    """Each chosen cell with itself and with each cell that it touches."""
    found = pd.Index(cells).get_indexer(pd.Index(np.add.outer(cells[chosen], _AROUND).ravel()))
    return np.repeat(chosen, len(_AROUND))[found >= 0], found[found >= 0]
