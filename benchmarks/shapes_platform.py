"""The ResU-Net and its explanations by the library, beside the same through the platform."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import orjson

import scalewright
from benchmarks import reference
from benchmarks.million import tiled
from benchmarks.operators_platform import compared
from benchmarks.rest import Caller, small_input
from scalewright.api import Dataset, Job
from scalewright.attribution import explain
from scalewright.client import Client
from scalewright.files import read_result
from scalewright.resunet import ShapeModel
from tests.stack import Stack
from tests.workers.support import comparable

_SCALE = 10_000
_WARM_UP, _REPEATS = 3, 15
_WORKERS = 2  # as many threads for the library as processes for the queue
_IN_REQUEST, _IN_JOB, _LARGE = 30, 5_000, 500_000
_EXPLAINED = 5


def shape_jobs(scratch: Path) -> Iterator[dict[str, object]]:
    model = ShapeModel.load()
    with Stack(workers=_WORKERS) as stack, Client(stack.url, stack.key) as client:
        yield _request(stack, model)
        yield _job(client, scratch, model)


def explanation_jobs(scratch: Path) -> Iterator[dict[str, object]]:
    """Each time runs from the request until the files are in hand."""
    towns = {name: reference.town(name) for name in reference.TOWNS}
    inputs = {
        "a neighbourhood": small_input()[:2],
        "tiled towns": tiled(list(towns.values()), _LARGE),
    }
    with Stack(workers=_WORKERS) as stack, Client(stack.url, stack.key) as client:
        for name, layers in inputs.items():
            yield from _explanations(client, _stored(client, scratch, name, *layers), *layers)


def _request(stack: Stack, model: ShapeModel) -> dict[str, object]:
    buildings, roads, body = small_input()
    buildings, inputs = buildings[:_IN_REQUEST], orjson.loads(body)
    del inputs["buildings"]["features"][_IN_REQUEST:]
    body = orjson.dumps(inputs | {"scale": _SCALE, "shapes": "resunet"})
    library = partial(
        scalewright.generalise, buildings, roads=roads, scale=_SCALE, shape_model=model
    )
    seconds = []
    with closing((caller := Caller(stack, body)).connection):
        # In turns, so that both meet the same conditions.
        for _ in range(_WARM_UP + _REPEATS):
            status, platform = caller.ask()
            assert status == 200
            seconds.append((_timed(library)[1], platform))
    return compared(
        "a neighbourhood", len(buildings), "REST", *np.median(seconds[_WARM_UP:], axis=0)
    )


def _job(client: Client, scratch: Path, model: ShapeModel) -> dict[str, object]:
    """From stored data to a stored map, with the street blocks still to be found."""
    buildings, roads = reference.town("liechtenstein")
    buildings = buildings.loc[buildings.bounds["miny"].nsmallest(_IN_JOB).index]
    stored = _stored(client, scratch, "liechtenstein", buildings, roads)
    given = {"roads": roads, "scale": _SCALE, "shape_model": model, "workers": _WORKERS}
    expected, library = _timed(lambda: scalewright.generalise(buildings, **given))
    job, queue = _timed(lambda: client.wait(client.submit(stored, scale=_SCALE, shapes="resunet")))
    found = read_result(client.export(job, scratch / "map.parquet")[0])
    maps = (comparable(it.buildings[["building_id", "geometry"]]) for it in (found, expected))
    assert next(maps).equals(next(maps))
    return compared("part of liechtenstein", len(buildings), "queue", library, queue)


def _explanations(client: Client, stored: Dataset, buildings, roads) -> Iterator[dict[str, object]]:
    houses = buildings["id"][buildings.area.between(80, 200)]
    first, *others = houses.sample(1 + _EXPLAINED, random_state=0)

    def fetched(building: str, about: str) -> Job:
        asked = {"buildings": stored, "scale": _SCALE, "about": about}
        job = client.wait(client.submit_explanation(building, **asked))
        client.explanations(job)[0].files()
        return job

    def by_library(building: str, about: str) -> None:
        explain(buildings, [building], roads=roads, scale=_SCALE, about=about)[0].files()

    for about in ("shape", "operators"):
        _, cold = _timed(partial(fetched, first, about))
        new, again = ([_timed(partial(fetched, it, about)) for it in others] for _ in range(2))
        assert [job.id for job, _ in new] == [job.id for job, _ in again]
        library = [_timed(partial(by_library, it, about))[1] for it in others]
        yield {
            "input": stored.name,
            "buildings": stored.count,
            "about": about,
            "first, s": round(cold, 2),
            "another building, s": round(float(np.median([it for _, it in new])), 2),
            "reused, s": round(float(np.median([it for _, it in again])), 3),
            "library, s": round(float(np.median(library)), 2),
            "buildings read": int(np.median([it.outputs["summary"]["read"] for it, _ in new])),
        }


def _stored(client: Client, scratch: Path, name: str, buildings, roads) -> Dataset:
    files = [scratch / f"{name} {layer}.parquet" for layer in ("buildings", "roads")]
    for layer, file in zip((buildings, roads), files, strict=True):
        layer.to_parquet(file)
    return client.import_file(files[0], name=name, roads=client.import_file(files[1]))


def _timed[T](call: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start
