"""The windows through which an area is seen: the cells of a lattice, each with a margin."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import geopandas as gpd
import numpy as np
import shapely
from pyproj import CRS

from scalewright.footprints import read_footprints
from scalewright.geometry.flat import coordinates
from scalewright.geometry.vectors import Floats, Indices
from scalewright.ground import require_crs
from scalewright.threads import thread_pool
from scalewright.villages.imagery.mosaic import Mosaic
from scalewright.villages.imagery.pictures import Box, Grid, clipped, grown

# In the network's pixels. At 0.3 m, one cell holds a village of the default radius.
CELL, MARGIN = 1_024, 64
# A window grows by up to so much more, to hold the whole of a large footprint.
_MOST_GROWTH = 192
# A building that comes so near to a window's edge may go on beyond it.
_EDGE = 8
_STRIDE = 32
NO_BOXES = np.empty((0, 4))


class Site(NamedTuple):
    """An area whose buildings are wanted. A building belongs to it if its middle does."""

    number: int
    mosaic: Mosaic
    area: shapely.Geometry


class Window(NamedTuple):
    site: Site
    row: int  # of the lattice, which runs towards greater y
    ground: shapely.Geometry  # the site's part of the cell
    grid: Grid
    clear: Box  # a building within this is whole
    boxes: Floats = NO_BOXES  # of the given footprints that belong to the cell


@dataclass(frozen=True)
class Given:
    """The boxes of footprints that need not be detected."""

    boxes: Floats
    anchors: Floats
    tree: shapely.STRtree

    @classmethod
    def of(cls, footprints: gpd.GeoDataFrame, crs: CRS) -> Self:
        require_crs(footprints, "footprints")
        with thread_pool(1) as pool:
            usable, _ = read_footprints(footprints.geometry.to_crs(crs).to_numpy(), crs, pool)
        anchors = coordinates(usable.anchors)
        return cls(
            usable.bounds.view(np.float64), anchors, shapely.STRtree(shapely.points(anchors))
        )

    def within(self, area: shapely.Geometry) -> Indices:
        return np.sort(self.tree.query(area, "intersects"))


def cells_of(site: Site, pixel_m: float) -> Iterator[tuple[int, Box]]:
    """Row by row, those that hold some of both the site and the imagery."""
    if site.area.is_empty or (box := site.mosaic.shown(site.area.bounds)) is None:
        return
    shapely.prepare(site.area)
    xs, ys = (
        np.linspace(low, high, math.ceil((high - low) * metres / pixel_m / CELL) + 1)
        for low, high, metres in zip(box[:2], box[2:], site.mosaic.metres_at(box), strict=True)
    )
    for row in range(len(ys) - 1):
        cells = shapely.box(xs[:-1], ys[row], xs[1:], ys[row + 1])
        yield from ((row, it.bounds) for it in cells[shapely.intersects(site.area, cells)])


def windows_of(site: Site, pixel_m: float, given: Given | None = None) -> Iterator[Window]:
    for row, cell in cells_of(site, pixel_m):
        parts = shapely.get_parts(site.area & shapely.box(*cell))
        if not (ground := shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))):
            continue
        box, boxes = ground.bounds, NO_BOXES
        if given is not None:
            near = given.within(ground)
            # One on the line between two cells belongs to one of them.
            boxes = given.boxes[near[(given.anchors[near] < cell[2:]).all(1)]]
            both = np.vstack([box, boxes])
            most = widened(site, box, _MOST_GROWTH, pixel_m)
            box = clipped((*both[:, :2].min(0), *both[:, 2:].max(0)), most)
        if window := window_on(site, widened(site, box, MARGIN, pixel_m), pixel_m):
            yield window._replace(row=row, ground=ground, boxes=boxes)


def window_on(site: Site, box: Box, pixel_m: float) -> Window | None:
    if (shown := site.mosaic.shown(box)) is None:
        return None
    grid = site.mosaic.grid(shown, pixel_m, _STRIDE)
    return Window(site, 0, shapely.box(*box), grid, widened(site, box, -_EDGE, pixel_m))


def widened(site: Site, box: Box, pixels: float, pixel_m: float) -> Box:
    return grown(box, *(pixels * pixel_m / it for it in site.mosaic.metres_at(box)))
