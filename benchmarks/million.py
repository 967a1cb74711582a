"""A million buildings: the four towns, tiled. Speed, memory and the gain from a second worker."""

import json
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import geopandas as gpd
import pandas as pd

import scalewright
from benchmarks import reference
from benchmarks.speed import SCALE, compute_seconds
from scalewright.files import write_result

_BUILDINGS = 1_000_000
_TILE_M = 90_000


def tiled_towns(scratch: Path) -> Iterator[dict[str, object]]:
    towns = [reference.town(name) for name in reference.TOWNS]
    seconds = [compute_seconds(*town) for town in towns]
    buildings, roads = tiled(towns, _BUILDINGS)
    copies = buildings["id"].str.rpartition("-")[2].nunique()
    one_by_one = sum(islice(cycle(seconds), copies))
    buildings.to_parquet(scratch / "buildings.parquet")
    roads.to_parquet(scratch / "roads.parquet")

    runs = {workers: reference.run_python("-m", __name__, scratch, workers) for workers in (1, 2)}
    for workers, run in runs.items():
        yield {
            "workers": workers,
            **run,
            "against the towns one by one": round(one_by_one / run["compute, s"], 2),
            "against one worker": round(runs[1]["compute, s"] / run["compute, s"], 2),
        }


def tiled(towns: list[tuple[gpd.GeoDataFrame, ...]], count: int) -> list[gpd.GeoDataFrame]:
    """The buildings and the roads of as many copies of the towns as make up the count."""
    tiles: list[list[gpd.GeoDataFrame]] = []
    for town in cycle(towns):
        if sum(len(buildings) for buildings, _ in tiles) >= count:
            break
        tiles.append([_moved(layer, town[0], len(tiles)) for layer in town])
    return [pd.concat(layers, ignore_index=True) for layers in zip(*tiles, strict=True)]


def _moved(layer: gpd.GeoDataFrame, town: gpd.GeoDataFrame, tile: int) -> gpd.GeoDataFrame:
    west, south = town.total_bounds[:2]
    x, y = 320_000 + tile % 4 * _TILE_M - west, 5_000_000 + tile // 4 * _TILE_M - south
    moved = layer.assign(id=layer["id"] + f"-{tile}", geometry=layer.translate(x, y))
    return moved.set_crs(25832, allow_override=True)


def _measure(folder: Path, workers: int) -> dict[str, float]:
    """One run from files to a GeoPackage, in a process that has done nothing else."""
    began = time.perf_counter()
    buildings, roads = (gpd.read_parquet(folder / f"{it}.parquet") for it in ("buildings", "roads"))
    scalewright.generalise(buildings.head(10), roads=roads.head(10), scale=SCALE)
    start = time.perf_counter()
    result = scalewright.generalise(buildings, roads=roads, scale=SCALE, workers=workers)
    compute = time.perf_counter() - start
    write_result(result, folder / "map.gpkg", overwrite=True)
    return {
        "buildings": len(buildings),
        "compute, s": round(compute, 1),
        "with files, s": round(time.perf_counter() - began, 1),
        "peak memory, GB": round(_peak_kilobytes() * 1024e-9, 2),
    }


def _peak_kilobytes() -> int:
    """Not from getrusage, whose figure a process inherits from its parent."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


if __name__ == "__main__":
    print(json.dumps(_measure(Path(sys.argv[1]), int(sys.argv[2]))))
