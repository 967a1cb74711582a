"""Explanations over HTTP, each equal to the library's."""

import io
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import geopandas as gpd
import numpy as np
import psutil
import pytest
import rasterio
import sqlalchemy as sa

from scalewright import Barrier
from scalewright.attribution import explain
from scalewright.client import Client, JobError
from scalewright.errors import StateError
from scalewright.operators import OperatorModel
from scalewright.specification import Specification
from tests import support
from tests.services.calling import Project, eventually, geojson, problem, village
from tests.stack import transaction, wait_for

EXPLAIN = "/attribution/explain"


@pytest.fixture(scope="module")
def it(stack):
    """A project with Helsinki, and the finished explanation of one small building's shape."""
    (buildings, roads), key = support.helsinki(), stack.new_key()
    house = buildings["id"][(buildings.area - 150).abs().idxmin()]
    with Project(stack.url, key) as project, Client(stack.url, key) as client:
        project.store(roads, "streets")
        project.store(buildings, "town", roads="streets")
        yield SimpleNamespace(
            project=project,
            client=client,
            buildings=buildings,
            roads=roads,
            house=house,
            job=client.wait(client.submit_explanation(house, buildings="town")),
        )


@pytest.fixture
def client(project):
    with Client(project.url, project.key) as client:
        yield client


def assert_alike(found, expected):
    """The same JSON, but for the rounding of PyTorch on another number of threads."""
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        assert_alike(list(found.values()), list(expected.values()))
    elif isinstance(expected, list | tuple):
        for pair in zip(found, expected, strict=True):
            assert_alike(*pair)
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-3, abs=1e-4)
    else:
        assert found == expected


def assert_same_explanation(found, expected):
    assert_alike(found.summary(), expected.summary())
    tables = found.features(), expected.features()
    assert tables[0].crs == tables[1].crs
    assert_alike(*(table.to_wkb().to_dict("list") for table in tables))
    files = found.files(), expected.files()
    assert list(files[0]) == list(files[1])
    arrays, wanted = (np.load(io.BytesIO(each["arrays.npz"])) for each in files)
    assert arrays.files == wanted.files
    for name in (name for name in wanted if wanted[name].dtype.kind == "f"):
        np.testing.assert_allclose(arrays[name], wanted[name], rtol=1e-3, atol=1e-4)


def test_a_shape_is_explained_as_by_the_library_from_its_own_parcel(it):
    [found] = it.client.explanations(it.job)
    [expected] = explain(it.buildings, [it.house], roads=it.roads)
    assert_same_explanation(found, expected)
    assert it.job.outputs["summary"]["read"] < len(it.buildings) / 4
    assert it.job.outputs["model"]["name"] == "shipped"


def test_its_files_and_evidence_can_be_downloaded(it, tmp_path):
    results = it.project.json(f"/jobs/{it.job.id}/results")
    assert results.keys() == it.project.json("/processes/explain")["outputs"].keys()
    [stored] = it.project.json(results["explanations"]["href"])["explanations"]
    assert (stored["building"], stored["format_version"]) == (str(it.house), 1)
    answers = {link["title"]: it.project.get(link["href"]) for link in stored["links"]}
    assert {answer.headers["Content-Type"] for answer in answers.values()} == {
        "image/png",
        "image/tiff; application=geotiff",
        "application/x-npz",
    }
    assert answers["figure.png"].content.startswith(b"\x89PNG")
    centre = it.buildings.set_index("id").geometry[it.house].representative_point()
    with rasterio.open(io.BytesIO(answers["prediction.tif"].content)) as raster:
        assert raster.crs.to_epsg() == 3067
        assert next(raster.sample([(centre.x, centre.y)]))[2] == 1

    page = it.project.json(results["evidence"]["href"])
    assert page["features"][0]["properties"]["role"] == "footprint"
    assert it.project.json(f"{results['evidence']['href']}/{page['features'][0]['id']}")
    for extension in ("geojson", "gpkg", "fgb"):
        [file] = it.client.export(it.job, tmp_path / f"evidence.{extension}")
        assert len(gpd.read_file(file)) == page["numberMatched"]
    for path in ("0/files/other.png", "1/files/figure.png"):
        problem(it.project.get(f"/jobs/{it.job.id}/explanations/{path}"), 404)


