import pytest

from scalewright.api import ModelUsed
from scalewright.operators import OperatorModel
from scalewright.resunet import ShapeModel
from scalewright_workers.models import loading
from tests.stack import Worker
from tests.support import closed_block
from tests.workers.support import assert_identical, scalar, scattered_scenes

SCALE = 10_000


def queues_of_drawing(job):
    return scalar(
        "SELECT array_agg(queue) FROM tasks WHERE job_id = :id AND stage = 'draw'", id=job.id
    )


def test_the_operator_can_keep_the_network_to_the_gpu_queue(project, own_servers):
    environment = own_servers.environment | {"SCALEWRIGHT_SHAPES_QUEUE": "gpu"}
    with Worker(environment, concurrency=1):
        stored = project.imported(closed_block()[0])
        plain = project.generalised(stored, scale=SCALE)
        shaped = project.generalised(stored, scale=SCALE, shape_model=loading.shipped("resunet"))
    assert (queues_of_drawing(plain), queues_of_drawing(shaped)) == (["cpu"], ["gpu"])


@pytest.mark.usefixtures("worker")
def test_a_split_job_and_its_update_give_the_librarys_map(project):
    buildings, roads = scattered_scenes(2, count=5)
    stored, shipped = (
        [project.imported(it) for it in (buildings, roads)],
        loading.shipped("resunet"),
    )
    plain = project.generalised(*stored, scale=SCALE)
    job = project.generalised(*stored, scale=SCALE, shape_model=shipped, previous=plain)
    blocks = job.outputs["summary"]["blocks"]
    assert blocks["redone"] == blocks["total"]
    assert job.outputs["summary"]["changes"]["added"] > 0
    assert len(queues_of_drawing(job)) > 1
    assert set(queues_of_drawing(job)) == {"cpu"}
    assert ModelUsed(**job.outputs["shape_model"]) == shipped
    recorded = scalar("SELECT shape_model_sha256 FROM results WHERE job_id = :id", id=job.id)
    assert recorded == shipped.sha256

    fewer = buildings.drop(index=3)
    update = project.generalised(
        project.imported(fewer), stored[1], scale=SCALE, shape_model=shipped, previous=job
    )
    assert update.outputs["summary"]["blocks"]["redone"] < blocks["total"] / 4
    expected = project.expected(fewer, roads, scale=SCALE, shape_model=ShapeModel.load())
    assert_identical(project.result(update), expected)


@pytest.mark.usefixtures("worker")
def test_both_models_can_steer_one_job(project):
    layers = closed_block()
    job = project.generalised(
        *map(project.imported, layers),
        scale=SCALE,
        operator_model=loading.shipped("operators"),
        shape_model=loading.shipped("resunet"),
    )
    models = {"operator_model": OperatorModel.load(), "shape_model": ShapeModel.load()}
    assert_identical(project.result(job), project.expected(*layers, scale=SCALE, **models))
    assert job.outputs["model"]["sha256"] == loading.shipped("operators").sha256
