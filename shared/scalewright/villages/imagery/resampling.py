"""A file's pixels on another grid."""

import math

import numpy as np
from affine import Affine
from PIL import Image
from rasterio.windows import Window
from scipy import ndimage

from scalewright.villages.imagery.blanks import SIDE_M, blank_in
from scalewright.villages.imagery.colours import Stretch, colours_in, declared_blank
from scalewright.villages.imagery.pictures import Box, clipped, grown, moved_box, whole_pixels
from scalewright.villages.imagery.rasters import Raster, opened

# Overviews are read if they are still so much finer than the grid.
_FINER = 1.25
# In pixels of the coarser grid: how far the bicubic kernel reaches.
_KERNEL = 3
_SHARP = Image.Resampling.BICUBIC


def resampled(
    raster: Raster, stretch: Stretch, pixel_m: float, to_file: Affine, size: tuple[int, int]
) -> Image.Image:
    """In RGBA. `to_file` leads from the new pixels to the file's, whose size is `pixel_m`."""
    scales = math.hypot(to_file.a, to_file.d), math.hypot(to_file.b, to_file.e)
    step = 2 ** max(0, math.floor(math.log2(min(scales) / _FINER)))
    reach = max(SIDE_M / pixel_m, _KERNEL * max(*scales, 1))
    box = grown(moved_box((0, 0, *size), to_file), reach, reach)
    patch, to_patch = _patch(raster, stretch, pixel_m, box, step)
    return _transformed(patch, to_patch @ to_file, size)


def _patch(
    raster: Raster, stretch: Stretch, pixel_m: float, box: Box, step: int
) -> tuple[Image.Image, Affine]:
    aligned = moved_box(whole_pixels(moved_box(box, Affine.scale(1 / step))), Affine.scale(step))
    left, top, right, bottom = map(int, clipped(aligned, (0, 0, raster.width, raster.height)))
    ends = (left == 0, top == 0, right == raster.width, bottom == raster.height)
    with opened(raster.path) as file:
        window = Window(left, top, right - left, bottom - top)
        colours, valid = colours_in(file, raster, window, step, stretch)
        valid &= ~blank_in(colours, pixel_m * step, ends, declared_blank(file))
    patch = Image.merge("RGBA", [Image.fromarray(it) for it in (*colours, valid * np.uint8(255))])
    scale = Affine.scale(patch.width / window.width, patch.height / window.height)
    return patch, scale @ Affine.translation(-left, -top)


def _transformed(patch: Image.Image, to_patch: Affine, size: tuple[int, int]) -> Image.Image:
    """Pillow weighs colours by their alpha, so that no-data does not darken its neighbours."""
    terms = a, b, _, d, e, _ = to_patch[:6]
    # How many of the patch's pixels lie along one of the new.
    finer = max(1, round(math.sqrt(abs(to_patch.determinant))))
    if finer == 1 and np.allclose(terms, np.rint(terms), rtol=0, atol=1e-5):
        return patch.transform(size, Image.Transform.AFFINE, np.rint(terms).tolist())
    if min(a, e) > 0 and max(abs(b), abs(d)) * max(size) < 0.05:
        box = moved_box((0, 0, *size), to_patch)
        crop = whole_pixels(grown(box, _KERNEL * max(a, 1), _KERNEL * max(e, 1)))
        return _resized(patch.crop(crop), size, moved_box(box, ~Affine.translation(*crop[:2])))
    # Unlike resize, transform does not average, so it draws finer pixels to be averaged after.
    fine, terms = (size[0] * finer, size[1] * finer), (to_patch @ Affine.scale(1 / finer))[:6]
    return patch.transform(fine, Image.Transform.AFFINE, terms, _SHARP).reduce(finer)


def _resized(patch: Image.Image, size: tuple[int, int], box: Box) -> Image.Image:
    if patch.getchannel("A").getextrema()[0] == 255:
        return patch.convert("RGB").resize(size, _SHARP, box).convert("RGBA")
    # The sharp kernel overshoots where the data end, and would draw a line between two files.
    sharp, soft = (patch.resize(size, it, box) for it in (_SHARP, Image.Resampling.BILINEAR))
    is_inside = ndimage.minimum_filter(np.asarray(soft.getchannel("A")), 2 * _KERNEL + 1) == 255
    return Image.composite(sharp, soft, Image.fromarray(is_inside))
