import json
import re
import uuid

import httpx
import pytest

from scalewright_db import keys, models
from scalewright_db.connection import engine
from scalewright_services.common.access import OPEN_PATHS
from scalewright_services.routes import service_for
from tests.services.calling import Project, eventually, geojson, problem, village


def operations(town, *, collection="{dataset}", **others):
    """Each method and path of the OpenAPI document, filled in with the town's own things."""
    ids = {"dataset": town.dataset, "job_id": town.job} | others
    feature = town.project.json("/collections/town/items")["features"][0]["id"]
    values = ids | {"collection_id": collection.format(**ids), "feature_id": feature}
    values |= {"process_id": "generalise", "z": 0, "x": 0, "y": 0}
    values |= {"label_set": "town-25k", "model": "style", "number": 0}
    values |= {"villages": ids["dataset"], "village": "Mill"}
    for template, methods in town.project.json("/api")["paths"].items():
        filename = "map.gpkg" if template.startswith("/jobs") else "data.gpkg"
        for method in methods:
            yield method, template, template.format(filename=filename, **values)


def test_every_path_but_the_open_ones_needs_a_key(stack, town):
    with httpx.Client(base_url=stack.url) as nobody:
        for method, _, path in operations(town):
            answer = nobody.request(method, path)
            if path in OPEN_PATHS:
                assert answer.status_code == 200
            else:
                problem(answer, 401)
                assert answer.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize("collection", ["{dataset}", "{job_id}.buildings"])
def test_anothers_things_are_like_things_that_do_not_exist(town, project, collection):
    absent = {"dataset": str(uuid.uuid4()), "job_id": str(uuid.uuid4())}
    real = operations(town, collection=collection)
    unreal = operations(town, collection=collection, **absent)
    for (method, template, path), (*_, nowhere) in zip(real, unreal, strict=True):
        if re.search("{(dataset|job_id|collection_id|villages)}", template):
            body = {"json": {"style": "Round"}} if "{villages}" in template else {}
            details = (problem(project.request(method, it, **body), 404) for it in (path, nowhere))
            assert len({re.sub(r"[-\w]{36}", "", it) for it in details}) == 1
    for name in ("datasets", "jobs", "collections", "models"):
        assert project.json(f"/{name}")[name] == []


def test_anothers_things_are_no_inputs(town, project):
    own = {"buildings": geojson(village()[0])}
    for inputs in (
        {"buildings": town.dataset},
        {"buildings": "town"},
        own | {"roads": town.project.json("/datasets/streets")["id"]},
        own | {"barriers": [{"features": town.dataset, "width_mm": 1}]},
        own | {"previous": town.job},
    ):
        problem(project.generalise(**inputs), 404)
    problem(project.upload(village()[0], "village", roads="streets"), 404)


def test_a_project_sees_its_own_models(town, project, tmp_path):
    (weights := tmp_path / "weights").write_bytes(b"0")
    with engine().begin() as connection:
        project_id = keys.authenticate(connection, project.key).project_id
        models.register(connection, project_id, "style", kind="operators", weights=weights, card={})
    assert [it["name"] for it in project.json("/models")["models"]] == ["style"]
    assert town.project.json("/models")["models"] == []


def test_a_read_only_key_reads_all_and_changes_nothing(stack, town):
    with Project(stack.url, stack.new_key("helsinki", can_write=False)) as reader:
        for method, template, path in operations(town):
            if method == "get" and "{village" in template:
                continue  # which is tried where there are villages, in test_villages.py
            if method == "get":
                is_absent = re.search("{(label_set|model)}|/explanations", template)
                assert reader.get(path).status_code == (404 if is_absent else 200), path
            elif method in ("delete", "patch", "put") or re.search(
                "/(datasets|models|label|train|explain)$", path
            ):
                problem(reader.request(method, path), 403)
        problem(reader.generalise(buildings="town"), 403)
        assert reader.generalise(buildings=geojson(village()[0])).status_code == 200


def test_a_key_is_taken_three_ways_until_it_is_revoked(stack, project):
    ways = (
        {"headers": {"Authorization": f"bearer {project.key}"}},
        {"headers": {"X-API-Key": project.key}},
        {"auth": ("anyone", project.key)},
    )
    assert [httpx.get(f"{stack.url}/jobs", **way).status_code for way in ways] == [200] * 3
    with engine().begin() as connection:
        keys.revoke(connection, project.key.split("_")[1])
    assert [httpx.get(f"{stack.url}/jobs", **way).status_code for way in ways] == [401] * 3


@pytest.mark.parametrize(
    "path", ["/docs.json", "/schema.json", "/healthz", "/docs", "/jobs/", "/a%0Ab"]
)
def test_the_frameworks_add_no_pages(project, path):
    problem(project.get(path), 404)


def test_a_wrong_method_is_a_problem_too(project):
    answer = project.put("/datasets")
    problem(answer, 405)
    assert {"GET", "POST"} <= set(answer.headers["Allow"].split(", "))
    assert project.head("/datasets").status_code == 200


def test_a_request_is_logged_and_counted_without_secrets(stack, town):
    path, log = f"/jobs/{town.job}", stack.home / "logs" / "catalogue.log"
    answer = town.project.get(path, headers={"X-Request-ID": "order-66"})
    assert answer.headers["X-Request-ID"] == "order-66"
    assert town.project.get(path, headers={"X-Request-ID": "a b"}).headers["X-Request-ID"] != "a b"
    eventually(lambda: "order-66" in log.read_text())
    [line] = [json.loads(it) for it in log.read_text().splitlines() if "order-66" in it]
    assert (line["job_id"], line["status"], line["project"]) == (town.job, 200, "helsinki")
    assert town.project.key not in log.read_text()

    metrics = httpx.get(f"{stack.url}/metrics").text
    assert 'route="/jobs/{job_id}",service="catalogue",status="200"' in metrics
    assert 'scalewright_queue_backlog{queue="cpu"}' in metrics
    assert not re.search(f"{town.job}|{town.dataset}|helsinki", metrics)


def test_links_keep_the_address_by_which_the_caller_came(project):
    headers = {"Host": "maps.example.org", "X-Forwarded-Proto": "https"}
    links = project.get("/", headers=headers).json()["links"]
    assert all(link["href"].startswith("https://maps.example.org/") for link in links)


def test_a_prefix_matches_whole_segments():
    assert (
        service_for("/generalisation") == service_for("/generalisation/check") == "generalisation"
    )
    assert service_for("/generalisations") == service_for("/processes/generalise") == "catalogue"
