"""Where the target map stops. Beyond that, a building without a target was not eliminated."""

import numpy as np
import pandas as pd
import shapely

from scalewright.geometry.flat import coordinates
from scalewright.geometry.sets import components
from scalewright.geometry.vectors import Points
from scalewright.matching.linking import Scene
from scalewright.matching.shapes import Mask, marked

_CELL_MM = 3.0
# No map leaves out so many neighbouring buildings and draws nothing in their place.
_FEWEST_IN_BLANK = 25
# Nor does it leave out so many, or this share of all, at this distance beyond its outermost.
_FEWEST_BEYOND = 4
_SHARE_BEYOND = 0.02
_BEYOND_MM = 1.5
_AROUND = np.add.outer([-1, 0, 1], [-1j, 0, 1j]).ravel()


def unmapped(scene: Scene, is_drawn: Mask) -> Mask:
    """Which sources lie where the target shows nothing at all. None of those drawn does."""
    return (_beyond_the_edge(scene) | _in_blanks(scene)) & ~is_drawn


def _beyond_the_edge(scene: Scene) -> Mask:
    sources, corners = scene.sources, scene.targets.flat.edges[:, 0]
    hull = shapely.convex_hull(shapely.linestrings(coordinates(corners)))
    is_outside, is_far = (
        ~shapely.intersects_xy(area, sources.anchors.real, sources.anchors.imag)
        for area in (hull, hull.buffer(sources.in_crs(_BEYOND_MM)))
    )
    return is_outside & (is_far.sum() >= max(_FEWEST_BEYOND, _SHARE_BEYOND * len(sources)))


def _in_blanks(scene: Scene) -> Mask:
    """In or beside a run of cells with many sources, none of which has a target near it."""
    sources = scene.sources
    cell_of, cells = pd.factorize(np.round(sources.anchors / sources.in_crs(_CELL_MM)))
    is_blank = ~marked(cell_of[scene.pairs.firsts], len(cells))
    blanks = np.flatnonzero(is_blank)
    firsts, seconds = _neighbours(cells, blanks)
    runs = components(len(cells), firsts[is_blank[seconds]], seconds[is_blank[seconds]])
    is_large = np.bincount(runs[cell_of], minlength=len(cells))[runs] >= _FEWEST_IN_BLANK
    return marked(seconds[is_large[firsts]], len(cells))[cell_of]


def _neighbours(cells: Points, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each chosen cell with itself and with each cell that it touches."""
    found = pd.Index(cells).get_indexer(pd.Index(np.add.outer(cells[chosen], _AROUND).ravel()))
    return np.repeat(chosen, len(_AROUND))[found >= 0], found[found >= 0]
