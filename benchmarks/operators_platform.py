"""Predicting operators by the library, beside the same through a request or a job."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import reference
from benchmarks.million import tiled
from benchmarks.rest import SCALE, Caller, small_input
from scalewright.client import Client
from scalewright.files import read_buildings, read_roads
from scalewright.operators import predict
from tests.stack import Stack

_WARM_UP, _REPEATS = 20, 200
_WORKERS = 2  # as many threads for the library as processes for the queue
_LARGE = 500_000


def predictions(scratch: Path) -> Iterator[dict[str, object]]:
    towns = {name: reference.town(name) for name in reference.TOWNS}
    with Stack(workers=_WORKERS) as stack, Client(stack.url, stack.key) as client:
        yield _request(stack)
        yield _job(client, scratch, "liechtenstein", *towns["liechtenstein"])
        yield _job(client, scratch, "tiled towns", *tiled(list(towns.values()), _LARGE))


def _request(stack: Stack) -> dict[str, object]:
    buildings, roads, body = small_input()
    seconds = []
    with closing((caller := Caller(stack, body, "/operators/predict")).connection):
        # In turns, so that both meet the same conditions.
        for _ in range(_WARM_UP + _REPEATS):
            start = time.perf_counter()
            predict(buildings, roads=roads, scale=SCALE)
            library = time.perf_counter() - start
            status, platform = caller.ask()
            assert status == 200
            seconds.append((library, platform))
    return compared(
        "a neighbourhood", len(buildings), "REST", *np.median(seconds[_WARM_UP:], axis=0)
    )


def _job(client: Client, scratch: Path, name: str, buildings, roads) -> dict[str, object]:
    """From stored data to stored predictions, with the street blocks still to be found."""
    files = [scratch / f"{name} {layer}.parquet" for layer in ("buildings", "roads")]
    for layer, file in zip((buildings, roads), files, strict=True):
        layer.to_parquet(file)
    stored = client.import_file(files[0], roads=client.import_file(files[1]))
    buildings, roads = read_buildings(files[0]), read_roads(files[1])

    start = time.perf_counter()
    expected = predict(buildings, roads=roads, scale=SCALE, workers=_WORKERS)
    middle = time.perf_counter()
    job = client.wait(client.submit_prediction(stored, scale=SCALE))
    end = time.perf_counter()

    found = read_buildings(*client.export(job, scratch / f"{name}.parquet"))
    pd.testing.assert_frame_equal(found.to_wkb(), expected.to_wkb(), check_exact=True)
    return compared(name, len(buildings), "queue", middle - start, end - middle)


def compared(name: str, count: int, way: str, library: float, platform: float) -> dict[str, object]:
    return {
        "input": name,
        "buildings": count,
        "through": way,
        "seconds": round(float(platform), 4),
        "library, seconds": round(float(library), 4),
        "times as long": round(float(platform / library), 2),
        "buildings a second": round(count / platform),
    }
