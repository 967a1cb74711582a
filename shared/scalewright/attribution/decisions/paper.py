"""Reading the paper's models: a raster of the block, its graph, or both."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from scalewright.attribution.decisions.crediting import Credits, Pixels, summed
from scalewright.attribution.decisions.measures import Measured, measured
from scalewright.attribution.decisions.names import GRAPH_MEASURES
from scalewright.attribution.decisions.places import Place
from scalewright.attribution.decisions.reasons import ALONE, Account, Raster, Reasons
from scalewright.attribution.decisions.shapley import shapley
from scalewright.attribution.explanation import Progress, part_of
from scalewright.attribution.integrating import integrated
from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Floats
from scalewright.learning import fitting
from scalewright.operators.model import OperatorModel
from scalewright.operators.paper.graphs import graph_of
from scalewright.operators.paper.inference import COVERED, classifier_of
from scalewright.operators.paper.inputs import heterogeneous
from scalewright.operators.paper.networks import Classifier
from scalewright.operators.paper.rasters import SIDE, BlockRaster
from scalewright.operators.paper.scenes import Scenes
from scalewright.threads import thread_pool

_BASELINES = {
    "raster": ALONE,
    "graph": "the same building, with every other node of the graph an average one",
    "fused": "the same building, alone on the raster and among average nodes in the graph",
}
_BATCH = {"cpu": 8, "cuda": 128}


class Reader:
    def __init__(self, survey: Survey, model: OperatorModel) -> None:
        self.device, self._kind = fitting.device(), model.card.parameters.kind
        self._network = classifier_of(model.card, model.tensors).requires_grad_(False)
        with thread_pool(1) as pool:
            self._scenes = Scenes(survey, pool, use_roads=model.card.parameters.use_roads)

    def __call__(
        self, place: Place, labels: Sequence[int], progress: Progress
    ) -> Iterator[Reasons]:
        network, parts = self._network, len(labels) + 1
        views = {name: _VIEWS[name](network, self._scenes, place) for name in network.trunks}
        features = self._features(views, place, part_of(progress, 0, parts))
        for done, head in enumerate(map(COVERED.index, labels), 1):

            def logit(*inputs: Tensor, head: int = head) -> Tensor:
                pairs = zip(views.values(), inputs, strict=True)
                return network.heads(torch.cat([it.embedded(own) for it, own in pairs], 1))[:, head]

            integral = integrated(
                logit,
                tuple(it.input for it in views.values()),
                tuple(it.baseline for it in views.values()),
                batch=_BATCH[self.device],
                progress=part_of(progress, done, parts),
            )
            found = (it.detach().cpu().numpy() for it in integral.attributions)
            arrays = dict(zip(views, found, strict=True))
            pushes = summed(place, *(it.credits(arrays[name]) for name, it in views.items()))
            ends = integral.baseline_value, integral.value
            yield Reasons(
                Account(
                    "integrated gradients", _BASELINES[self._kind], *ends, integral.steps, pushes
                ),
                features[head] if features else None,
                views["raster"].raster(arrays["raster"]) if "raster" in views else None,
                arrays,
            )

    def _features(self, views: dict, place: Place, progress: Progress) -> list[Account[Measured]]:
        if not (graph := views.get("graph")):
            return []
        seen = [it.embedded(it.input[None]) for it in views.values() if it is not graph]

        def logits(own: Tensor) -> Tensor:
            nodes = graph.input.repeat(len(own), 1, 1)
            nodes[:, graph.focal] = own
            embeddings = [*(it.expand(len(own), -1) for it in seen), graph.embedded(nodes)]
            return self._network.heads(torch.cat(embeddings, 1))

        own = graph.input[graph.focal]
        measures = measured(GRAPH_MEASURES, own.cpu().numpy(), place.metres_per_mm, use_roads=True)
        return shapley(logits, own, graph.means, measures, progress)


class _RasterView:
    def __init__(self, network: Classifier, scenes: Scenes, place: Place) -> None:
        number, self.embedded = scenes.numbers[place.row], network.trunks["raster"]
        (shown, frame), raster = scenes.placed(number), BlockRaster(scenes[number])
        self._channels = raster.around(scenes.positions[place.row])
        self._corners = frame.to_crs(raster.corners)
        self.input = torch.tensor(self._channels, dtype=torch.float32, device=fitting.device())
        self.baseline = torch.cat([self.input[:1], 0 * self.input[1:]])
        pixels, (_, others, roads) = Pixels(place, self._corners, SIDE), self._channels
        self._painters = pixels.buildings(shown[shown != place.footprint], others) + pixels.roads(
            roads
        )

    def credits(self, attributions: Floats) -> Credits:
        return zip(self._painters, attributions[1:][self._channels[1:]], strict=True)

    def raster(self, attributions: Floats) -> Raster:
        return Raster({"other buildings": attributions[1], "roads": attributions[2]}, self._corners)


class _GraphView:
    """The input has a row for each building, and then for each node on a road."""

    def __init__(self, network: Classifier, scenes: Scenes, place: Place) -> None:
        number, self.focal = scenes.numbers[place.row], int(scenes.positions[place.row])
        (shown, frame), scene = scenes.placed(number), scenes[number]
        self._graph, self._trunk = graph_of(scene), network.trunks["graph"]
        buildings, roads = self._graph.buildings, self._graph.roads
        self.means = self._trunk.get_buffer("means")
        nodes = np.vstack([buildings, np.pad(roads, ((0, 0), (0, len(self.means) - 2)))])
        self.input = torch.tensor(nodes, device=fitting.device())
        self.baseline = self.means.repeat(len(nodes), 1)
        self.baseline[self.focal] = self.input[self.focal]

        low, high = scene.bounds
        on_roads = frame.to_crs(low + np.dot(roads, [(high - low).real, 1j * (high - low).imag]))
        self._things = place.owners(shown) + place.roads_at(place.frame.to_metres(on_roads), 1.0)

    def embedded(self, nodes: Tensor) -> Tensor:
        count, focals = len(self._graph.buildings), np.full(len(nodes), self.focal)
        graphs = heterogeneous([self._graph] * len(nodes), focals).to(nodes.device)
        graphs["focal"].x = nodes[:, self.focal]
        graphs["context"].x = nodes[:, np.delete(np.arange(count), self.focal)].flatten(0, 1)
        graphs["road"].x = nodes[:, count:, :2].flatten(0, 1)
        return self._trunk(graphs)

    def credits(self, attributions: Floats) -> Credits:
        return zip(self._things, attributions.sum(axis=1), strict=True)


_VIEWS: dict[str, Any] = {"raster": _RasterView, "graph": _GraphView}
