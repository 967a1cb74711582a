"""One building as the study sees it: its input, its truth and the model's prediction."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import shapely
from scipy.ndimage import binary_fill_holes

from scalewright.attribution.parameters import ExplainParameters
from scalewright.attribution.shapes.targets import target_of
from scalewright.geometry.vectors import Indices
from scalewright.resunet.model import ShapeModel
from scalewright.resunet.pairs import Examples
from scalewright.resunet.rasters import Raster
from scalewright.resunet.scores import Mask, boundary, iou
from scalewright.resunet.views import View

MOST_SEARCHED = 20_000


@dataclass(frozen=True)
class Case:
    """Each mask holds the pixels that are at least half covered."""

    building: str
    view: View
    polygon: shapely.Polygon  # of the target map
    is_merged: bool
    model: ShapeModel

    @cached_property
    def source(self) -> Mask:
        return self.view.inputs[0] >= 0.5

    @cached_property
    def truth(self) -> Mask:
        return self._whole_truth & self.view.in_reach

    @cached_property
    def probabilities(self) -> Raster:
        return self.model.probabilities([self.view])[0]

    @property
    def predicted(self) -> Mask:
        return self.probabilities >= 0.5

    @cached_property
    def target(self) -> Raster:
        """The pixels that are explained, as `explain` takes them by default."""
        return target_of(self.view, self.probabilities, ExplainParameters()).mask

    @property
    def has_hole(self) -> bool:
        """Whether one lies in reach. Far along a merged building, it is another's affair."""
        sides = (self.source, self.source), (self.truth, self._whole_truth)
        return any((binary_fill_holes(near) & ~whole).any() for near, whole in sides)

    def scores(self, d: int) -> dict[str, float]:
        # Where a merged building runs on out of reach, the cut is no wall.
        reach = self.view.in_reach
        whole = np.where(reach, self.predicted, self._whole_truth)
        walls = (boundary(it, d) & reach for it in (whole, self._whole_truth))
        return {
            "pixels": int(self.source.sum()),
            "is_merged": self.is_merged,
            "is_unchanged": bool(abs(self._cover - self.view.inputs[0])[reach].max() < 0.5),
            "iou": iou(self.predicted, self.truth),
            "boundary_iou": iou(*walls),
        }

    @property
    def _whole_truth(self) -> Mask:
        return self._cover >= 0.5

    @cached_property
    def _cover(self) -> Raster:
        return self.view.grid.cover(self.polygon)


class Cases:
    """The examples that the model may redraw, by their number. No raster is kept."""

    def __init__(self, examples: Examples, model: ShapeModel, seed: int) -> None:
        self.examples, self.model = examples, model
        self.ground = model.ground_of(examples.survey)
        usable = np.flatnonzero(np.isin(examples.footprints, self.ground.drawable))
        self.shuffled: Indices = np.random.default_rng(seed).permutation(usable)

    def __getitem__(self, number: int) -> Case:
        survey, footprint = self.examples.survey, self.examples.footprints[number]
        building = str(survey.ids.iloc[survey.footprints.rows[footprint]])
        target, is_merged = self.examples.targets[number], bool(self.examples.is_merged[number])
        return Case(building, self.ground.view(footprint), target, is_merged, self.model)

    def where(self, is_picked: Mask) -> Indices:
        """Those of the shuffled examples that are picked."""
        return self.shuffled[is_picked[self.shuffled]]

    def first(self, count: int, among: Indices, test: Callable[[Case], object]) -> list[int]:
        """The first so many that pass the test."""
        passing = (it for it in among[:MOST_SEARCHED].tolist() if test(self[it]))
        return list(islice(passing, count))
