"""Reading the block model: its window, the nodes of its graph, and the edges."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from scalewright.attribution.decisions.crediting import (
    Credits,
    Pixels,
    parts_of,
    shared_out,
    summed,
)
from scalewright.attribution.decisions.measures import Measured, measured
from scalewright.attribution.decisions.names import block_measures, in_common
from scalewright.attribution.decisions.places import REST, Place
from scalewright.attribution.decisions.reasons import ALONE, Account, Raster, Reasons
from scalewright.attribution.decisions.shapley import shapley
from scalewright.attribution.explanation import Progress, part_of
from scalewright.attribution.integrating import integrated
from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Floats, Indices
from scalewright.learning import fitting
from scalewright.network import Network
from scalewright.operators.block.calibration import Calibrated
from scalewright.operators.block.describing import describe, describe_units
from scalewright.operators.block.scene import WINDOW_PIXELS
from scalewright.operators.model import OperatorModel
from scalewright.units import Units

_BANDS = ("joined buildings", "other buildings", "roads")
# Buildings to a pass of the network, which bounds its memory.
_PASS = {"cpu": 1_024, "cuda": 32_768}


class Reader:
    def __init__(self, survey: Survey, model: OperatorModel) -> None:
        self.device, self.use_roads = fitting.device(), model.card.parameters.use_roads
        self.model = Calibrated.of(model.tensors).to(self.device).requires_grad_(False)
        self.described = lru_cache(1)(lambda unit: describe(survey, unit, unit + 1, self.use_roads))

    def __call__(
        self, place: Place, labels: Sequence[int], progress: Progress
    ) -> Iterator[Reasons]:
        view, parts = View(self, place), len(labels) + 1
        features = view.features(part_of(progress, 0, parts))
        surroundings = _Surroundings(view)
        for done, label in enumerate(labels, 1):
            yield surroundings.reasons(label, features[label], part_of(progress, done, parts))


class View:
    """All that the network sees of one building, which is the scene's first."""

    def __init__(self, reader: Reader, place: Place) -> None:
        units = place.survey.plan.units
        position = np.flatnonzero(units.members == place.footprint)[0]
        self.unit = int(units.starts.searchsorted(position, "right")) - 1
        whole = reader.described(self.unit)
        core = np.flatnonzero(whole.footprints == place.footprint)
        self.reader, self.place, self.scene = reader, place, whole.scene.around(core)
        self.footprints = whole.footprints[whole.scene.reach(core)]
        self.corners = whole.corners[core[0]]
        self.nodes, self.windows, self.edges, self._neighbours = map(self.tensor, self.scene)
        self._is_common = self.tensor(in_common(self.scene.nodes))

    def tensor(self, array: object) -> Tensor:
        return torch.tensor(array, device=self.reader.device)

    def network_logits(self, nodes: Tensor, window: Tensor, edges: Tensor) -> Tensor:
        """The building's, for a batch of nodes, of its own window, and of edges."""
        batch, count = nodes.shape[:2]
        others = self.windows[1:].expand(batch, -1, -1, -1, -1)
        windows = torch.cat([window[:, None], others], 1)
        firsts = count * torch.arange(batch, device=nodes.device)
        inputs = (nodes, windows, edges, self._neighbours + firsts[:, None, None])
        return self.reader.model.network(*(it.flatten(0, 1) for it in inputs))[firsts]

    def logits(self, features: Tensor) -> Tensor:
        """As served, for each of a batch of the building's own features."""
        model, batch = self.reader.model, len(features)
        # Or else the others in a terrace would still tell the building its true measures.
        is_changed = self._is_common & (features != self.nodes[0])[:, None]
        nodes = torch.where(is_changed, features[:, None], self.nodes)
        rest = (it.expand(batch, *it.shape) for it in (self.windows[0], self.edges))
        return model.blended(self.network_logits(nodes, *rest), features, model.blend)

    def features(self, progress: Progress) -> list[Account[Measured]]:
        own, reader = self.scene.nodes[0], self.reader
        measures = measured(block_measures(own), own, self.place.metres_per_mm, reader.use_roads)
        return shapley(self.logits, self.nodes[0], reader.model.network.means, measures, progress)


