"""A million buildings through the platform: import, a job and an update, each beside its peer."""

import json
import os
import shutil
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import psycopg

from benchmarks import reference
from benchmarks.million import tiled
from benchmarks.speed import SCALE
from scalewright.files import read_result
from tests.stack import COMMAND, Servers, Stack, family
from tests.workers.support import assert_identical

_CHANGED = 0.01
_IMPORTED = [f"buildings.{it}" for it in ("geojson", "shp", "fgb", "gpkg")]  # jobs use the last


def through_the_queue(scratch: Path) -> Iterator[dict[str, object]]:
    towns = [reference.town(name) for name in reference.TOWNS]
    with Servers() as servers, Stack(servers.environment) as stack:
        for count in (100_000, 1_000_000):
            folder = scratch / str(count)
            folder.mkdir()
            yield from _one_size(_Bench(stack, folder), servers, *tiled(towns, count))


def worker_memory(scratch: Path) -> Iterator[dict[str, object]]:
    """With new workers for each size."""
    towns = [reference.town(name) for name in reference.TOWNS]
    for count in (500_000, 3_000_000):
        with Stack() as stack:
            bench, row = _Bench(stack, scratch), {}
            for name, layer in zip(("buildings", "roads"), tiled(towns, count), strict=True):
                layer.to_file(scratch / f"{name}.gpkg")
                row[name] = len(layer)
            runs = {"import": bench.run("import", "buildings.gpkg", "--roads", "roads.gpkg")}
            runs["job"] = bench.run("submit", "buildings", "--scale", SCALE, "--wait")
            runs["export"] = bench.run("export", runs["job"]["jobID"], f"{count}.parquet")
            for step, run in runs.items():
                row |= {f"{step}, s": round(run["wall"], 1), f"{step}, MB": run["megabytes"]}
            yield row


class _Bench:
    def __init__(self, stack: Stack, folder: Path) -> None:
        self.folder, self._stack = folder, stack
        self._environment = os.environ | {"SCALEWRIGHT_HOME": str(stack.home)}

    def timed(self, *command: object) -> tuple[float, str]:
        os.sync()  # or one run would pay for what the last has written
        start = time.perf_counter()
        output = subprocess.check_output(
            list(map(str, command)), cwd=self.folder, env=self._environment, text=True
        )
        return time.perf_counter() - start, output

    def run(self, *arguments: object) -> dict[str, object]:
        """A command of ours, with its wall time and the most that a worker process held."""
        with self._watching_memory() as peaks:
            seconds, output = self.timed(*COMMAND, *arguments, "--json")
        return json.loads(output) | {"wall": seconds, "megabytes": round(max(peaks) / 1e6)}

    @contextmanager
    def _watching_memory(self) -> Iterator[list[int]]:
        workers = [it for it in family(self._stack.pid) if "worker" in it.cmdline()]
        peaks, done = [0], threading.Event()

        def watch() -> None:
            while not done.wait(0.1):
                peaks.extend(it.memory_info().rss for it in workers if psutil.pid_exists(it.pid))

        threading.Thread(target=watch).start()
        try:
            yield peaks
        finally:
            done.set()


def _one_size(bench: _Bench, servers: Servers, buildings, roads) -> Iterator[dict[str, object]]:
    def row(step: str, ours: dict, peer: str, peer_seconds: float | None) -> dict[str, object]:
        return {
            "buildings": len(buildings),
            "step": step,
            "seconds": round(ours["wall"], 1),
            "peer": peer,
            "peer, seconds": peer_seconds and round(peer_seconds, 1),
            "times as fast": peer_seconds and round(peer_seconds / ours["wall"], 2),
        }

    for name, layer in (("roads", roads), ("edited", _edited(buildings))):
        layer.to_file(bench.folder / f"{name}.gpkg")
    bench.run("import", "roads.gpkg")
    for file in map(Path, _IMPORTED):
        buildings.to_file(bench.folder / file)
        peer, target = None, ("-f", "PostgreSQL", f"PG:{servers.postgres.url}", file)
        if ogr2ogr := shutil.which("ogr2ogr"):
            peer, _ = bench.timed(ogr2ogr, *target, "-nln", "t", "-overwrite", "-nlt", "GEOMETRY")
        with psycopg.connect(servers.postgres.url, autocommit=True) as connection:
            # Or the peer's table would be vacuumed and written out in our time.
            connection.execute("DROP TABLE IF EXISTS t")
            connection.execute("CHECKPOINT")
        yield row(f"import {file.suffix}", bench.run("import", file), "ogr2ogr", peer)

    options = ("--scale", SCALE, "--workers", 2, "--roads", "roads.gpkg")
    command = bench.run("generalise", "buildings.gpkg", "command.gpkg", *options)
    job = bench.run("submit", "buildings", "--roads", "roads", "--scale", SCALE, "--wait")
    yield row("job", job, "the command", command["wall"])
    yield row("job", job, "the command, less reading and writing", command["seconds"])
    yield row("export", bench.run("export", job["jobID"], "job.gpkg"), "", None)
    assert_identical(*(read_result(bench.folder / f"{it}.gpkg") for it in ("job", "command")))

    bench.run("import", "edited.gpkg", "--name", "buildings")
    update = bench.run("submit", "buildings", "--update", job["jobID"], "--wait")
    yield row("update of 1 %", update, "the job", job["wall"])
    bench.run("export", update["jobID"], "update.gpkg")
    bench.timed(*COMMAND, "generalise", "edited.gpkg", "rerun.gpkg", *options)
    assert_identical(*(read_result(bench.folder / f"{it}.gpkg") for it in ("update", "rerun")))


def _edited(buildings):
    """A third of the buildings of one district are moved or demolished."""
    random, count = np.random.default_rng(0), round(_CHANGED * len(buildings))
    centre = buildings.geometry.iloc[random.integers(len(buildings))]
    district = buildings.distance(centre).nsmallest(3 * count).index
    demolished, moved = np.array_split(random.choice(district, count, replace=False), 2)
    edited = buildings.drop(demolished)
    edited.loc[moved, "geometry"] = edited.loc[moved].translate(1.5, -1.0)
    return edited
