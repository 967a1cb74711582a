"""Running the block model with ONNX Runtime. It needs no PyTorch."""

import math
from concurrent.futures import Executor
from itertools import pairwise

import numpy as np

from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Floats, Indices
from scalewright.learning.regime import Tensors
from scalewright.learning.runtime import Runtime
from scalewright.lineage import LABELS
from scalewright.operators.block.describing import describe
from scalewright.operators.block.scene import Scene
from scalewright.operators.card import Card
from scalewright.operators.lessons import main_footprints

GRAPH = "onnx"
# Buildings to a pass: few enough for a processor's cache, or enough to keep a GPU busy.
_PASS = {"cpu": 512, "cuda": 16_384}
# A larger block is predicted in parts, which bounds the network's memory.
_MOST_AT_ONCE = 32_768


class Predictor:
    def __init__(self, card: Card, tensors: Tensors) -> None:
        self._use_roads = card.parameters.use_roads
        self._runtime = Runtime(tensors[GRAPH])
        self.device = self._runtime.device

    def __call__(self, survey: Survey, rows: Indices, pool: Executor) -> Floats:
        starts, wanted = survey.plan.units.starts, main_footprints(survey)[rows]
        is_wanted = np.isin(survey.plan.units.members, wanted, kind="table")
        cuts = np.searchsorted(starts, np.arange(0, starts[-1], _PASS[self.device]))
        logits = np.empty((len(survey.footprints), len(LABELS)))

        def predict(span: tuple[int, int]) -> None:
            if not is_wanted[starts[span[0]] : starts[span[1]]].any():
                return
            scene, footprints, order, _ = describe(survey, *span, self._use_roads)
            if len(order) <= _MOST_AT_ONCE:
                logits[footprints] = self.logits(scene)
                return
            for core in np.array_split(order, math.ceil(len(order) / _MOST_AT_ONCE)):
                logits[footprints[core]] = self.logits(scene.around(core))[: len(core)]

        list(pool.map(predict, pairwise(np.unique([*cuts, len(starts) - 1]))))
        return (1 + np.tanh(logits[wanted] / 2)) / 2

    def logits(self, scene: Scene) -> np.ndarray:
        return self._runtime.logits(**scene._asdict())
