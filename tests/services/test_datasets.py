import errno
import json
import os
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from scalewright_services.common.problems import response_to
from tests.services.calling import Project, eventually, parquet, problem, village
from tests.stack import Stack


def test_a_name_has_editions_and_is_kept_while_needed(project):
    houses, street = village()
    roads = project.store(street, "street")
    first = project.store(houses, "<b>Öd's.1", name="<b>Öd's.1", roads="street")
    second = project.store(houses[:5], "other", name="<b>Öd's.1")
    latest = project.json("/datasets/<b>Öd's.1")
    assert (latest["id"], latest["edition"], latest["count"]) == (second, 2, 5)
    assert (latest["crs"], latest["role"]) == ("EPSG:25832", "buildings")
    assert project.json(f"/datasets/{first}")["roads"] == roads
    assert [it["id"] for it in project.json("/datasets")["datasets"]] == [second, first, roads]
    assert first in problem(project.delete("/datasets/street"), 409)
    assert project.delete(f"/datasets/{first}").status_code == 204
    problem(project.get(f"/collections/{first}/items"), 404)


def test_a_file_name_is_only_a_name(project):
    project.store(village()[0], "x", filename='../..\\a"b;!.parquet')
    assert project.json("/datasets")["datasets"][0]["name"] == "a_b__"


def test_a_resent_upload_is_imported_once(project):
    def send(frame):
        headers = {"Idempotency-Key": "monday"}
        return project.post("/datasets?filename=a.parquet", content=parquet(frame), headers=headers)

    houses, _ = village()
    assert send(houses).json()["jobID"] == send(houses).json()["jobID"]
    assert "different request" in problem(send(houses[1:]), 409)


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ("", 400, "?filename="),
        ("filename=a.vrt", 422, "The formats are"),
        ("filename=a.shp", 422, "Zip a Shapefile"),
        ("filename=a.gpkg&crs=nowhere", 422, "not a known CRS"),
        ("filename=a.gpkg&roads=lanes", 404, "no data set 'lanes'"),
        ("filename=a.gpkg&name=a/b", 400, "name"),
        ("filename=a.gpkg&colour=red", 400, "no parameter 'colour'"),
    ],
)
def test_bad_uploads_are_explained(project, query, status, words):
    assert words in problem(project.post(f"/datasets?{query}", content=b"data"), status)


def begin_upload(stack, key, length):
    connection = socket.create_connection(("127.0.0.1", stack.port), timeout=10)
    connection.sendall(
        "POST /datasets?filename=a.gpkg HTTP/1.1\r\nHost: here\r\n"
        f"Authorization: Bearer {key}\r\nContent-Length: {length}\r\n\r\n".encode()
    )
    return connection


def test_an_upload_is_refused_before_its_body_is_sent(stack, project):
    cases = {"wrong": b" 401 ", stack.new_key(can_write=False): b" 403 ", project.key: b" 413 "}
    for key, status in cases.items():
        with begin_upload(stack, key, 10**12) as connection:
            assert status in connection.recv(100)


def test_an_upload_that_is_cut_short_stores_nothing(servers, stack, project):
    uploads = Path(servers.environment["SCALEWRIGHT_STORAGE_URL"], "uploads")
    before = set(uploads.glob("*"))
    with begin_upload(stack, project.key, 10**7) as connection:
        connection.sendall(bytes(3 * 10**6))
        eventually(lambda: set(uploads.glob("*")) - before)
    eventually(lambda: not set(uploads.glob("*")) - before)
    assert project.json("/jobs")["jobs"] == []


def test_a_full_disk_and_a_fault_are_told_apart():
    full = response_to(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), "/srv/secret"), "r1")
    fault = response_to(KeyError("/srv/secret"), "r2")
    assert (full.status_code, fault.status_code) == (507, 500)
    assert "r2" in json.loads(fault.body)["detail"]
    assert b"secret" not in full.body + fault.body


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        self.server.asked.append(self.path)


@pytest.fixture
def file_host(tmp_path):
    village()[0].to_file(tmp_path / "village.gpkg")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=tmp_path)) as server:
        server.asked, server.host = [], f"127.0.0.1:{server.server_port}"
        server.href = f"http://{server.host}/village.gpkg"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_no_host_is_fetched_from_by_default(project, file_host):
    imported = project.post("/datasets", params={"href": file_host.href})
    generalised = project.generalise(buildings={"href": file_host.href})
    for answer in (imported, generalised):
        assert "SCALEWRIGHT_FETCH_HOSTS" in problem(answer, 422)
    assert file_host.asked == []


def test_the_operator_lists_hosts_and_limits_uploads(file_host):
    settings = {"SCALEWRIGHT_FETCH_HOSTS": file_host.host, "SCALEWRIGHT_MAX_UPLOAD_GB": "0.001"}
    with Stack(settings, workers=1) as stack, Project(stack.url, stack.key) as project:
        project.finished(project.post("/datasets", params={"href": f"{file_host.href}?v=1"}))
        assert project.json("/datasets/village")["count"] == 12
        job = project.finished(project.generalise(buildings={"href": file_host.href}))
        assert job["outputs"]["summary"]["sources"] == 12

        undeclared = project.post("/datasets?filename=a.gpkg", content=iter([bytes(10**5)] * 11))
        assert "0.001 GB" in problem(undeclared, 413)
