import io

import geopandas as gpd
import pytest
from ogc_api_processes_client.api_client_wrapper import ApiClientWrapper
from ogc_api_processes_client.configuration import Configuration
from ogc_api_processes_client.exceptions import NotFoundException
from owslib.ogcapi import REQUEST_HEADERS
from owslib.ogcapi.processes import Processes
from owslib.util import Authentication

from scalewright.files import read_result
from tests.services.calling import assert_same_map, geojson, problem, village

EXECUTION = "/processes/generalise/execution"


def test_owslib_describes_and_executes(project, monkeypatch):
    monkeypatch.setitem(REQUEST_HEADERS, "Prefer", "")  # which OWSLib changes for good
    houses, _ = village()
    project.store(houses, "village")
    client = Processes(project.url, auth=Authentication("key", project.key))
    assert client.api()["openapi"].startswith("3.0")
    assert any(it.endswith("/conf/dismiss") for it in client.conformance()["conformsTo"])
    assert [it["id"] for it in client.processes()] == [
        "generalise",
        "predict",
        "label",
        "train",
        "explain",
        *("classify", "detect", "extract", "fit", "report"),
    ]
    assert all(client.process(it["id"])["outputs"] for it in client.processes())
    inputs = client.process("generalise")["inputs"]
    assert [name for name, it in inputs.items() if it["minOccurs"]] == ["scale", "buildings"]

    at_once = client.execute("generalise", {"scale": 25_000, "buildings": geojson(houses)})
    waited_for = client.execute("generalise", {"scale": 25_000, "buildings": "village"})
    stored = project.json(waited_for["buildings"]["href"])
    assert stored["numberMatched"] == len(at_once["buildings"]["value"]["features"])
    job = client.execute("generalise", {"scale": 25_000, "buildings": "village"}, async_=True)
    assert client.response_headers["Location"].endswith(f"/jobs/{job['jobID']}")


def test_the_generated_processes_client_follows_a_job_through(project):
    project.store(village()[0], "village")
    key = {"Authorization": f"Bearer {project.key}"}
    client = ApiClientWrapper(Configuration(host=project.url), *next(iter(key.items())))
    assert client.get_landing_page().title == "Scalewright"
    assert client.get_conformance_classes().conforms_to
    assert client.get_processes().processes[0].id == "generalise"
    assert "barriers" in client.get_process_description("generalise").inputs

    headers = key | {"Prefer": "respond-async", "Content-Type": "application/json"}
    request = {"inputs": {"scale": 25_000, "buildings": "village"}}
    job_id = client.execute_simple("generalise", request, _headers=headers).job_id
    while (status := client.get_status(job_id)).status in ("accepted", "running"):
        assert 0 <= status.progress < 100
    assert (status.status, status.progress) == ("successful", 100)
    assert client.get_jobs().jobs[0].job_id == job_id
    results = client.get_result(job_id)
    assert results["summary"].actual_instance.media_type == "application/json"
    assert project.json(results["buildings"].actual_instance.href)["features"]
    assert client.dismiss(job_id).status == "dismissed"
    with pytest.raises(NotFoundException):
        client.get_result(job_id)
    problem(project.get(f"/collections/{job_id}.buildings"), 404)


def test_a_result_records_what_made_it_and_downloads(town, tmp_path):
    results = town.project.json(f"/jobs/{town.job}/results")
    assert results["provenance"]["value"]["specification"]["legibility"]["min_gap"] == 0.2
    assert results["provenance"]["value"]["software_version"]
    answer = town.project.get(results["map"]["href"])
    assert answer.headers["Content-Disposition"] == 'attachment; filename="map.gpkg"'
    (tmp_path / "map.gpkg").write_bytes(answer.content)
    assert_same_map(read_result(tmp_path / "map.gpkg").buildings, town.result.buildings)
    data = town.project.get("/datasets/town/files/data.parquet").content
    assert len(gpd.read_parquet(io.BytesIO(data))) == len(town.buildings)
    for name in ("changes.gpkg", "map.exe", "..%2Fmap.gpkg", "data.gpkg"):
        problem(town.project.get(f"/jobs/{town.job}/files/{name}"), 404)


def test_jobs_are_filtered_and_paged(town):
    def listed(**filters):
        return [job["processID"] for job in town.project.json("/jobs", **filters)["jobs"]]

    assert listed()[-3:] == ["generalise", "import", "import"]
    assert listed(processID="import", status="successful,failed") == ["import"] * 2
    assert listed(datetime="2000-01-01T00:00:00Z/..", processID="import", maxDuration=999)
    assert listed(status="failed") == listed(minDuration=9999) == []
    assert listed(datetime="../2000-01-01T00:00:00Z") == []
    first = town.project.json("/jobs", processID="import", limit=1)
    second = town.project.json(first["links"][-1]["href"])
    assert first["jobs"][0]["jobID"] != second["jobs"][0]["jobID"]
    assert [link["rel"] for link in second["links"]] == ["self"]


def test_a_resent_request_makes_no_second_job(project):
    headers = {"Idempotency-Key": "edition-7", "Prefer": "respond-async"}
    inputs = {"scale": 25_000, "buildings": geojson(village()[0])}
    first = project.post(EXECUTION, json={"inputs": inputs}, headers=headers)
    again = project.post(
        EXECUTION, json={"inputs": dict(reversed(inputs.items()))}, headers=headers
    )
    assert first.json()["jobID"] == again.json()["jobID"]
    other = project.post(EXECUTION, json={"inputs": inputs | {"scale": 50_000}}, headers=headers)
    assert "different request" in problem(other, 409)
    assert project.finished(again)["status"] == "successful"
    assert len(project.json("/jobs")["jobs"]) == 1


def test_errors_have_the_standards_types(project):
    def kind(answer):
        problem(answer, 404)
        return answer.json()["type"].rpartition("/")[2]

    assert kind(project.get("/processes/paint")) == "no-such-process"
    assert kind(project.post("/processes/paint/execution", json={})) == "no-such-process"
    assert kind(project.get("/jobs/7")) == "no-such-job"
    job = project.generalise(buildings=geojson(village(5_000)[0])).json()["jobID"]
    assert kind(project.get(f"/jobs/{job}/results")) == "result-not-ready"
    assert project.delete(f"/jobs/{job}?keep_finished=true").json()["status"] == "dismissed"


def test_a_caller_may_prefer_to_wait(project):
    project.store(village()[0], "village")
    inputs, headers = {"scale": 25_000, "buildings": "village"}, {"Prefer": "wait=60"}
    answer = project.post("/generalisation/generalise", json=inputs, headers=headers)
    assert (answer.status_code, answer.json()["status"]) == (201, "successful")


def test_a_failed_job_says_why(project):
    answer = project.post("/datasets?filename=town.gpkg", content=b"not a GeoPackage")
    job = project.finished(answer)
    assert job["status"] == "failed"
    assert "town.gpkg" in problem(project.get(f"/jobs/{job['jobID']}/results"), 422)
