import email
import time
from concurrent.futures import ThreadPoolExecutor

import geopandas as gpd
import httpx
import numpy as np
import orjson
import pytest
import shapely

import scalewright
from scalewright_services.common import limits
from tests import support
from tests.services.calling import Project, assert_same_map, geojson, problem, village

EXECUTION = "/processes/generalise/execution"


def frame(collection):
    return gpd.GeoDataFrame.from_features(collection["features"])


@pytest.mark.parametrize("crs", [25832, "OGC:CRS84", 2263])
def test_a_small_request_gets_the_librarys_map_in_its_own_crs(project, crs):
    houses, street = village(crs=crs)
    rail = support.streets([(-30, 32), (300, 32)]).to_crs(crs)
    sections = {"legibility": {"min_gap": 0.3}}
    answer = project.generalise(
        buildings=geojson(houses),
        roads=geojson(street),
        barriers=[{"features": geojson(rail), "width_mm": 0.6}],
        specification=sections,
    ).json()
    expected = scalewright.generalise(
        houses,
        roads=street,
        barriers=[scalewright.Barrier(rail, 0.6)],
        specification=scalewright.Specification.default(**sections),
        scale=25_000,
    )
    assert_same_map(frame(answer["buildings"]), expected.buildings)
    assert answer["summary"] == expected.summary()
    lineage = [feature["properties"] for feature in answer["lineage"]["features"]]
    assert lineage == expected.lineage.to_dict("records")
    assert ("crs" in answer["buildings"]) == (crs != "OGC:CRS84")
    assert project.json("/jobs")["jobs"] == []


def test_a_job_draws_what_the_immediate_answer_does(project):
    houses, street = village()
    buildings = geojson(houses.drop(columns="id"))
    for number, feature in enumerate(buildings["features"]):
        feature["id"] = f"way/{number}"
        feature["properties"] |= {"mixed": [1, "a", {"b": 2}, None][number % 4], "big": 2**62}
    inputs = {"scale": "1:25,000", "buildings": buildings, "roads": geojson(street)}
    at_once = project.generalise(**inputs).json()["buildings"]
    answer = project.post(EXECUTION, json={"inputs": inputs}, headers={"Prefer": "respond-async"})
    assert answer.headers["Preference-Applied"] == "respond-async"
    job = project.finished(answer)
    assert job["inputs"]["buildings"]["file"] == {"filename": "buildings.parquet"}
    crs = "http://www.opengis.net/def/crs/EPSG/0/25832"
    queued = project.json(f"/collections/{job['jobID']}.buildings/items", crs=crs)

    def contents(collection):
        features = sorted(collection["features"], key=lambda it: it["properties"]["building_id"])
        return [(it["properties"], it["geometry"]) for it in features]

    assert contents(queued) == contents(at_once)
    assert at_once["features"][0]["properties"]["id"].startswith("way/")


def tangle(count):
    return np.random.default_rng(0).uniform(0, 100, (count, 2))


@pytest.mark.parametrize(
    "make",
    [
        lambda: (village(limits.IMMEDIATE_BUILDINGS + 1)[0], None),
        lambda: (support.houses(shapely.Point(0, 0).buffer(500, 13_000)), None),
        lambda: (support.houses(shapely.Polygon(tangle(500))), None),
        lambda: (support.houses(*[support.box(0, 0, 9, 9, k / 9) for k in range(400)]), None),
        lambda: (support.houses(support.box(0, 0, 9, 9)), support.streets(tangle(500))),
        lambda: (
            support.houses(*[support.box(0, k * 10, 2_000, 8) for k in range(200)]),
            support.streets(*[[(k * 10, 0), (k * 10, 2_000)] for k in range(200)]),
        ),
    ],
    ids=["buildings", "vertices", "tangled wall", "pile", "tangled road", "lattice"],
)
def test_costly_requests_are_not_run_at_once(stack, make):
    buildings, roads = (it if it is None else geojson(it.to_crs(25832)) for it in make())
    with Project(stack.url, stack.new_key(can_write=False)) as reader:
        answer = reader.generalise(buildings=buildings, roads=roads)
    assert "cannot start a job" in problem(answer, 403)


def test_a_city_centre_is_not_taken_for_costly(project):
    buildings, roads = support.helsinki()
    assert project.generalise(buildings=geojson(buildings), roads=geojson(roads)).status_code == 200


