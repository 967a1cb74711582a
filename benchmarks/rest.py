"""A request of 100 buildings through the front door: alone, under load and under overload."""

import http.client
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import geopandas as gpd
import numpy as np
import orjson

import scalewright
from benchmarks import reference
from scalewright.geojson import collection_of
from tests.stack import Stack

SCALE = 25_000
_BUILDINGS = 100
_WARM_UP, _REPEATS = 20, 300
_CLIENTS = (4, 16, 200)
_LOAD_SECONDS = 10


class Caller:
    """A plain HTTP client with one connection."""

    def __init__(self, stack: Stack, body: bytes, path: str = "/generalisation/generalise") -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", stack.port, timeout=60)
        self._body, self._path = body, path
        self._headers = {"Authorization": f"Bearer {stack.key}", "Content-Type": "application/json"}

    def ask(self) -> tuple[int, float]:
        """The status, and the seconds until the last byte."""
        start = time.perf_counter()
        self.connection.request("POST", self._path, self._body, self._headers)
        with self.connection.getresponse() as answer:
            answer.read()
        return answer.status, time.perf_counter() - start

    def keep_asking(self) -> list[tuple[int, float]]:
        answers, end = [], time.monotonic() + _LOAD_SECONDS
        with closing(self.connection):
            while time.monotonic() < end:
                answers.append(self.ask())
                if answers[-1][0] != 200:
                    time.sleep(1)  # as Retry-After says
        return answers


def small_input() -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame, bytes]:
    """The buildings, their roads, and the body of a request with both."""
    buildings, roads = reference.town("liechtenstein")
    centre = buildings.geometry.iloc[len(buildings) // 2]
    buildings = buildings.loc[buildings.distance(centre).nsmallest(_BUILDINGS).index]
    west, south, east, north = buildings.total_bounds
    roads = roads.cx[west:east, south:north]
    tables = {"buildings": buildings, "roads": roads}
    body = orjson.dumps(
        {"scale": SCALE} | {name: orjson.Fragment(collection_of(it)) for name, it in tables.items()}
    )
    return buildings, roads, body


def small_requests(scratch: Path) -> Iterator[dict[str, object]]:
    buildings, roads, body = small_input()

    def library() -> tuple[int, float]:
        start = time.perf_counter()
        scalewright.generalise(buildings, roads=roads, scale=SCALE)
        return 200, time.perf_counter() - start

    with Stack() as stack:
        with closing((caller := Caller(stack, body)).connection):
            # In turns, so that both meet the same conditions.
            pairs = [(library(), caller.ask()) for _ in range(_WARM_UP + _REPEATS)][_WARM_UP:]
        for name, answers in zip(
            ("library call", "1 client"), zip(*pairs, strict=True), strict=True
        ):
            yield _row(name, list(answers), sum(seconds for _, seconds in answers))
        for count in _CLIENTS:
            callers, start = [Caller(stack, body) for _ in range(count)], time.perf_counter()
            with ThreadPoolExecutor(count) as pool:
                answers = [it for own in pool.map(Caller.keep_asking, callers) for it in own]
            yield _row(f"{count} clients", answers, time.perf_counter() - start)


def _row(name: str, answers: list[tuple[int, float]], seconds: float) -> dict[str, object]:
    answered = [1000 * took for status, took in answers if status == 200]
    refused = [1000 * took for status, took in answers if status in (429, 503)]
    return {
        "caller": name,
        "median, ms": round(float(np.median(answered)), 1),
        "p99, ms": round(float(np.percentile(answered, 99)), 1),
        "answers a second": round(len(answered) / seconds, 1),
        "429 or 503": len(refused),
        "their p99, ms": round(float(np.percentile(refused, 99)), 1) if refused else None,
        "other statuses": len(answers) - len(answered) - len(refused),
    }
