"""Whether what an explanation of an operator ranks first matters more than something else does.

Neighbours and roads are taken out of the input data, and the model predicts again.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd
import torch

from benchmarks import reference, taught
from scalewright import Specification
from scalewright.attribution.decisions.block import Reader, View
from scalewright.attribution.decisions.explainer import Explainer
from scalewright.attribution.decisions.explanation import OperatorExplanation
from scalewright.attribution.decisions.places import REST, Thing
from scalewright.attribution.parameters import ExplainParameters
from scalewright.generalisation.survey import Survey, survey_of
from scalewright.lineage import LABELS
from scalewright.operators import OperatorModel
from scalewright.parameters import GeneraliseParameters
from scalewright.threads import thread_pool

OPERATORS = ("aggregation", "displacement", "typification", "elimination")
CASES = 40  # of each operator in each town
# The others to choose from at random are all close by, since far ones would be too easy to beat.
_NEIGHBOURS, _ROADS = 8, 2
_DRAWS = 2
_EXTRACT_M = 300


@dataclass(frozen=True)
class Map:
    """The buildings are numbered in `id`, and the CRS is in metres."""

    buildings: gpd.GeoDataFrame
    roads: gpd.GeoDataFrame
    specification: Specification | None = None

    @cached_property
    def survey(self) -> Survey:
        parameters = GeneraliseParameters(scale=taught.SCALE, id_column="id")
        with thread_pool(1) as pool:
            return survey_of(
                self.buildings, parameters, pool, roads=self.roads, specification=self.specification
            )

    def row_of(self, building: int) -> int:
        return self.buildings["id"].tolist().index(building)

    def probabilities(self, model: OperatorModel) -> pd.DataFrame:
        with thread_pool(1) as pool:
            return pd.DataFrame(
                model.probabilities(self.survey, pool), self.buildings["id"], LABELS
            )

    def around(self, building: int) -> Self:
        middle = self.buildings.geometry.iloc[self.row_of(building)].centroid
        window = middle.buffer(_EXTRACT_M, cap_style="square")
        layers = (
            it.iloc[it.sindex.query(window, sort=True)] for it in (self.buildings, self.roads)
        )
        return type(self)(*layers, self.specification)

    def without(self, thing: Thing, explanation: OperatorExplanation) -> Self:
        buildings, roads, place = self.buildings, self.roads, explanation.place
        if thing.role == "neighbour":
            buildings = buildings[np.arange(len(buildings)) != thing.number]
        else:
            line = place.frame.in_crs(place.shape_of(thing))
            cut = roads.intersection(line.buffer(0.01)).length > 0.2
            roads = roads.copy()
            roads.loc[cut, "geometry"] = roads[cut].difference(line.buffer(0.01))
        return type(self)(buildings, roads, self.specification)


def trial(
    town: Map, model: OperatorModel, building: int, operator: str, random: np.random.Generator
) -> dict[str, float]:
    """By how much each removal changes the probability. Empty where there is nothing to choose."""
    began = time.process_time()
    parameters = ExplainParameters(about="operators", decisions=(operator,))
    explanation = Explainer(town.survey, model, parameters)(town.row_of(building), lambda _: None)
    seconds, place, (decision,) = (
        time.process_time() - began,
        explanation.place,
        explanation.decisions,
    )

    def change(thing: Thing) -> float:
        after = town.without(thing, explanation).probabilities(model).loc[building, operator]
        return decision.probability - after

    ranked = [it for it in decision.reasons.surroundings.ranked() if it[0] != REST]
    neighbours = [it for it in dict.fromkeys(place.owners(place.near)) if it != REST]
    near = [*neighbours[:_NEIGHBOURS], *place.road_things()[:_ROADS]]
    if not ranked or len(near) < 2:
        return {}
    (first, push), others = ranked[0], [it for it in near if it != ranked[0][0]]
    fall = change(first)
    result = {
        "thing": abs(fall),
        "random thing": np.mean(
            [abs(change(others[k])) for k in random.integers(len(others), size=_DRAWS)]
        ),
        "nearest neighbour": abs(fall if first == near[0] else change(near[0])),
        "right way": float(fall * push > 0) if fall else np.nan,
        "seconds": seconds,
    }
    return result | (_resets(explanation, random) if model.card.parameters.kind == "block" else {})


def _resets(explanation: OperatorExplanation, random: np.random.Generator) -> dict[str, float]:
    """A measure cannot be taken out of the data, so it is set to that of an average building."""
    place, (decision,) = explanation.place, explanation.decisions
    view = View(Reader(place.survey, explanation.model), place)
    measures = [it for it, _ in decision.reasons.features.ranked()]
    features = view.nodes[0].repeat(len(measures), 1)
    for own, measure in zip(features, measures, strict=True):
        own[list(measure.columns)] = view.reader.model.network.means[list(measure.columns)]
    with torch.no_grad():
        after = view.logits(features).sigmoid()[:, LABELS.index(decision.operator)]
    first, *others = abs(after.cpu().numpy() - decision.probability)
    return {"measure": first, "random measure": random.choice(others, _DRAWS).mean()}


def chosen(town: Map, model: OperatorModel, operator: str) -> np.ndarray:
    table = town.probabilities(model)
    is_chosen = model.decisions(table.to_numpy())[:, LABELS.index(operator)]
    return table.index[
        is_chosen & ~np.isin(range(len(table)), list(town.survey.left_out))
    ].to_numpy()


def removals(scratch: Path) -> Iterator[dict[str, Any]]:
    model = OperatorModel.load()
    for name in taught.UNSEEN_TOWNS:
        buildings, roads = reference.town(name)
        buildings = gpd.GeoDataFrame(
            {"id": range(len(buildings))}, geometry=buildings.geometry.array
        )
        town = Map(buildings, roads, taught.specification_of(name))
        for operator in OPERATORS:
            random = np.random.default_rng(0)
            some = random.permutation(chosen(town, model, operator))[:CASES]
            trials = (trial(town.around(it), model, it, operator, random) for it in some)
            table = pd.DataFrame(filter(None, trials))
            yield {"town": name, "operator": operator, "cases": len(table), **_scores(table)}


def _scores(table: pd.DataFrame) -> dict[str, str]:
    means = table.mean()

    def won(subject: str) -> str:
        return f"{(table[subject] > table[f'random {subject}']).mean():.0%}"

    return {
        "first neighbour or road": f"{means['thing']:.3f}",
        "a near one at random": f"{means['random thing']:.3f}",
        "nearest neighbour": f"{means['nearest neighbour']:.3f}",
        "beats random": won("thing"),
        "right way": f"{means['right way']:.0%}",
        "first measure": f"{means['measure']:.3f}",
        "a measure at random": f"{means['random measure']:.3f}",
        "measure beats random": won("measure"),
        "CPU s": f"{means['seconds']:.2f}",
    }
