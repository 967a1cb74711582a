"""From files and folders to imagery: one mosaic on the ground, or chips with no place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import Self

from pyproj import CRS
from rasterio.env import get_gdal_config, set_gdal_config

from scalewright.errors import InputError
from scalewright.villages.imagery.colours import Stretch
from scalewright.villages.imagery.mosaic import Chip, Mosaic
from scalewright.villages.imagery.pictures import Box, Picture
from scalewright.villages.imagery.rasters import Raster, raster_at
from scalewright.villages.parameters import ImageryParameters

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]

SUFFIXES = (".tif", ".tiff", ".jpg", ".jpeg", ".png")
# As multiples of the pixels that a network expects.
_COARSE, _TOO_COARSE = 2.5, 5.5
_CACHE_BYTES = 128 * 2**20


@dataclass(eq=False)
class Imagery:
    """
    Attributes:
        crs: That of the files, or WGS 84 if they differ. Chips have none.
        chips: Each chip by its name in its folder. Georeferenced imagery has none.
    """

    crs: CRS | None
    chips: dict[str, Raster]
    chip_pixel_m: float
    notes: tuple[str, ...]
    _ground: Mosaic | None

    def __post_init__(self) -> None:
        types = {it.dtype for it in self.chips.values()}
        self._stretches = {
            dtype: Stretch([it for it in self.chips.values() if it.dtype == dtype])
            for dtype in types
        }

    def __enter__(self) -> Self:
        # By default GDAL may fill a twentieth of the machine's memory in a single read.
        self._cache_before = get_gdal_config("GDAL_CACHEMAX")
        set_gdal_config("GDAL_CACHEMAX", _CACHE_BYTES)
        return self

    def __exit__(self, *_: object) -> None:
        set_gdal_config("GDAL_CACHEMAX", self._cache_before)

    def mosaic(self, chip: str | None = None) -> Mosaic:
        """The georeferenced files together, or the chip of that name."""
        if self._ground is not None and chip is None:
            return self._ground
        if chip not in self.chips:
            wanted = f"no chip {chip}" if chip else "no georeferencing"
            raise InputError(f"The imagery has {wanted}. Give that which the villages are from.")
        raster = self.chips[chip]
        return Chip(raster, chip, self.chip_pixel_m, self._stretches[raster.dtype])

    def mosaics(self) -> Iterator[Mosaic]:
        return map(self.mosaic, self.chips or [None])

    def picture(self, box: Box, pixel_m: float, chip: str | None = None) -> Picture:
        """North up and in true metres. The box is in the CRS, or in the chip's pixels."""
        return self.mosaic(chip).picture(box, pixel_m)

    def notes_for(self, pixel_m: float) -> tuple[str, ...]:
        """What to know of reading it at that size. Raises if it is far too coarse."""
        what, coarsest = "Each chip", self.chip_pixel_m
        if self._ground is not None:
            k = int(self._ground.pixels_m.argmax())
            what, coarsest = self._ground.rasters[k].path.name, self._ground.pixels_m[k]
        said = f"{what} has pixels of {coarsest:,.2f} m, and the network expects {pixel_m:g} m."
        if coarsest > _TOO_COARSE * pixel_m:
            raise InputError(
                f"{said} That is too coarse to show buildings. Use imagery of "
                f"{_TOO_COARSE * pixel_m:.2g} m or finer."
            )
        is_coarse = coarsest > _COARSE * pixel_m
        return self.notes + (f"{said} Small buildings will be missed.",) * bool(is_coarse)


def open_imagery(
    paths: Paths, *, bands: Sequence[int] | str | None = None, chip_pixel_m: float = 0.3
) -> Imagery:
    """Open GeoTIFFs, JPEGs and PNGs, or folders of them. Only their headers are read."""
    given = ImageryParameters.parse(bands=bands, chip_pixel_m=chip_pixel_m)
    rasters = {name: raster_at(path, given.bands) for name, path in _images(paths).items()}
    placed = [it for it in rasters.values() if it.crs is not None]
    if not placed:
        return Imagery(None, rasters, given.chip_pixel_m, (), None)
    crs = placed[0].crs if all(it.crs == placed[0].crs for it in placed) else CRS(4326)
    notes = _left_out(placed, [it for it in rasters.values() if it.crs is None])
    return Imagery(crs, {}, given.chip_pixel_m, notes, Mosaic(placed, crs))


def chip_ids(names: Sequence[str]) -> list[str]:
    """Each name without its suffix and its folder, where that still tells it from the others.

    >>> chip_ids(["a/1.jpg", "b/1.jpg", "b/2.jpg", "3.jpg", "3.png"])
    ['a/1', 'b/1', '2', '3.jpg', '3.png']
    """
    forms = [(it.stem, str(it.with_suffix(""))) for it in map(PurePosixPath, names)]
    uses = Counter(form for pair in forms for form in set(pair))
    return [
        next((form for form in pair if uses[form] == 1), name)
        for pair, name in zip(forms, names, strict=True)
    ]


def _images(paths: Paths) -> dict[str, Path]:
    listed = [Path(paths)] if isinstance(paths, str | PathLike) else list(map(Path, paths))
    if not listed:
        raise InputError("No imagery was given. Name a GeoTIFF, or a folder of images.")
    named = {path: name for given in listed for path, name in _images_at(given).items()}
    uses = Counter(named.values())
    return {name if uses[name] == 1 else path.as_posix(): path for path, name in named.items()}


def _images_at(given: Path) -> dict[Path, str]:
    if given.is_file():
        return {given: given.name}
    if not given.is_dir():
        raise InputError(f"There is no file or folder {given}. Imagery must be on this machine.")
    images = {}
    for path in sorted(given.rglob("*")):
        name = path.relative_to(given)
        is_hidden = any(part.startswith((".", "__MACOSX")) for part in name.parts)
        if path.suffix.lower() in SUFFIXES and not is_hidden and path.is_file():
            images[path] = name.as_posix()
    if not images:
        raise InputError(f"{given} holds no image. Those that are read: {', '.join(SUFFIXES)}.")
    return images


def _left_out(placed: list[Raster], others: list[Raster]) -> tuple[str, ...]:
    """Previews and legends lie beside many a GeoTIFF."""
    if not others:
        return ()
    if sum(it.width * it.height for it in others) > sum(it.width * it.height for it in placed):
        raise InputError(
            f"{placed[0].path} is georeferenced and {others[0].path} is not. "
            "Give either georeferenced images or chips."
        )
    return (
        f"Left out for lack of georeferencing: {others[0].path.name} ({len(others):,} in all).",
    )