class _Surroundings:
    """The way from buildings that each stand alone to the block as it is."""

    def __init__(self, view: View) -> None:
        self._view, place, scene = view, view.place, view.scene
        units, count = place.survey.plan.units, len(view.footprints)
        frames, area = units.frames[[view.unit]], units.block_areas[[view.unit]]
        apart = Units(
            view.footprints, np.arange(count + 1), frames.repeat(count), np.full(count, np.inf)
        )
        self._alone = self._nodes(apart, place.network([]), scene.nodes)

        def nodes(kept: Indices, network: Network) -> Floats:
            unit = Units(kept, np.array([0, len(kept)]), frames, area)
            return self._nodes(unit, network, self._alone)

        near = place.near[np.isin(place.near, view.footprints)]
        self._parts = parts_of(place, near, nodes)

        pixels, self._is_painted = Pixels(place, view.corners, WINDOW_PIXELS), scene.windows[0] > 0
        joined, others, roads = np.moveaxis(self._is_painted, -1, 0)
        self._painters = [
            pixels.buildings(near, joined),
            pixels.buildings(near[near != place.footprint], others),
            pixels.roads(roads),
        ]
        self._own_window = np.zeros(scene.windows[0].shape, np.float32)
        is_own = np.array([it == REST for it in self._painters[0]], bool)
        self._own_window[joined, 0] = scene.windows[0][joined, 0] * is_own

    def reasons(self, label: int, features: Account[Measured], progress: Progress) -> Reasons:
        view, model = self._view, self._view.reader.model
        alone, (weight, step_weight, offset) = view.tensor(self._alone), model.blend[:, label]
        # A step has no gradient. A ramp of the same rise along the way gives its exact share.
        start, end = model.taken(torch.stack([alone[0], view.nodes[0]])) * model.rises[:, label]
        rises = torch.zeros_like(alone[0]).index_add(0, model.measures, end - start)
        slopes = torch.where(rises != 0, rises / (view.nodes[0] - alone[0]), 0)

        def logit(nodes: Tensor, window: Tensor, edges: Tensor) -> Tensor:
            steps = start.sum() + (nodes[:, 0] - alone[0]) @ slopes
            network = view.network_logits(nodes, window, edges)[:, label]
            return weight * network + step_weight * steps + offset

        integral = integrated(
            logit,
            (view.nodes, view.windows[0].float(), view.edges),
            (alone, view.tensor(self._own_window), torch.zeros_like(view.edges)),
            batch=max(1, _PASS[view.reader.device] // len(alone)),
            progress=progress,
        )
        nodes, window, edges = (it.detach().cpu().numpy() for it in integral.attributions)
        bands = np.moveaxis(window, -1, 0)
        painted = (
            zip(things, band[self._is_painted[..., k]], strict=True)
            for k, (things, band) in enumerate(zip(self._painters, bands, strict=True))
        )
        of_nodes = shared_out(nodes, view.scene.nodes - self._alone, self._parts)
        pushes = summed(view.place, of_nodes, self._speakers(edges), *painted)
        ends = integral.baseline_value, integral.value
        return Reasons(
            Account("integrated gradients", ALONE, *ends, integral.steps, pushes),
            features,
            Raster(dict(zip(_BANDS, bands, strict=True)), view.corners),
            {"nodes": nodes, "edges": edges, "window": window},
        )

    def _speakers(self, edges: Floats) -> Credits:
        """An edge counts for whoever speaks along it, or who listens if that is the building."""
        neighbours = self._view.scene.neighbours
        speakers = np.where(neighbours == 0, np.arange(len(neighbours))[:, None], neighbours)
        pushes = np.bincount(speakers.ravel(), edges.sum(axis=-1).ravel(), len(neighbours))
        return zip(self._view.place.owners(self._view.footprints), pushes, strict=True)

    def _nodes(self, units: Units, network: Network, others: np.ndarray) -> Floats:
        """In the order of the view. Buildings that are not in those units have the others."""
        view, survey = self._view, self._view.place.survey
        road_gap = survey.brief.specification.legibility.road_gap
        scene, footprints, *_ = describe_units(
            survey.footprints, units, network, road_gap, view.reader.use_roads
        )
        nodes, order = others.copy(), view.footprints.argsort()
        nodes[order[view.footprints.searchsorted(footprints, sorter=order)]] = scene.nodes
        return nodes
