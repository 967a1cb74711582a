"""From two maps to a steered one over HTTP, each step equal to the library's."""

from types import SimpleNamespace

import pandas as pd
import psutil
import pytest

import scalewright
from scalewright.client import Client, JobError
from scalewright.errors import InputError
from scalewright.files import read_buildings, read_result
from scalewright.operators import OperatorModel, predict
from scalewright_services.common import limits
from tests import support
from tests.services.calling import Project, assert_same_map, eventually, geojson, problem, village
from tests.stack import family

SCALE = 25_000


@pytest.fixture(scope="module")
def taught(stack, tmp_path_factory):
    """A project with Helsinki, its corrected labels, and two versions of the model "style"."""
    (buildings, roads), folder = support.helsinki(), tmp_path_factory.mktemp("taught")
    key = stack.new_key()
    with Project(stack.url, key) as project, Client(stack.url, key) as client:
        project.store(roads, "streets")
        project.store(buildings, "town", roads="streets")
        project.store(scalewright.generalise(buildings, roads=roads, scale=SCALE).buildings, "map")
        client.wait(client.submit_labelling("town", "map", name="25k", scale=SCALE))
        client.correct("25k", {buildings["id"][3]: {"typification": True}})
        client.wait(client.submit_training("25k", name="style", kind="xgboost", epochs=2))
        job = client.submit_training("25k", name="style", start_from="shipped", epochs=1)
        [file] = client.export(job := client.wait(job), folder / "style.safetensors")
        yield SimpleNamespace(
            project=project,
            client=client,
            job=job,
            model=OperatorModel.load(file),
            buildings=buildings,
            roads=roads,
        )


def assert_same_predictions(found, expected):
    assert found.bounds.equals(expected.bounds)
    assert found.crs == expected.crs
    pd.testing.assert_frame_equal(
        *(it.drop(columns="geometry") for it in (found, expected)), check_exact=True
    )


def test_each_training_makes_a_version_with_its_card(taught, servers):
    first, second = taught.client.models()
    assert (first.reference, first.card["parameters"]["kind"]) == ("style@1", "xgboost")
    assert taught.client.model("style") == taught.client.model(second.id) == second
    assert second.card == taught.model.card.model_dump(mode="json")
    assert second.card["taught"][0]["origins"]["corrected"] == 1
    assert len(second.card["started_from"]) == 1
    results = taught.project.json(f"/jobs/{taught.job.id}/results")
    assert results["model"]["value"]["sha256"] == second.sha256
    assert taught.project.get(results["file"]["href"]).is_success
    eventually(lambda: not (servers.folder / "storage" / "uploads" / str(taught.job.id)).exists())


def test_a_few_buildings_are_answered_at_once_by_the_model_named(taught):
    buildings, given = taught.buildings[:150], {"scale": SCALE, "roads": taught.roads[:300]}
    jobs = len(list(taught.client.jobs()))
    for name, model, version in ((None, None, None), ("style", taught.model, 2)):
        found = taught.client.predict(buildings, model=name, **given)
        expected = predict(buildings, model=model, **given)
        assert_same_predictions(found, expected)
        used = found.attrs.pop("model")
        assert (used["name"], used["version"]) == (name or "shipped", version)
        assert found.attrs == expected.attrs
    steered = taught.client.generalise(buildings, operator_model="style@2", **given)
    expected = scalewright.generalise(buildings, operator_model=taught.model, **given)
    assert_same_map(steered.buildings, expected.buildings)
    assert len(list(taught.client.jobs())) == jobs


@pytest.mark.parametrize("count", [0, limits.IMMEDIATE_BUILDINGS + 1])
def test_none_or_many_give_the_librarys_table_too(taught, count):
    houses, street = village(count)
    found = taught.client.predict(houses[::-1], roads=street, scale=SCALE)
    expected = predict(houses[::-1], roads=street, scale=SCALE)
    assert list(found.columns) == list(expected.columns)
    if count:
        assert_same_predictions(found, expected)


