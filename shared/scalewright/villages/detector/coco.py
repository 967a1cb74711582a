"""Reading images and their buildings from a COCO file."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, Self

import numpy as np
import pydantic
import shapely
from pycocotools import mask
from pydantic import BaseModel, Field
from rasterio import features

from scalewright.errors import InputError, in_plain_words
from scalewright.geometry.parts import Geometries

MOST_BYTES = 2**30
_MOST_PIXELS = 2**28


class Image(BaseModel):
    id: int | str
    file_name: str
    split: str | None = None
    gsd_m: float | None = Field(None, ge=0.01, le=10)


class _Runs(BaseModel):
    size: tuple[pydantic.PositiveInt, pydantic.PositiveInt]
    counts: list[pydantic.NonNegativeInt] | str


class _Annotation(BaseModel):
    image_id: int | str
    category_id: int | str = 1
    iscrowd: bool = False
    segmentation: list[list[pydantic.FiniteFloat]] | _Runs | None = None


class _Category(BaseModel):
    id: int | str
    name: str


class Coco(BaseModel):
    images: list[Image]
    annotations: list[_Annotation]
    categories: list[_Category] = []

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file() or path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is not a file of at most {MOST_BYTES >> 20:,} MB.")
        try:
            return cls.model_validate_json(path.read_text("utf-8-sig"))
        except UnicodeError:
            raise InputError(f"{path} is not UTF-8 text, as a COCO file is.") from None
        except pydantic.ValidationError as error:
            raise InputError(f"{path} is not a COCO file: {in_plain_words(error)[:300]}") from None

    def outlined(self, split: str | None) -> Iterator[tuple[Image, Geometries]]:
        """Each image of the split, with its buildings in pixels. By default, all but `test`."""
        names = {(it.split or "").lower() for it in self.images}
        if split and split.lower() not in names:
            raise InputError(f"No image has the split {split!r}. They have: {sorted(names)}.")
        wanted = {split.lower()} if split else names - {"test"}
        buildings = {str(it.id) for it in self.categories if "building" in it.name.lower()}
        by_image = defaultdict(list)
        for it in self.annotations:
            if not it.iscrowd and (not buildings or str(it.category_id) in buildings):
                by_image[str(it.image_id)].append(it)
        for image in self.images:
            if (image.split or "").lower() in wanted:
                yield image, np.array([_outline(it) for it in by_image[str(image.id)]], object)


def path_of(image: Image, coco: Path) -> Path:
    """Tools put the images beside the file, or in a folder of their own."""
    name = Path(PureWindowsPath(image.file_name).as_posix())
    folders = (coco.parent, coco.parent / "images", coco.parent.parent / "images")
    for path in (folder / it for it in (name, name.name) for folder in folders):
        if path.is_file():
            return path
    raise InputError(f"The image {image.file_name} is neither beside {coco} nor in images/.")


def _outline(annotation: _Annotation) -> shapely.Geometry:
    if not (drawn := annotation.segmentation):
        raise InputError(
            f"A building of image {annotation.image_id} has no segmentation. A Mask R-CNN learns "
            "from outlines, so export those and not boxes alone."
        )
    if isinstance(drawn, _Runs):
        pixels = _decoded(drawn)
        parts = [shapely.geometry.shape(it) for it, _ in features.shapes(pixels, pixels)]
    else:
        rings = (np.reshape(it[: len(it) // 2 * 2], (-1, 2)) for it in drawn)
        parts = [shapely.Polygon(it) for it in rings if len(it) >= 3]
    return shapely.MultiPolygon(parts)


def _decoded(runs: _Runs) -> np.ndarray:
    rows, columns = runs.size
    coded: Any = runs.model_dump()
    try:
        if rows * columns > _MOST_PIXELS:
            raise ValueError
        is_packed = isinstance(runs.counts, str)
        return mask.decode(coded if is_packed else mask.frPyObjects(coded, rows, columns))
    except (ValueError, OverflowError):
        raise InputError("A building's run-length mask does not fit its size.") from None
