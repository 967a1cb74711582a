"""A project on the running stack, reached over plain HTTP."""

import io
import json
import time

import httpx

from tests import support

MOST_SECONDS = 120


class Project(httpx.Client):
    def __init__(self, url, key):
        super().__init__(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=60)
        self.url, self.key = url, key

    def finished(self, answer):
        """The final status of the job that the answer has made."""
        assert answer.status_code == 201, answer.text
        deadline = time.monotonic() + MOST_SECONDS
        while (job := self.json(answer.headers["Location"]))["status"] in ("accepted", "running"):
            assert time.monotonic() < deadline, job
            time.sleep(0.05)
        return job

    def json(self, path, **parameters):
        answer = self.get(path, params=parameters or None)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def upload(self, frame, name, /, **parameters):
        parameters = {"filename": f"{name}.parquet"} | parameters
        return self.post("/datasets", params=parameters, content=parquet(frame))

    def store(self, frame, name, /, **parameters):
        job = self.finished(self.upload(frame, name, **parameters))
        assert job["status"] == "successful", job["message"]
        return job["outputs"]["dataset"]

    def generalise(self, **inputs):
        return self.post("/generalisation/generalise", json={"scale": 25_000} | inputs)


def eventually(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def parquet(frame):
    frame.to_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def geojson(frame):
    """As GeoPandas writes it, with its CRS as a URN."""
    return json.loads(frame.to_json(drop_id=True))


def village(count=12, crs=25832):
    """A row of houses too small for 1:25,000, and their street."""
    houses = support.houses(*support.row(count, 14), name=[f"No. {k}" for k in range(count)])
    street = support.streets([(-30, 0), (count * 14 + 30, 0)])
    return houses.to_crs(crs), street.to_crs(crs)


def problem(answer, status):
    """The detail of the problem that the answer must be."""
    assert answer.status_code == status, answer.text
    assert answer.headers["Content-Type"] == "application/problem+json"
    document = answer.json()
    assert document["status"] == status
    assert document["request_id"] == answer.headers["X-Request-ID"]
    return document["detail"]


def assert_same_map(found, expected):
    found, expected = (it.set_index("building_id").sort_index() for it in (found, expected))
    assert list(found.index) == list(expected.index)
    assert list(found.geometry.to_wkb()) == list(expected.geometry.to_wkb())
    assert list(found["operators"]) == list(expected["operators"])
