"""From the windows of a site to its buildings, each of them once and whole.

A window answers for the buildings that reach into its cell. One that the window's edge cuts is
usually whole in the next window. If not, it gets a window of its own.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
import shapely

from scalewright.threads import gathered
from scalewright.villages.imagery.pictures import clipped
from scalewright.villages.survey import windows
from scalewright.villages.survey.buildings import Buildings
from scalewright.villages.survey.viewer import Look, Viewer
from scalewright.villages.survey.windows import Site, widened, window_on

# A piece of which whole buildings cover so much is accounted for.
_ACCOUNTED = 0.5
# In margins, the room round a piece at each further look.
_ROOMS = (2, 4, 8)


def buildings_in(looks: Iterable[Look], viewer: Viewer) -> Iterator[Buildings]:
    """The looks are one site's. Only the buildings of the last few rows are held."""
    held: list[Buildings] = []
    waiting = None
    for _, row in groupby(looks, lambda look: look.window.row):
        pieces = []
        for look in row:
            site, cell = look.window.site, look.window.ground.bounds
            reaches = shapely.intersects(look.window.ground, look.buildings.polygons)
            is_whole = _is_whole(look)
            held.append(look.buildings.select(reaches & is_whole))
            pieces.append(look.buildings.select(reaches & ~is_whole))
        settled = _completed(gathered(held), waiting, site, viewer)
        waiting = gathered(pieces)
        # No later window, nor any further look at this row's pieces, reaches so far back.
        horizon = widened(site, cell, 3 * windows.CELL, viewer.pixel_m)[1]
        is_final = shapely.bounds(settled.polygons)[:, 3] < horizon
        yield _belonging(settled.select(is_final), site)
        held = [settled.select(~is_final)]
    if held:
        yield _belonging(_completed(held[0], waiting, site, viewer), site)


def _completed(whole: Buildings, pieces: Buildings | None, site: Site, viewer: Viewer) -> Buildings:
    parts = [whole]
    if pieces is not None and len(pieces):
        tree = shapely.STRtree(whole.polygons)
        for piece in pieces.polygons[np.argsort(-shapely.area(pieces.polygons), kind="stable")]:
            others = [whole.polygons[tree.query(piece)], *(it.polygons for it in parts[1:])]
            covered = shapely.area(shapely.intersection(piece, np.concatenate(others))).sum()
            if covered < _ACCOUNTED * piece.area:
                parts += _looked_at_again(piece, site, viewer)
    return gathered(parts).settled()


def _looked_at_again(piece: shapely.Polygon, site: Site, viewer: Viewer) -> list[Buildings]:
    """The building that the piece is part of. One larger than any window stays cut."""
    found: list[Buildings] = []
    for room in _ROOMS:
        box = widened(site, piece.bounds, room * windows.MARGIN, viewer.pixel_m)
        middle = shapely.box(*box).centroid.bounds
        most = widened(site, middle, windows.CELL / 2 + 2 * windows.MARGIN, viewer.pixel_m)
        if (window := window_on(site, clipped(box, most), viewer.pixel_m)) is None:
            break
        (look,) = viewer.looks([window])
        shared = shapely.area(shapely.intersection(piece, look.buildings.polygons))
        if not shared.any():
            break
        best = shared.argmax(keepdims=True)
        found = [look.buildings.select(best)]
        if _is_whole(look)[best]:
            break
        (piece,) = found[0].polygons
    return found


def _is_whole(look: Look) -> np.ndarray:
    bounds, clear = shapely.bounds(look.buildings.polygons), look.window.clear
    return (bounds[:, :2] > clear[:2]).all(1) & (bounds[:, 2:] < clear[2:]).all(1)


def _belonging(buildings: Buildings, site: Site) -> Buildings:
    middles = shapely.point_on_surface(buildings.polygons)
    return buildings.select(shapely.intersects(site.area, middles))
