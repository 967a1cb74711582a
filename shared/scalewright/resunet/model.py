"""A trained ResU-Net: from views to probabilities, and from a survey to shapes."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cache, cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scalewright.errors import InputError
from scalewright.extras import needing_models
from scalewright.generalisation.scheduling import Progress
from scalewright.generalisation.survey import Survey
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Indices
from scalewright.learning.model_files import ModelFormat
from scalewright.learning.regime import Tensors
from scalewright.parameters import SHIPPED
from scalewright.resunet.architecture import Tile, tiles_of
from scalewright.resunet.card import FORMAT_VERSION, Card
from scalewright.resunet.polygons import polygons_of
from scalewright.resunet.rasters import Raster
from scalewright.resunet.views import Ground, View

if TYPE_CHECKING:
    from scalewright.learning.runtime import Runtime

GRAPH = "onnx"
SHIPPED_FILE = Path(__file__).with_name("shipped.safetensors")
_FORMAT = ModelFormat("resunet", Card, FORMAT_VERSION, "resunet train")
# Pixels times channels in a pass: few enough for a processor's cache, or enough to fill a GPU.
_PASS = {"cpu": 2**19, "cuda": 2**26}
# The pixels of the views that a task holds at once.
_TASK = {"cpu": 2**20, "cuda": 2**25}


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """Draws each building as a map at its scale would, given the buildings around it."""

    card: Card
    tensors: Tensors

    @classmethod
    def load(cls, path: str | PathLike[str] = SHIPPED) -> "ShapeModel":
        """Open a model's file, or by default the shipped model."""
        return _shipped() if str(path) == SHIPPED else cls(*_FORMAT.read(Path(path)))

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        _FORMAT.write(self.card, self.tensors, Path(path), overwrite=overwrite)

    @property
    def device(self) -> str:
        """Where it runs: cuda or cpu."""
        return self._runtime.device

    def ground_of(self, survey: Survey) -> Ground:
        self.card.require_scale(survey.brief.scale)
        return Ground(survey, self.card.architecture)

    def probabilities(self, views: Sequence[View]) -> list[Raster]:
        """For each view, how much of each pixel its building will cover. Out of reach, none."""
        answers = [np.zeros(view.grid.shape, np.float32) for view in views]
        alike: dict[tuple[int, ...], list[tuple[int, Tile]]] = defaultdict(list)
        for k, view in enumerate(views):
            for tile in tiles_of(view.grid.shape):
                if view.in_reach[tile.answered].any():
                    alike[answers[k][tile.seen].shape].append((k, tile))
        for (rows, columns), tiles in alike.items():
            size = max(1, _PASS[self.device] // (rows * columns * self.card.architecture.width))
            for batch in (tiles[first : first + size] for first in range(0, len(tiles), size)):
                windows = np.stack([views[k].inputs[:, *tile.seen] for k, tile in batch])
                shares = (1 + np.tanh(self._runtime.logits(windows=windows)[:, 0] / 2)) / 2
                for (k, tile), answer in zip(batch, shares, strict=True):
                    answers[k][tile.answered][tile.kept] = answer[tile.kept]
        return [answer * view.in_reach for answer, view in zip(answers, views, strict=True)]

    def outlines(
        self, survey: Survey, pool: Executor, progress: Progress | None = None
    ) -> Geometries:
        """For each of the survey's footprints its new polygon, or None to leave it as it is.

        Those of a merged group overlap a little, and together make its shape.
        """
        ground, footprints = self.ground_of(survey), survey.footprints

        def draw(some: Indices) -> Geometries:
            views = [ground.view(it) for it in some]
            return polygons_of(views, self.probabilities(views))

        outlines, done = np.full(len(footprints), None, object), 0
        tasks = ground.runs(_TASK[self.device])
        for some, polygons in zip(tasks, pool.map(draw, tasks), strict=True):
            outlines[some], done = polygons, done + len(some)
            if progress:
                progress(done, len(footprints))
        return outlines

    @cached_property
    def _runtime(self) -> "Runtime":
        if GRAPH not in self.tensors:
            raise InputError("The model's file holds no network.")
        return needing_models("scalewright.learning.runtime").Runtime(self.tensors[GRAPH])


@cache
def _shipped() -> ShapeModel:
    return ShapeModel(*_FORMAT.read(SHIPPED_FILE))