def test_outputs_are_chosen_and_may_be_raw(project):
    inputs = {"scale": {"value": 25_000}, "buildings": {"value": geojson(village()[0])}}
    answer = project.post(EXECUTION, json={"inputs": inputs, "outputs": {"summary": {}}})
    assert list(answer.json()) == ["summary"]
    assert answer.json()["summary"]["value"]["sources"] == 12

    raw = {"inputs": inputs, "response": "raw"}
    answer = project.post(EXECUTION, json=raw | {"outputs": {"buildings": {}}})
    assert answer.headers["Content-Type"] == "application/geo+json"
    assert answer.json()["type"] == "FeatureCollection"

    answer = project.post(EXECUTION, json=raw)
    head = f"Content-Type: {answer.headers['Content-Type']}\r\n\r\n".encode()
    parts = email.message_from_bytes(head + answer.content).get_payload()
    assert orjson.loads(parts[-1].get_payload())["sources"] == 12
    assert len(parts) == 5

    answer = project.post(EXECUTION, json=raw | {"outputs": {"picture": {}}})
    assert "no output 'picture'" in problem(answer, 422)


def test_check_finds_what_the_library_does(project):
    houses, street = village()
    inputs = {"scale": 25_000, "buildings": geojson(houses), "roads": geojson(street)}
    faults = frame(project.post("/generalisation/check", json=inputs).json()["faults"])
    expected = scalewright.check(houses, roads=street, scale=25_000)
    assert len(expected) > 0
    assert list(faults["fault"]) == list(expected["fault"])
    answer = project.post("/generalisation/check", json=inputs | {"buildings": "town"})
    assert "scalewright check" in problem(answer, 413)


def test_no_buildings_make_an_empty_map(project):
    answer = project.generalise(buildings={"type": "FeatureCollection", "features": []})
    assert answer.json()["summary"]["buildings"] == 0


def collection(*features, **members):
    return {"type": "FeatureCollection", "features": list(features), **members}


OPEN_RING = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 1]]]}
IN_METRES = {"type": "Point", "coordinates": [500_000, 5_000_000]}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"scale": "huge"}, "not a scale"),
        ({"colour": "red"}, "colour: no such setting"),
        ({"crs": "EPSG:1"}, "not a known CRS"),
        ({"crs": "+init=./codes:1"}, "refers to another file"),
        ({"id_column": "ref"}, "no column 'ref'"),
        ({"specification": {"legibility": {"min_gap": 50}}}, "legibility.min_gap"),
        ({"specification": {"cls": {}}}, "cls: no such setting"),
        ({"buildings": collection(7)}, "must be a GeoJSON Feature"),
        ({"buildings": collection({"geometry": OPEN_RING})}, "Feature 0 of the buildings"),
        ({"buildings": collection({"geometry": IN_METRES})}, "not in longitude and latitude"),
        ({"buildings": collection(crs={"type": "link"})}, "A link is not followed"),
    ],
)
def test_bad_input_is_explained(project, change, words):
    assert words in problem(project.generalise(**{"buildings": collection()} | change), 422)


def test_bodies_are_bounded(project):
    def post(content):
        return project.post("/generalisation/generalise", content=content)

    assert "not JSON" in problem(post(b"{"), 400)
    assert "nested" in problem(post(b"[" * 300 + b"]" * 300), 400)
    assert "32 MB" in problem(post(b" " * (limits.JSON_BYTES + 1)), 413)
    assert "32 MB" in problem(post(iter([b" " * 1_000_000] * 33)), 413)


def test_overload_is_refused_quickly_and_spares_others(stack, project):
    body = orjson.dumps({"scale": 25_000, "buildings": geojson(village(500)[0])})

    def ask(_):
        return project.post("/generalisation/generalise", content=body)

    with ThreadPoolExecutor(60) as pool, Project(stack.url, stack.new_key()) as other:
        started, flood = time.monotonic(), pool.map(ask, range(120))
        assert httpx.get(f"{stack.url}/generalisation/readyz", timeout=2).status_code == 200
        assert other.generalise(buildings=geojson(village()[0])).status_code == 200
        answers = list(flood)
    assert time.monotonic() - started < 30
    refused = [it for it in answers if it.status_code != 200]
    assert 0 < len(refused) < len(answers)
    assert all(it.status_code in (429, 503) and it.headers["Retry-After"] for it in refused)
    assert ask(0).status_code == 200
