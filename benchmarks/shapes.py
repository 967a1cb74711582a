"""The ResU-Net's shapes: how near they are to a reference map, how legible, and how fast."""

import time
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from statistics import median

import geopandas as gpd
import torch

from benchmarks import quality, reference, shape_shipping
from benchmarks.shape_shipping import SCALE
from scalewright import resunet
from scalewright.resunet.architecture import PATCH, Architecture
from scalewright.resunet.network import ResUNet
from scalewright.resunet.parameters import TrainParameters

_REPEATS = 3


def _scored(result: gpd.GeoDataFrame, scratch: Path) -> dict[str, object]:
    result[["geometry"]].to_parquet(out := scratch / "shapes.parquet")
    target = reference.FOLDER / "data" / "pairs" / "stuttgart_5k_10k" / "valid" / "target.parquet"
    return reference.tool("score_pairs", target, out)


def _seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(_REPEATS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return median(times)


def _on_valid(model: resunet.ShapeModel) -> dict[str, gpd.GeoDataFrame]:
    valid = shape_shipping.stuttgart("valid")
    return resunet.evaluate(valid, model=model, operators="simplification").maps


def accuracy(scratch: Path) -> Iterator[dict[str, object]]:
    for name, drawn in _on_valid(resunet.ShapeModel.load()).items():
        yield {"map": name} | _scored(drawn, scratch)


def merged_and_holed(scratch: Path) -> Iterator[dict[str, object]]:
    """Against the engine's merging in a town that the model has not seen."""
    pair = shape_shipping.engine_made("rodez")
    summary = resunet.evaluate(pair, operators="simplification, aggregation").summary()
    for group, found in summary["groups"].items():
        yield {"targets": group, "count": found["targets"]} | {
            name: " / ".join(f"{it:.3f}" for it in found["scores"][name].values())
            for name in ("unchanged", "round_trip", "network", "final")
        }


def boundary_term(scratch: Path) -> Iterator[dict[str, object]]:
    """Short trainings, on Stuttgart's pairs alone."""
    pair = shape_shipping.stuttgart("train")
    for seed, weight in product((0, 1), (0.0, TrainParameters().boundary_weight)):
        model = resunet.train(pair, scale=SCALE, epochs=2, seed=seed, boundary_weight=weight)
        maps = _on_valid(model)
        scores = {
            f"{name}, {key}": value
            for name in ("network", "final")
            for key, value in _scored(maps[name], scratch).items()
            if key != "pairs"
        }
        yield {"seed": seed, "weight": weight} | scores


def legibility(scratch: Path) -> Iterator[dict[str, object]]:
    for town in reference.TOWNS:
        yield {"town": town, **quality.judged(town, SCALE, scratch, resunet.ShapeModel.load())}


def speed(scratch: Path) -> Iterator[dict[str, object]]:
    """On one core. The paper's size is timed for its network alone, whose weights do not matter."""
    torch.set_num_threads(1)
    paper = ResUNet(Architecture.of("paper")).eval().to(memory_format=torch.channels_last)
    patches = torch.rand(4, 2, PATCH, PATCH).contiguous(memory_format=torch.channels_last)
    places = {"stuttgart": shape_shipping.stuttgart("valid").source}
    places |= {town: reference.town(town)[0] for town in ("alpe_dhuez", "rodez")}
    for name, buildings in places.items():
        resunet.predict(buildings.head(10))
        with torch.inference_mode():
            theirs = len(patches) / _seconds(lambda: paper(patches))
        ours = len(buildings) / _seconds(lambda it=buildings: resunet.predict(it))
        buildings.to_parquet(source := scratch / "source.parquet")
        options = ("--scale", SCALE, "--shapes", "resunet", "--workers", 1, "--overwrite", "--json")
        start = time.perf_counter()
        reference.run_python(
            "-m", "scalewright_cli", "generalise", source, scratch / "map.gpkg", *options
        )
        yield {
            "place": name,
            "buildings": len(buildings),
            "paper's size, a second": round(theirs, 2),
            "geometry to polygons, a second": round(ours),
            "ratio": round(ours / theirs),
            "whole command, s": round(time.perf_counter() - start, 1),
        }