def test_a_served_prediction_is_explained_by_the_version_that_made_it(it, tmp_path):
    client, shipped = it.client, OperatorModel.load()
    blend = shipped.tensors["blend"] + np.float32(0.25)
    own = OperatorModel(shipped.card, shipped.tensors | {"blend": blend})
    for number, model in enumerate((own, shipped)):
        model.save(tmp_path / f"{number}.safetensors")
    client.import_model(tmp_path / "0.safetensors", name="style")
    given = {"scale": 30_000, "specification": Specification.default(legibility={"min_gap": 0.3})}
    served = client.wait(client.submit_prediction("town", model="style", **given))
    client.import_model(tmp_path / "1.safetensors", name="style")

    ids = [it.house, it.buildings["id"][it.buildings.area.idxmax()]]
    job = client.wait(client.submit_explanation(ids, job=served, decisions="displacement"))
    assert job.outputs["model"] == served.outputs["model"]
    [file] = client.export(served, tmp_path / "served.parquet")
    predicted = gpd.read_parquet(file).set_index("source_id")["displacement_probability"]
    model = OperatorModel.load(client.export_model("style@1", tmp_path / "style.safetensors"))
    expected = explain(
        it.buildings, ids, roads=it.roads, model=model, decisions="displacement", **given
    )
    for building, found, wanted in zip(ids, client.explanations(job), expected, strict=True):
        assert found.summary()["decisions"][0]["probability"] == predicted[building]
        assert_same_explanation(found, wanted)
    client.delete_job(served)
    with pytest.raises(StateError, match=f"Job {job.id} uses the model"):
        client.delete_model("style@1")


def test_a_map_is_explained_among_the_lines_that_its_job_was_sent(project, client):
    (houses, street), rail = village(4), support.streets([(20, -40), (20, 60)]).to_crs(25832)
    inputs = {"buildings": geojson(houses), "roads": geojson(street), "scale": 10_000}
    inputs |= {"barriers": {"features": geojson(rail), "width_mm": 0.4}, "shapes": "resunet"}
    inputs["operators"] = ["simplification", "aggregation"]
    queued = {"json": inputs, "headers": {"Prefer": "respond-async"}}
    served = project.finished(project.post("/generalisation/generalise", **queued))
    region = houses.geometry[1].buffer(-1).bounds
    job = client.wait(client.submit_explanation(1, job=served["jobID"], region=region))
    given = {"roads": street, "barriers": [Barrier(rail, 0.4)], "operators": inputs["operators"]}
    assert_same_explanation(
        *client.explanations(job), *explain(houses, [1], region=region, **given)
    )


def test_an_identical_request_is_answered_with_the_earlier_job(it):
    client, project = it.client, it.project
    project.store(it.buildings, "copy", roads="streets")
    for name in ("town", "copy"):
        again = client.submit_explanation([it.house], buildings=name)
        assert (again.id, again.status) == (it.job.id, "successful")
    inputs = {"buildings": "town", "ids": it.house}
    answer = project.post("/processes/explain/execution", json={"inputs": inputs})
    assert str(it.job.id) in answer.json()["explanations"]["href"]

    project.store(it.buildings[1:], "edited", roads="streets")
    for other in ({"buildings": "edited"}, {"layers": ["conv2"]}, {"roads": None}):
        answer = project.post(EXPLAIN, json=inputs | other)
        assert answer.json()["jobID"] != str(it.job.id)
        client.delete_job(answer.json()["jobID"])


