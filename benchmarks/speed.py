"""Speed on one core at 1:25,000, beside CartAGen in the same run."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import geopandas as gpd

import scalewright
from benchmarks import reference

SCALE = 25_000
_REPEATS = 3


def compute_seconds(buildings: gpd.GeoDataFrame, roads: gpd.GeoDataFrame) -> float:
    """The median processor time of the library call on one worker, with warm caches."""
    scalewright.generalise(buildings.head(10), roads=roads.head(10), scale=SCALE)
    times = []
    for _ in range(_REPEATS):
        start = time.process_time()
        scalewright.generalise(buildings, roads=roads, scale=SCALE)
        times.append(time.process_time() - start)
    return median(times)


def command_seconds(source: Path, roads: Path, out: Path) -> float:
    """The median time on the clock of the whole command."""
    options = ("--scale", SCALE, "--roads", roads, "--workers", 1, "--overwrite", "--json")
    times = []
    for _ in range(_REPEATS):
        start = time.perf_counter()
        reference.run_python("-m", "scalewright_cli", "generalise", source, out, *options)
        times.append(time.perf_counter() - start)
    return median(times)


def against_peer(scratch: Path) -> Iterator[dict[str, object]]:
    for name in reference.TOWNS:
        (buildings, roads), files = reference.town(name), reference.town_files(name)
        ours = compute_seconds(buildings, roads)
        options = ("--scale", SCALE, "--no-displacement")
        peer = reference.tool("peer_cartagen", *files, scratch / "peer.parquet", *options)["cpu_s"]
        yield {
            "town": name,
            "buildings": len(buildings),
            "CartAGen, s": peer,
            "Scalewright, s": round(ours, 2),
            "ratio": round(peer / ours, 1),
            "whole command, s": round(command_seconds(*files, scratch / "map.gpkg"), 1),
        }


def small_inputs(scratch: Path) -> Iterator[dict[str, object]]:
    buildings, roads = reference.town("liechtenstein")
    centre = buildings.geometry.iloc[len(buildings) // 2]
    for count in (10, 100, 1_000):
        near = buildings.loc[buildings.distance(centre).nsmallest(count).index]
        west, south, east, north = near.total_bounds
        seconds = compute_seconds(near, roads.cx[west:east, south:north])
        yield {"buildings": count, "library call, ms": round(seconds * 1000, 1)}
