"""Files that show one surface, read together by windows."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import shapely
from affine import Affine
from pyproj import CRS, Transformer

from scalewright.errors import InputError
from scalewright.geometry.parts import Geometries
from scalewright.ground import metres_per_unit, nominal_metres
from scalewright.villages.imagery.colours import Stretch
from scalewright.villages.imagery.pictures import (
    Box,
    Grid,
    Mask,
    Picture,
    clipped,
    moved,
    moved_box,
    whole_pixels,
)
from scalewright.villages.imagery.rasters import Raster
from scalewright.villages.imagery.resampling import resampled

# A file's own pixels are kept, unblurred, if they are this near to the size that is wanted.
_NEAR = 0.04
# Files with a narrower gap between them adjoin.
_GAP_M = 20.0
_FINEST_M = 0.001
# A CRS's scale is measured once for each patch of this side. It is 12 at 85° north in Mercator.
_PATCH_M, _MOST_STRETCH = 2_000.0, 12


class Mosaic:
    """Where files overlap, one in colour comes first, then the finest, then the first named."""

    name: str | None = None
    _down = -1  # the sign of y down a picture

    def __init__(self, rasters: Sequence[Raster], crs: CRS | None) -> None:
        self.rasters, self.crs = rasters, crs
        self._unit_m = nominal_metres(crs) if crs else np.inf
        self._metres: dict[tuple[int, int], tuple[float, float]] = {}
        self.pixels_m = np.array([self._pixel_m(it) for it in rasters])
        self.outlines = np.array([self._outline(it) for it in rasters])
        self._tree = shapely.STRtree(self.outlines)

    @cached_property
    def regions(self) -> Geometries:
        """A polygon round each group of adjoining files."""
        widened = shapely.buffer(self.outlines, _GAP_M / 2 / self._unit_m, join_style="mitre")
        return shapely.get_parts(shapely.union_all(widened))

    def metres_at(self, box: Box) -> tuple[float, float]:
        """The ground metres in one unit along x and along y."""
        assert self.crs is not None
        step = _PATCH_M / self._unit_m
        patch = round((box[0] + box[2]) / 2 / step), round((box[1] + box[3]) / 2 / step)
        if patch not in self._metres:
            self._metres[patch] = metres_per_unit(self.crs, patch[0] * step, patch[1] * step)
        return self._metres[patch]

    def are_near(self, geometries: Geometries, metres: float) -> Mask:
        """Never false for one within that distance of a file."""
        reach = metres / self._unit_m * _MOST_STRETCH
        return np.isin(
            np.arange(len(geometries)), self._tree.query(geometries, "dwithin", reach)[0]
        )

    def files_at(self, area: shapely.Geometry) -> list[int]:
        def rank(k: int) -> tuple[bool, float, int]:
            return len(set(self.rasters[k].bands)) == 1, round(np.log(self.pixels_m[k]), 1), k

        return sorted(self._tree.query(area, "intersects").tolist(), key=rank)

    def shown(self, box: Box) -> Box | None:
        """The box, less any sides that no file reaches."""
        if not (files := self.files_at(shapely.box(*box))):
            return None
        part = clipped(box, tuple(shapely.total_bounds(self.outlines[files]).tolist()))
        return part if part[0] < part[2] and part[1] < part[3] else None

    def grid(self, box: Box, pixel_m: float, multiple: int = 1) -> Grid:
        """North up, from the box's top left corner to at least its far sides."""
        x, y = (pixel_m / it for it in self.metres_at(box))
        corner = box[0], box[3] if self._down < 0 else box[1]
        transform = Affine.translation(*corner) @ Affine.scale(x, y * self._down)
        for k in self.files_at(shapely.box(*box))[:1]:
            transform = self._snapped(transform, self.rasters[k])
        *_, columns, rows = whole_pixels(moved_box(box, ~transform))
        rows, columns = (-(-max(it, 1) // multiple) * multiple for it in (rows, columns))
        return Grid(transform, (rows, columns))

    def picture(self, box: Box, pixel_m: float) -> Picture:
        return self.read(self.grid(box, pixel_m))

    def read(self, grid: Grid) -> Picture:
        rgb, filled = np.zeros((*grid.shape, 3), np.uint8), np.zeros(grid.shape, np.uint8)
        for k in self.files_at(shapely.box(*grid.box)):
            raster = self.rasters[k]
            to_file = self._to_file(grid, raster)
            covered = moved_box((0, 0, raster.width, raster.height), ~to_file)
            left, top, right, bottom = whole_pixels(clipped(covered, (0, 0, *grid.shape[::-1])))
            part = np.s_[top:bottom, left:right]
            if left < right and top < bottom and filled[part].min() < 255:
                to_file @= Affine.translation(left, top)
                size = (right - left, bottom - top)
                image = resampled(raster, self._stretches[k], self.pixels_m[k], to_file, size)
                _lay_under(rgb[part], filled[part], np.asarray(image))
        valid = filled >= 128
        rgb[~valid] = 0
        return Picture(rgb, valid, grid.transform)

    @cached_property
    def _stretches(self) -> dict[int, Stretch]:
        inside = shapely.point_on_surface(self.outlines)
        groups = defaultdict(list)
        for k, region in shapely.STRtree(self.regions).query(inside, "intersects").T.tolist():
            groups[region, self.rasters[k].dtype].append(k)
        shared = [(it, Stretch([self.rasters[k] for k in it])) for it in groups.values()]
        return {k: stretch for files, stretch in shared for k in files}

    def _pixel_m(self, raster: Raster) -> float:
        assert raster.crs is not None
        middle = raster.transform @ (raster.width / 2, raster.height / 2)
        in_metres = Affine.scale(*metres_per_unit(raster.crs, *middle)) @ raster.transform
        if not (pixel_m := abs(in_metres.determinant) ** 0.5) >= _FINEST_M:
            raise InputError(
                f"In {raster.crs.name}, {raster.path} is off the Earth or of an impossible size. "
                "Its coordinate reference system is probably wrong."
            )
        return pixel_m

    def _outline(self, raster: Raster) -> shapely.Polygon:
        outline = moved(shapely.box(0, 0, raster.width, raster.height), raster.transform)
        if raster.crs is self.crs or raster.crs == self.crs:
            return outline
        curved = shapely.segmentize(outline, shapely.length(outline) / 64)
        return shapely.transform(
            curved, transformer(raster.crs, self.crs).transform, interleaved=False
        )

    def _to_file(self, grid: Grid, raster: Raster) -> Affine:
        if raster.crs is self.crs or raster.crs == self.crs:
            return ~raster.transform @ grid.transform
        # Across a window, one CRS is within millimetres of an affine image of another.
        column, row = grid.shape[1] / 2, grid.shape[0] / 2
        probes = [grid.transform @ (column + i, row + j) for i, j in ((0, 0), (1, 0), (0, 1))]
        xs, ys = np.transpose(list(transformer(self.crs, raster.crs).itransform(probes)))
        local = Affine(xs[1] - xs[0], xs[2] - xs[0], xs[0], ys[1] - ys[0], ys[2] - ys[0], ys[0])
        return ~raster.transform @ local @ Affine.translation(-column, -row)

    def _snapped(self, transform: Affine, raster: Raster) -> Affine:
        """With pixels that are whole numbers of the file's, if they nearly are."""
        to_file = ~raster.transform @ transform
        steps = np.array([to_file.a, to_file.b, to_file.d, to_file.e])
        if raster.crs != self.crs or abs(steps - np.rint(steps)).max() > _NEAR * abs(steps).max():
            return transform
        a, b, d, e = np.rint(steps).tolist()
        return raster.transform @ Affine(a, b, round(to_file.c), d, e, round(to_file.f))


class Chip(Mosaic):
    """An image with no place on Earth. Its coordinates are its pixels, with y downwards."""

    _down = 1

    def __init__(self, raster: Raster, name: str, pixel_m: float, stretch: Stretch) -> None:
        self.name, self._size_m, self._stretches = name, pixel_m, {0: stretch}
        super().__init__([raster], None)

    def metres_at(self, box: Box) -> tuple[float, float]:
        return self._size_m, self._size_m

    def _pixel_m(self, raster: Raster) -> float:
        return self._size_m


@lru_cache(maxsize=64)
def transformer(source: CRS, target: CRS) -> Transformer:
    return Transformer.from_crs(source, target, always_xy=True)


def _lay_under(rgb: np.ndarray, filled: np.ndarray, rgba: np.ndarray) -> None:
    """Fill what earlier files left open. A pixel across two files takes a share of each."""
    if not filled.any():
        rgb[:], filled[:] = rgba[..., :3], rgba[..., 3]
        return
    added = np.minimum(rgba[..., 3], 255 - filled)
    filled += added
    new = added > 0
    share = (added[new] / filled[new])[:, None]
    rgb[new] = np.rint(rgb[new] * (1 - share) + rgba[new, :3] * share)