def test_a_data_sets_predictions_are_a_collection_and_a_file(taught, tmp_path):
    client, project = taught.client, taught.project
    job = client.wait(client.submit_prediction("town", scale=SCALE, model="style"))
    expected = predict(taught.buildings, roads=taught.roads, scale=SCALE, model=taught.model)
    assert_same_predictions(read_buildings(*client.export(job, tmp_path / "it.parquet")), expected)
    results = project.json(f"/jobs/{job.id}/results")
    assert results["device"]["value"] == expected.attrs["device"]
    assert results["summary"]["value"]["operators"]["enlargement"] == expected["enlargement"].sum()
    assert project.json(results["predictions"]["href"])["numberMatched"] == len(expected)
    row = expected.iloc[3].drop("geometry").to_dict()
    assert project.json(f"{results['predictions']['href']}/{row['source_id']}")["properties"] == row
    assert "has no map" in problem(project.get(f"/jobs/{job.id}/files/map.gpkg"), 404)
    assert "has no map" in problem(project.generalise(buildings="town", previous=str(job.id)), 404)


def test_a_steered_job_records_its_model_and_an_update_inherits_it(taught, tmp_path):
    client = taught.client
    job = client.wait(client.submit("town", scale=SCALE, operator_model="style"))
    expected = scalewright.generalise(
        taught.buildings, roads=taught.roads, scale=SCALE, operator_model=taught.model
    )
    found = read_result(*client.export(job, tmp_path / "map.gpkg"))
    assert_same_map(found.buildings, expected.buildings)
    update = client.wait(client.submit("town", update=job))
    assert update.outputs["model"] == job.outputs["model"] == taught.job.outputs["model"]
    assert update.outputs["summary"]["blocks"]["redone"] == 0


def test_only_a_workers_child_loads_torch(taught, stack):
    def has_torch(process):
        return any("libtorch" in it.path for it in process.memory_maps())

    parts = psutil.Process(stack.pid).children()
    assert any("operators" in it.cmdline() for it in parts)
    # The villages service runs networks itself, once a request has needed one.
    assert not any(has_torch(it) for it in parts if "villages" not in it.cmdline())
    assert any(map(has_torch, family(stack.pid)))


def test_what_cannot_be_used_is_refused_with_the_remedy(taught):
    project, few = taught.project, {"scale": SCALE, "buildings": geojson(village()[0])}

    def refusal(process, status, **inputs):
        return problem(project.post(f"/operators/{process}", json=inputs), status)

    for inputs in (few, few | {"buildings": "town"}):
        assert "only block models" in refusal("predict", 422, model="style@1", **inputs)
        assert "no model 'style@3'" in refusal("predict", 404, model="style@3", **inputs)
        assert "only block" in problem(project.generalise(operator_model="style@1", **inputs), 422)
    assert "choose another" in refusal("train", 422, name="shipped", labels="25k")
    assert "neither @" in refusal("train", 422, name="style@9", labels="25k")
    assert "epochs" in refusal("train", 422, name="other", labels="25k", epochs=0)
    assert "no label set" in refusal("train", 404, name="other", labels=["25k", "50k"])
    labelling = {"name": "other", "source": "town", "scale": SCALE}
    assert "imported as roads" in refusal("label", 422, target="streets", **labelling)
    assert "has no map" in refusal("label", 404, target=str(taught.job.id), **labelling)
    with pytest.raises(InputError, match="no such setting"):
        taught.client.submit_training("25k", name="other", rounds=3)
    with pytest.raises(JobError, match="cannot start from"):
        taught.client.wait(taught.client.submit_training("25k", name="x", start_from="style@1"))


def test_another_project_sees_no_label_or_model(taught, project):
    labels, model = taught.client.label_set("25k").id, taught.client.model("style").id
    assert project.json("/labels")["labels"] == project.json("/models")["models"] == []
    for path in (
        *(f"/labels/{labels}{it}" for it in ("", "/files/labels.gpkg")),
        *(f"/models/{model}{it}" for it in ("", "/files/model.safetensors")),
        f"/collections/{labels}.labels/items",
    ):
        assert taught.project.get(path).is_success
        problem(project.get(path), 404)
    correction = {"corrections": [{"source_id": taught.buildings["id"][0], "elimination": True}]}
    problem(project.patch(f"/labels/{labels}", json=correction), 404)
    problem(project.delete(f"/labels/{labels}"), 404)
    problem(project.post("/operators/train", json={"name": "x", "labels": str(labels)}), 404)
    few = {"scale": SCALE, "buildings": geojson(village()[0]), "model": str(model)}
    assert taught.project.post("/operators/predict", json=few).status_code == 200
    problem(project.post("/operators/predict", json=few), 404)
