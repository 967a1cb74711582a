"""From a file's own numbers to the 8-bit colours that the networks know."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from rasterio.enums import ColorInterp, MaskFlags, Resampling
from rasterio.io import DatasetReader
from rasterio.windows import Window

from scalewright.errors import InputError
from scalewright.villages.imagery.blanks import BLACK, WHITE
from scalewright.villages.imagery.pictures import Mask
from scalewright.villages.imagery.rasters import Raster, opened

# As for the 16-bit tiles that the shipped detector has learnt from.
_PERCENTILES, _GAMMA = (0.5, 99.5), 0.8
# What 8-bit colours are multiplied by when they are saved in a wider type.
_WIDENINGS = (1, 257, 256, 1 / 255)
_SAMPLED_FILES, _PATCH, _PATCHES, _MOST_TRIES = 16, 64, 256, 8_192
# In so small a picture of so much ground, averaging would read far more than it is worth.
_MOST_AVERAGED = 16


@dataclass(frozen=True, eq=False)
class Stretch:
    """One for all the files of a mosaic, so that a roof has the same colour in each."""

    rasters: Sequence[Raster]

    def __call__(self, values: np.ndarray) -> NDArray[np.uint8]:
        low, high, gamma = self._curve
        shares = np.nan_to_num((values.astype(np.float32) - low) / (high - low)).clip(0, 1)
        colours = np.rint(255 * shares**gamma).astype(np.uint8)
        if gamma == 1:
            return colours
        # What the stretch clips must not pass for a blank patch.
        return np.where(_is_filler(values), np.uint8(0), colours.clip(BLACK + 1, WHITE - 1))

    @cached_property
    def _curve(self) -> tuple[NDArray[np.float32], NDArray[np.float32], float]:
        sample = self._sample()
        for factor in _WIDENINGS:
            colours = sample / factor
            is_whole = np.allclose(colours, np.rint(colours), rtol=0, atol=1e-3)
            if 16 < colours.max() < 255.5 and colours.min() >= 0 and (is_whole or factor == 1):
                return np.zeros(1, np.float32), np.full(1, 255 * factor, np.float32), 1
        low, high = np.percentile(sample, _PERCENTILES, axis=1).astype(np.float32)[..., None, None]
        return low, np.where(high > low, high, low + 1), _GAMMA

    def _sample(self) -> NDArray[np.float64]:
        patches: list[np.ndarray] = []
        wanted = _PATCHES // min(len(self.rasters), _SAMPLED_FILES)
        for k in np.random.default_rng(0).permutation(len(self.rasters)):
            if len(patches) < _PATCHES:
                with opened(self.rasters[k].path) as file:
                    patches += islice(_patches_of(file, self.rasters[k]), wanted)
        if not patches:
            raise InputError(
                f"{self.rasters[0].path} is too empty to tell how bright it is. Cut it to where "
                "it has data, or save it in 8 bits."
            )
        return np.concatenate(patches, axis=1, dtype=np.float64)


def colours_in(
    file: DatasetReader, raster: Raster, window: Window, step: int, stretch: Stretch
) -> tuple[NDArray[np.uint8], Mask]:
    """(3, rows, columns) at one pixel for each `step`, and which are not declared no-data."""
    values, valid = _values_in(file, raster, window, step)
    if _has_palette(file):
        palette = np.zeros((np.iinfo(raster.dtype).max + 1, 4), np.uint8)
        entries = file.colormap(1)
        palette[list(entries)] = list(entries.values())
        *colours, alpha = palette.T[:, values[0]]
        return np.stack(colours), valid & (alpha > 0)
    if values.dtype == np.uint8:
        return values, valid
    if not (valid & ~_is_filler(values)).any():
        return np.zeros(values.shape, np.uint8), valid
    return stretch(values), valid


def declared_blank(file: DatasetReader) -> float | None:
    """Black or white, if that is the no-data value. Shadows and bright roofs then have it too."""
    is_colour = file.dtypes[0] == "uint8" and not _has_palette(file)
    return file.nodata if is_colour and file.nodata in (0, 255) else None


def _values_in(
    file: DatasetReader, raster: Raster, window: Window, step: int
) -> tuple[np.ndarray, Mask]:
    shape = (-(-window.height // step), -(-window.width // step))
    is_averaged = step <= _MOST_AVERAGED and not _has_palette(file)
    resampling = Resampling.average if is_averaged else Resampling.nearest
    values = file.read(raster.bands, window=window, out_shape=(3, *shape), resampling=resampling)
    valid = np.isfinite(values).all(0) if values.dtype.kind == "f" else np.ones(shape, bool)
    if file.nodata is not None and declared_blank(file) is None:
        valid &= (values != file.nodata).any(0)
    if ColorInterp.alpha in file.colorinterp:
        alpha = file.colorinterp.index(ColorInterp.alpha) + 1
        valid &= file.read(alpha, window=window, out_shape=shape) > 0
    elif MaskFlags.per_dataset in file.mask_flag_enums[0]:
        valid &= file.read_masks(1, window=window, out_shape=shape) > 0
    return values, valid


def _patches_of(file: DatasetReader, raster: Raster) -> Iterator[np.ndarray]:
    """The values of patches that have any, from all over the file."""
    across, down = -(-raster.width // _PATCH), -(-raster.height // _PATCH)
    random, whole = np.random.default_rng(0), Window(0, 0, raster.width, raster.height)
    for k in random.choice(across * down, min(across * down, _MOST_TRIES), replace=False).tolist():
        window = Window(k % across * _PATCH, k // across * _PATCH, _PATCH, _PATCH)
        values, valid = _values_in(file, raster, window.intersection(whole), 1)
        if (shown := valid & ~_is_filler(values)).any():
            yield values[:, shown]


def _is_filler(values: np.ndarray) -> Mask:
    """Such as 0, -9999 or 65535 in every band."""
    top = np.iinfo(values.dtype).max if values.dtype.kind != "f" else 1e30
    return (values.max(0) <= 0) | (values.min(0) >= top)


def _has_palette(file: DatasetReader) -> bool:
    return file.colorinterp[0] == ColorInterp.palette
