"""Engine-made labels of the reference towns, and the models trained on them.

Models are kept in the folder that SCALEWRIGHT_BENCH_MODELS names. Delete one to train it again.
"""

import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs

import scalewright
from benchmarks import reference
from scalewright import Specification
from scalewright.learning.regime import Round
from scalewright.operators.labels import Labels, drawn_roads
from scalewright.operators.model import OperatorModel
from scalewright.operators.parameters import Kind
from scalewright.operators.training import train

SCALE = 25_000
TRAINING_TOWNS = ("aachen", "queens", "mopti", "liechtenstein")
# Never to be trained or tuned on.
UNSEEN_TOWNS = ("rodez", "alpe_dhuez")
PAPER_CPU_MINUTES = 10

_ROAD_SETTINGS = {"rodez": "bdtopo.toml", "alpe_dhuez": "eurosdr.toml"}


def specification_of(town: str) -> Specification:
    """The default, with the town's own road classes where they are not OpenStreetMap's."""
    if town not in _ROAD_SETTINGS:
        return Specification.default()
    example = Specification.load(reference.ROOT / "examples" / _ROAD_SETTINGS[town])
    return Specification.default(roads=example.roads.model_dump())


@cache
def engine_labels(town: str, scale: int) -> Labels:
    (buildings, roads), specification = reference.town(town), specification_of(town)
    # A known key, whatever ids the town's file has.
    buildings = buildings.reset_index(drop=True).assign(source_id=range(len(buildings)))
    result = scalewright.generalise(
        buildings, roads=roads, scale=scale, specification=specification, id_column="source_id"
    )
    lines, _ = drawn_roads(buildings, roads, (), scale, specification)
    return Labels.of_result(buildings, buildings["source_id"], result, lines)


def models_folder() -> Path:
    default = platformdirs.user_cache_path("scalewright") / "bench-models"
    return Path(os.environ.get("SCALEWRIGHT_BENCH_MODELS") or default)


def trained(name: str, make: Callable[[Path], OperatorModel]) -> OperatorModel:
    """The kept model of that name. If it is missing, `make` is given a folder for checkpoints."""
    folder = models_folder()
    if not (path := folder / f"{name}.safetensors").exists():
        folder.mkdir(parents=True, exist_ok=True)
        make(folder / "checkpoints").save(path)
    return OperatorModel.load(path)


def print_rounds(_stage: str, _share: float, ended: Round | None) -> None:
    if ended:
        print(ended, file=sys.stderr, flush=True)


def paper_models(use_roads: bool = True) -> dict[Kind, OperatorModel]:
    def model(kind: Kind, *start_from: OperatorModel) -> OperatorModel:
        return trained(
            kind if use_roads else f"{kind}-no-roads",
            lambda checkpoints: train(
                {town: engine_labels(town, SCALE) for town in TRAINING_TOWNS},
                kind=kind,
                cpu_minutes=PAPER_CPU_MINUTES,
                use_roads=use_roads,
                start_from=start_from,
                checkpoints=checkpoints,
                progress=print_rounds,
            ),
        )

    graph, raster = model("graph"), model("raster")
    return {"raster": raster, "graph": graph, "fused": model("fused", raster, graph)}
