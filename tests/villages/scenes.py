"""Small drawn imagery: villages of three made-up styles, with their footprints."""

from itertools import cycle, islice
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import rasterio
import shapely
from affine import Affine
from PIL import Image
from rasterio.features import rasterize

from tests.support import CRS, box

PIXEL_M = 0.3
# Each village has a square plot of so many pixels.
PLOT = 96
PLOT_M = PLOT * PIXEL_M
STYLES = ("courtyard", "terrace", "round")
_ROOFS = {"courtyard": (190, 80, 55), "terrace": (90, 130, 205), "round": (225, 205, 140)}
_GRASS = (75, 105, 60)


class Scene(NamedTuple):
    path: object
    villages: gpd.GeoDataFrame  # village_id, style and the plot
    footprints: gpd.GeoDataFrame

    @property
    def points(self):
        return self.villages.set_geometry(self.villages.centroid)


def buildings_of(style, random):
    """In metres from the plot's south-west corner. The style None has no buildings."""
    x, y = random.uniform(4, 7, 2)
    if style == "courtyard":
        return [box(x, y, 17, 17).difference(box(x + 6, y + 6, 5, 5))]
    if style == "terrace":
        return [box(x, y + 7 * k, 18, 4.5) for k in range(3)]
    if style == "round":
        return [shapely.Point(x + i, y + j).buffer(3.5, 4) for i in (3, 14) for j in (3, 14)]
    return []


def painted(shapes, colours, transform, size, random):
    """(3, rows, columns) of roofs and their shadows on grass."""
    pixels = np.empty((*size, 3), np.float32)
    pixels[:] = _GRASS
    if len(shapes):
        shadows = shapely.transform(shapes, lambda xy: np.add(xy, (0.9, -0.9)))
        pixels[rasterize(shadows, size, transform=transform) > 0] = 30
        roofs = rasterize(
            zip(shapes, range(1, len(shapes) + 1), strict=True), size, transform=transform
        )
        pixels[roofs > 0] = np.array(colours)[roofs[roofs > 0] - 1]
    pixels += random.normal(0, 5, (*size, 1))
    return pixels.clip(5, 250).astype(np.uint8).transpose(2, 0, 1)


def north_up(rows, pixel_m=PIXEL_M):
    """The transform of a raster whose south-west corner is the origin."""
    return Affine(pixel_m, 0, 0, 0, -pixel_m, rows * pixel_m)


def write_geotiff(path, pixels, transform=None, crs=CRS, **profile):
    count, rows, columns = pixels.shape
    shape = {"count": count, "height": rows, "width": columns, "dtype": pixels.dtype}
    place = {"crs": crs, "transform": transform or north_up(rows)}
    with rasterio.open(path, "w", **{"driver": "GTiff"} | shape | place | profile) as file:
        file.write(pixels)
    return path


def in_turn(count, styles=STYLES):
    return list(islice(cycle(styles), count))


def scene(path, styles=STYLES * 2, *, across=3, seed=0):
    """A GeoTIFF with a village of each of the styles, named v0, v1 and so on."""
    random = np.random.default_rng(seed)
    plots, shapes, colours = [], [], []
    for k, style in enumerate(styles):
        corner = np.array([k % across, k // across]) * PLOT_M
        plots.append(shapely.box(*corner, *(corner + PLOT_M)))
        for shape in buildings_of(style, random):
            shapes.append(shapely.affinity.translate(shape, *corner))
            colours.append(_ROOFS[style] + random.normal(0, 6, 3))
    size = (-(-len(styles) // across) * PLOT, across * PLOT)
    write_geotiff(path, painted(shapes, colours, north_up(size[0]), size, random))
    names = {"village_id": [f"v{k}" for k in range(len(styles))], "style": list(styles)}
    return Scene(
        path,
        gpd.GeoDataFrame(names, geometry=plots, crs=CRS),
        gpd.GeoDataFrame({"id": range(len(shapes))}, geometry=shapes, crs=CRS),
    )


def chip(style, seed=0):
    """One village, as a Pillow image."""
    random = np.random.default_rng(seed)
    shapes = buildings_of(style, random)
    colours = [_ROOFS[style] + random.normal(0, 6, 3) for _ in shapes]
    pixels = painted(shapes, colours, north_up(PLOT), (PLOT, PLOT), random)
    return Image.fromarray(pixels.transpose(1, 2, 0))


def chips(folder, styles=STYLES * 2, *, suffix=".png"):
    """Fill the folder with v0.png, v1.png and so on, and return each village's style."""
    folder.mkdir(parents=True, exist_ok=True)
    for k, style in enumerate(styles):
        chip(style, k).save(folder / f"v{k}{suffix}")
    return {f"v{k}": style for k, style in enumerate(styles)}
