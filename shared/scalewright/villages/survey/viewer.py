"""What the networks make of each window: its buildings, and a level's maps pooled over them."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely
import torch
from rasterio.features import rasterize
from torch import Tensor
from torch.nn.functional import interpolate
from torchvision.ops import roi_align

from scalewright.geometry.vectors import Floats
from scalewright.learning.fitting import device
from scalewright.threads import thread_pool
from scalewright.villages.detector.backbone import Backbone
from scalewright.villages.detector.model import Detector
from scalewright.villages.detector.network import Found
from scalewright.villages.features import Vectors
from scalewright.villages.imagery.pictures import Mask, Picture, moved
from scalewright.villages.survey.buildings import Buildings
from scalewright.villages.survey.outlines import outlines_of
from scalewright.villages.survey.windows import Window

_GPU_BATCH_PIXELS = 4_000_000
_READ_AHEAD = 4
# A building is left out if the imagery shows less of its box.
_LEAST_SHOWN = 0.5
_SMALLEST_M2 = 2.0


class Look(NamedTuple):
    window: Window
    valid: Mask
    maps: Tensor | None  # (channels, rows, columns)
    buildings: Buildings

    def enlarged(self, channel: int) -> np.ndarray:
        """A channel's map, with a value for each pixel."""
        assert self.maps is not None
        one = self.maps[None, None, channel]
        return interpolate(one, self.valid.shape, mode="bilinear")[0, 0].cpu().numpy()

    def over_ground(self) -> tuple[Floats, float]:
        """Each channel's sum over the site's ground that is shown here, and that ground's area."""
        if self.maps is None:
            return np.zeros(1), 0.0
        grid = self.window.grid
        shown = rasterize([self.window.ground], grid.shape, transform=grid.transform, dtype="uint8")
        _, rows, columns = self.maps.shape
        shown = (shown & self.valid).reshape(rows, grid.shape[0] // rows, columns, -1)
        weights = torch.tensor(shown.sum((1, 3), np.float32), device=self.maps.device)
        sums = weights.flatten() @ self.maps.permute(1, 2, 0).flatten(0, 1)
        pixel = abs(grid.transform.determinant)
        return sums.double().cpu().numpy() * pixel, float(weights.sum()) * pixel


@dataclass(frozen=True)
class Viewer:
    pixel_m: float
    workers: int = 1
    finder: Detector | None = None  # without one, a window's buildings are those that it is given
    least_score: float = 0.5
    mapper: Detector | Backbone | None = None
    level: int = 3

    @property
    def channels(self) -> int:
        return 0 if self.mapper is None else self.mapper.channels_at(self.level)

    def looks(self, windows: Iterable[Window]) -> Iterator[Look]:
        """One for each window, in order."""
        most = _GPU_BATCH_PIXELS if device() == "cuda" else 0
        batch: list[tuple[Window, Picture]] = []
        for window, picture in self._read(windows):
            if batch and batch[0][0].grid.shape != window.grid.shape:
                yield from self._looks_at(batch)
                batch = []
            batch.append((window, picture))
            if len(batch) * picture.valid.size > most:
                yield from self._looks_at(batch)
                batch = []
        yield from self._looks_at(batch)

    def _read(self, windows: Iterable[Window]) -> Iterator[tuple[Window, Picture]]:
        """A GPU is kept busy by threads that read ahead of it."""
        ahead: deque[tuple[Window, Future[Picture]]] = deque()
        readers = min(self.workers + 1, _READ_AHEAD) if device() == "cuda" else 1
        with thread_pool(readers) as pool:
            for window in windows:
                ahead.append((window, pool.submit(window.site.mosaic.read, window.grid)))
                if len(ahead) > 2 * (readers - 1):
                    first, reading = ahead.popleft()
                    yield first, reading.result()
            yield from ((window, reading.result()) for window, reading in ahead)

    def _looks_at(self, batch: list[tuple[Window, Picture]]) -> Iterator[Look]:
        shown = [picture.rgb for _, picture in batch if picture.valid.any()]
        answers = iter(self._answers(np.stack(shown).transpose(0, 3, 1, 2)) if shown else ())
        for window, picture in batch:
            found, maps = next(answers) if picture.valid.any() else (None, None)
            yield Look(window, picture.valid, maps, self._buildings(window, picture, found, maps))

    def _answers(self, images: np.ndarray) -> Iterable[tuple[Found | None, Tensor | None]]:
        found: Iterable[Found | None] = [None] * len(images)
        maps: Iterable[Tensor | None] = [None] * len(images)
        with _torch_threads(self.workers):
            if self.finder is not None:
                found, levels = self.finder.find(images, self.least_score)
            if self.mapper is not None:
                is_known = self.mapper is self.finder
                maps = levels[self.level] if is_known else self.mapper.maps(images, self.level)
        return zip(found, maps, strict=True)

    def _buildings(
        self, window: Window, picture: Picture, found: Found | None, maps: Tensor | None
    ) -> Buildings:
        if found is None:
            polygons, scores = shapely.box(*window.boxes.T), np.ones(len(window.boxes))
            boxes = shapely.bounds(moved(polygons, ~picture.transform))
            is_kept = np.ones(len(polygons), bool)
        else:
            boxes, scores, masks = (it.float().cpu().numpy() for it in found)
            in_pixels = outlines_of(masks, boxes.astype(float))
            polygons = moved(in_pixels, picture.transform)
            is_kept = shapely.area(in_pixels) * self.pixel_m**2 >= _SMALLEST_M2
        is_kept[is_kept] = [_shown(it, picture.valid) >= _LEAST_SHOWN for it in boxes[is_kept]]
        return Buildings(polygons[is_kept], scores[is_kept], self._pooled(maps, boxes[is_kept]))

    def _pooled(self, maps: Tensor | None, boxes: Floats) -> Vectors:
        """The paper's Eq. 2: the mean over each box, which need not end on a cell of the maps."""
        if maps is None or not len(boxes):
            return np.empty((len(boxes), self.channels), np.float32)
        inside = (boxes / 2**self.level).clip(0, maps.shape[:0:-1] * 2)
        regions = [torch.tensor(inside, dtype=maps.dtype, device=maps.device)]
        return roi_align(maps[None], regions, 1, aligned=True).flatten(1).cpu().numpy()


def _shown(box: Floats, valid: Mask) -> float:
    left, top, right, bottom = (max(0, int(it)) for it in box)
    part = valid[top : bottom + 1, left : right + 1]
    return np.count_nonzero(part) / max(part.size, 1)


@contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
