"""Tiles to learn from, cut from a COCO file's images or from imagery with footprints."""

from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import shapely
import torch
from affine import Affine
from rasterio.features import rasterize

from scalewright.errors import InputError
from scalewright.geometry.parts import Geometries
from scalewright.ground import require_crs
from scalewright.villages.detector.coco import Coco, path_of
from scalewright.villages.detector.mosaics import SIDE, Tiles
from scalewright.villages.imagery.mosaic import Mosaic
from scalewright.villages.imagery.opening import Imagery, open_imagery
from scalewright.villages.imagery.pictures import Grid, moved
from scalewright.villages.parameters import ImageryParameters

# They take 1.6 GB. Of more, an even sample is used.
MOST_TILES = 5_000
# A tile that shows less ground is mostly padding.
_LEAST_SHOWN = 0.1


class _Spot(NamedTuple):
    mosaic: Mosaic
    grid: Grid
    outlines: shapely.STRtree  # in the mosaic's coordinates


@dataclass(frozen=True)
class CocoExamples:
    """Every image counts in full, so all its buildings must be outlined.

    Attributes:
        split: Only the images whose `split` this is. By default all but those of `test`.
    """

    path: str | PathLike[str]
    split: str | None = None

    def spots(self, pixel_m: float, reading: ImageryParameters) -> Iterator[_Spot]:
        for image, outlines in Coco.read(path := Path(self.path)).outlined(self.split):
            size_m = image.gsd_m or reading.chip_pixel_m
            imagery = open_imagery(path_of(image, path), bands=reading.bands, chip_pixel_m=size_m)
            imagery.notes_for(pixel_m)
            mosaic = next(imagery.mosaics())
            placed = moved(outlines, mosaic.rasters[0].transform) if mosaic.crs else outlines
            whole, tree = mosaic.grid(mosaic.outlines[0].bounds, pixel_m), shapely.STRtree(placed)
            for row, column in np.ndindex(*(-(-it // SIDE) for it in whole.shape)):
                yield _Spot(mosaic, _tile(whole, column, row), tree)


@dataclass(frozen=True)
class MappedExamples:
    """Only tiles with a footprint count, since ground without any may simply be unmapped."""

    imagery: Imagery
    footprints: gpd.GeoDataFrame

    def spots(self, pixel_m: float, _: ImageryParameters) -> Iterator[_Spot]:
        self.imagery.notes_for(pixel_m)
        require_crs(self.footprints, "footprints")
        mosaic = self.imagery.mosaic()
        polygons = self.footprints.geometry[self.footprints.geom_type.str.endswith("Polygon")]
        tree = shapely.STRtree(polygons.to_crs(mosaic.crs).to_numpy())
        for region in mosaic.regions:
            whole = mosaic.grid(region.bounds, pixel_m)
            middles = shapely.centroid(tree.geometries[tree.query(region, "intersects")])
            cells = shapely.get_coordinates(moved(middles, ~whole.transform)) // SIDE
            for column, row in np.unique(cells, axis=0).tolist():
                yield _Spot(mosaic, _tile(whole, column, row), tree)


Examples = CocoExamples | MappedExamples


def tiles_of(examples: list[Examples], pixel_m: float, reading: ImageryParameters) -> Tiles:
    """Neighbours on the ground mostly follow one another."""
    spots = [spot for it in examples for spot in it.spots(pixel_m, reading)]
    images, buildings = [], []
    for k in np.linspace(0, len(spots) - 1, min(len(spots), MOST_TILES)).round().astype(int):
        mosaic, grid, tree = spots[k]
        if (picture := mosaic.read(grid)).valid.mean() >= _LEAST_SHOWN:
            outlines = tree.geometries[tree.query(shapely.box(*grid.box))]
            images.append(picture.rgb.transpose(2, 0, 1))
            buildings.append(_numbered(outlines, grid) * picture.valid)
    if not any(it.any() for it in buildings):
        raise InputError(
            "No building lies on the imagery. Check that both are of the same place, and that "
            "their coordinate reference systems are right."
        )
    return Tiles(torch.from_numpy(np.stack(images)), torch.from_numpy(np.stack(buildings)))


def _tile(whole: Grid, column: int, row: int) -> Grid:
    return Grid(whole.transform @ Affine.translation(column * SIDE, row * SIDE), (SIDE, SIDE))


def _numbered(outlines: Geometries, grid: Grid) -> np.ndarray:
    """Where outlines overlap, the smaller shows."""
    ordered = outlines[np.argsort(-shapely.area(outlines), kind="stable")][: np.iinfo(np.int16).max]
    numbers = np.zeros(grid.shape, np.int16)
    if len(ordered):
        rasterize(
            zip(ordered, range(1, len(ordered) + 1), strict=True),
            out=numbers,
            transform=grid.transform,
        )
    return numbers
