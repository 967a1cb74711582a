"""The ResU-Net over HTTP, and a project's own models."""

import json
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

import scalewright
from scalewright.client import Client, JobError
from scalewright.errors import NotFoundError, StateError
from scalewright.files import read_result
from scalewright.operators import OperatorModel, predict
from scalewright.resunet import ShapeModel
from scalewright_services.common import limits
from tests import support
from tests.services.calling import Project, assert_same_map, geojson, problem, village

SCALE = 10_000


@pytest.fixture
def client(project):
    with Client(project.url, project.key) as client:
        yield client


def altered(model, **tensors):
    return replace(model, tensors=model.tensors | tensors)


def uploaded(client, folder, model, name="own"):
    model.save(path := folder / "upload.safetensors", overwrite=True)
    return client.import_model(path, name=name)


def test_a_few_houses_are_answered_at_once_and_more_work_is_a_job(project, client):
    houses, street = village(8)
    found = client.generalise(houses, roads=street, scale=SCALE, shapes="resunet")
    expected = scalewright.generalise(
        houses, roads=street, scale=SCALE, shape_model=ShapeModel.load()
    )
    assert_same_map(found.buildings, expected.buildings)
    assert not list(client.jobs())
    answer = project.generalise(buildings=geojson(houses), scale=SCALE, shape_model="shipped")
    assert answer.json()["shape_model"]["name"] == "shipped"

    hall = support.houses(support.box(0, 0, 800, 600)).to_crs(25832)
    for buildings in (village(2 * limits.IMMEDIATE_SHAPES)[0], hall):
        inputs = {"buildings": geojson(buildings), "scale": SCALE}
        assert project.generalise(**inputs).status_code == 200
        answer = project.generalise(**inputs, shapes="resunet")
        assert answer.status_code == 201
        client.delete_job(answer.json()["jobID"])


@pytest.mark.parametrize("is_stored", [False, True])
def test_what_the_network_cannot_draw_is_refused_at_once(town, is_stored):
    project, buildings = town.project, "town" if is_stored else geojson(village()[0])

    def refusal(status, **inputs):
        inputs = {"buildings": buildings, "scale": SCALE, "shapes": "resunet"} | inputs
        return problem(project.generalise(**inputs), status)

    assert "1:10,000, not 1:25,000" in refusal(422, scale=25_000)
    assert "Add simplification" in refusal(422, operators=["enlargement"])
    assert "not engine" in refusal(422, shapes="engine", shape_model="shipped")
    assert "no model 'other'" in refusal(404, shape_model="other")


def test_an_uploaded_model_runs_from_its_weights_and_not_its_graph(client, project, tmp_path):
    shipped, (houses, street) = ShapeModel.load(), village(8)
    # Its own graph is that of another network altogether.
    own = altered(shipped, onnx=OperatorModel.load().tensors["onnx"])
    version = uploaded(client, tmp_path, own)
    assert (version.reference, version.kind) == ("own@1", "resunet")
    assert version.card == shipped.card.model_dump(mode="json")
    stored = ShapeModel.load(client.export_model("own", tmp_path / "stored.safetensors"))
    weights = [name for name in shipped.tensors if name != "onnx"]
    assert all(np.array_equal(stored.tensors[it], shipped.tensors[it]) for it in weights)

    project.store(houses, "village", roads=project.store(street, "street"))
    job = client.wait(client.submit("village", scale=SCALE, shape_model="own"))
    expected = scalewright.generalise(houses, roads=street, scale=SCALE, shape_model=shipped)
    found = read_result(*client.export(job, tmp_path / "map.gpkg"))
    assert_same_map(found.buildings, expected.buildings)
    results = project.json(f"/jobs/{job.id}/results")
    assert results["shape_model"]["value"]["sha256"] == version.sha256
    assert "is a shape model" in problem(
        project.generalise(buildings="village", operator_model="own"), 422
    )

    assert uploaded(client, tmp_path, own).version == 2
    update = client.wait(client.submit("village", update=job))
    assert update.outputs["shape_model"]["version"] == 1
    assert update.outputs["summary"]["blocks"]["redone"] == 0
    plain = client.wait(client.submit("village", update=job, shapes="engine"))
    assert plain.outputs["shape_model"] is None

    for user in (job, update):
        with pytest.raises(StateError, match="uses the model own@1"):
            client.delete_model("own@1")
        client.delete_job(user)
    client.delete_model("own@1")
    assert [it.version for it in client.models()] == [2]


def test_a_block_model_can_be_uploaded_and_deleted(client, project, stack, servers, tmp_path):
    shipped, (houses, street) = OperatorModel.load(), village()
    version = uploaded(client, tmp_path, altered(shipped, onnx=np.zeros(9, np.uint8)))
    found = client.predict(houses, roads=street, scale=25_000, model="own")
    expected = predict(houses, roads=street, scale=25_000)
    assert found.drop(columns="geometry").equals(expected.drop(columns="geometry"))
    inputs = {"buildings": geojson(houses), "scale": SCALE, "shape_model": "own"}
    assert "is an operator model" in problem(project.generalise(**inputs), 422)

    with Project(stack.url, stack.new_key()) as stranger:
        problem(stranger.delete(f"/models/{version.id}"), 404)
    weights = servers.folder / "storage" / "models" / str(version.id)
    assert weights.exists()
    client.delete_model("own")
    assert not weights.exists()
    with pytest.raises(NotFoundError):
        client.predict(houses, scale=25_000, model=version)


def test_a_file_that_is_no_sound_model_is_refused(client, project, stack, tmp_path):
    shipped = ShapeModel.load()
    head, variance = "network.head.weight", "network.conv1.residual.1.running_var"
    for model, cause in (
        (altered(shipped, **{head: shipped.tensors[head] * np.nan}), "not finite"),
        (altered(shipped, **{head: shipped.tensors[head][:, 1:].copy()}), "do not make"),
        (altered(shipped, **{variance: -1 - shipped.tensors[variance]}), "do not make"),
        (replace(shipped, card=shipped.card.model_copy(update={"made_by": "\0"})), "card is"),
    ):
        with pytest.raises(JobError, match=cause):
            uploaded(client, tmp_path, model)
    later = {"scalewright.resunet": json.dumps({"format_version": 999})}
    for content, cause in (
        ((tmp_path / "upload.safetensors").read_bytes()[:-9], "The file is damaged"),
        (safetensors.numpy.save({"weight": np.ones(3)}), "is not a model"),
        (safetensors.numpy.save({}, later), "The file is a model of format 999"),
    ):
        job = project.finished(project.post("/models", params={"name": "own"}, content=content))
        assert cause in job["message"]
    assert client.models() == []

    assert "choose another" in problem(project.post("/models?name=shipped", content=b"x"), 400)
    with Project(stack.url, stack.new_key(can_write=False)) as reader:
        problem(reader.post("/models?name=own", content=b"x"), 403)