def test_requests_that_arrive_together_share_a_job_but_a_failed_one_is_not_reused(project, client):
    inputs = {"buildings": geojson(village(3)[0]), "ids": [1], "layers": ["nowhere"]}
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: project.post(EXPLAIN, json=inputs), range(4)))
    [job] = {answer.json()["jobID"] for answer in answers}
    with pytest.raises(JobError, match="nowhere"):
        client.wait(job)
    again = project.post(EXPLAIN, json=inputs).json()["jobID"]
    assert again != job
    client.delete_job(again)


def test_a_job_shows_progress_and_stops_when_cancelled_leaving_nothing(project, client, servers):
    project.store(village(100)[0], "village")
    job = client.submit_explanation(range(100), buildings="village")
    files = servers.folder / "storage" / "exports" / str(job.id)
    wait_for(files.exists)
    before = client.job(job).progress
    wait_for(lambda: client.job(job).progress > before)
    assert client.job(job).message == "Explaining"
    assert "has not finished" in problem(project.get(f"/jobs/{job.id}/explanations"), 404)
    assert client.submit_explanation(range(100), buildings="village").id == job.id
    client.cancel(job)
    again = client.submit_explanation(range(100), buildings="village")
    assert again.id != job.id
    client.cancel(again)

    # A worker runs one task of the gpu queue at a time, so this shows that the first has stopped.
    last = client.wait(client.submit_explanation(0, buildings="village"), timeout=30)
    assert not files.exists()
    client.delete_job(last)
    eventually(lambda: not files.with_name(str(last.id)).exists())
    count = sa.text("SELECT count(*) FROM explanations WHERE job_id = :id")
    with transaction(servers.postgres.url) as connection:
        wait_for(lambda: connection.scalar(count, {"id": last.id}) == 0)


def test_what_cannot_be_explained_is_refused_with_the_remedy(it, town):
    def refusal(status, project=it.project, **inputs):
        return problem(project.post(EXPLAIN, json={"ids": [it.house]} | inputs), status)

    assert "either buildings" in refusal(422)
    assert "has the id 'x'" in refusal(422, buildings="town", ids=["x"])
    assert "ids" in refusal(422, buildings="town", ids=list(range(101)))
    assert "not 1:25,000" in refusal(422, buildings="town", scale=25_000)
    assert "depend on the map's scale" in refusal(422, buildings="town", about="operators")
    assert "--about operators" in refusal(422, buildings="town", decisions=["displacement"])
    assert "imported as roads" in refusal(422, buildings="streets")
    assert "neither generalised" in refusal(422, job=str(it.job.id))
    assert "taken from the job" in refusal(422, town.project, job=town.job, scale=10_000)
    assert "did not use a shape model" in refusal(422, town.project, job=town.job, about="shape")
    assert "did not use an operator" in refusal(422, town.project, job=town.job)
    assert "no job" in refusal(404, job=town.job)
    assert "no explanation" in problem(town.project.get(f"/jobs/{town.job}/explanations"), 404)


def test_another_project_neither_sees_nor_reuses_an_explanation(it, project, client, stack):
    for path in (
        *(f"/jobs/{it.job.id}/explanations{end}" for end in ("", "/0/files/figure.png")),
        f"/jobs/{it.job.id}/files/evidence.geojson",
        f"/collections/{it.job.id}.evidence/items",
    ):
        assert it.project.get(path).is_success
        problem(project.get(path), 404)
    project.store(it.buildings, "town", roads=project.store(it.roads, "streets"))
    own = client.submit_explanation(it.house, buildings="town")
    assert own.id != it.job.id
    client.delete_job(own)
    with Project(stack.url, stack.new_key(can_write=False)) as reader:
        problem(reader.post(EXPLAIN, json={"buildings": "town", "ids": [1]}), 403)


def test_the_service_is_a_process_of_its_own_without_torch(it, stack):
    [service] = (p for p in psutil.Process(stack.pid).children() if "attribution" in p.cmdline())
    assert not any("libtorch" in part.path for part in service.memory_maps())
    assert it.project.json("/attribution/readyz") == {"status": "ok"}
