"""Whatever is killed in the middle of a job, no building is lost or doubled."""

import os
import signal
import sys

import pytest

from tests.stack import Worker, family, wait_for
from tests.workers.conftest import SMALL_TASKS
from tests.workers.support import assert_identical, helsinkis, scalar

# The real worker, whose engine meets a bug on two buildings: an exception, and a crash.
FAULTY_WORKER = """
import os, signal
from scalewright_workers import worker
from scalewright_workers.generalising import drawing

def draw_map(survey, *rest, real=drawing.draw_map):
    ids, footprints = survey.ids, survey.sited
    drawn = set(ids.take(footprints.rows))
    if "crashes" in drawn:
        os.kill(os.getpid(), signal.SIGKILL)
    if "raises" in drawn:
        raise ArithmeticError
    return real(survey, *rest)

drawing.draw_map = draw_map
worker.run(["cpu"], 2)
"""


@pytest.fixture
def own_worker(own_servers):
    with Worker(own_servers.environment | SMALL_TASKS) as worker:
        yield worker


def kill_the_worker(worker, _):
    worker.kill()
    worker.start()


def stop_the_worker(worker, _):
    worker.stop()
    worker.start()


def kill_the_workers_processes(worker, _):
    for child in family(worker.pid)[1:]:
        os.kill(child.pid, signal.SIGKILL)


def kill_redis(_, servers):
    servers.redis.kill()
    servers.redis.start()


def kill_postgres(_, servers):
    servers.postgres.kill()
    servers.postgres.start()


def test_a_job_survives_each_in_turn(project, own_servers, own_worker):
    disasters = [
        kill_the_worker,
        kill_redis,
        kill_postgres,
        stop_the_worker,
        kill_the_workers_processes,
    ]
    buildings, roads = helsinkis(16)
    job = project.submit(project.imported(buildings), project.imported(roads))
    progress = 0.1
    for disaster in disasters:
        wait_for(lambda least=progress + 0.04: project.job(job).progress > least)
        disaster(own_worker, own_servers)
        progress = project.job(job).progress
        assert progress < 0.95, "The job was too quick for this test."
    job = project.wait(job)
    assert scalar("SELECT max(attempts) FROM tasks WHERE job_id = :id", id=job.id) > 1
    assert_identical(project.result(job), project.expected(buildings, roads))


def test_a_job_submitted_while_redis_is_down_runs_when_it_is_back(project, own_servers, own_worker):
    dataset = project.imported(helsinkis(1)[0])
    own_servers.redis.kill()
    try:
        job = project.submit(dataset)
    finally:
        own_servers.redis.start()
    assert project.wait(job).outputs["summary"]["sources"] == dataset.contents.count


def test_a_bad_block_is_reported_and_the_others_are_drawn(project, own_servers):
    buildings, roads = helsinkis(2)
    is_marked = buildings["id"].str.startswith("r4198-")
    buildings.loc[is_marked, "id"] = ["raises", "crashes"]
    command = [sys.executable, "-c", FAULTY_WORKER]
    with Worker(own_servers.environment | SMALL_TASKS, command=command):
        stored = project.imported(buildings), project.imported(roads)
        job = project.generalised(*stored)
        result = project.result(job)
    expected = project.expected(buildings, roads)

    failed = set(result.eliminated.query("reason == 'failed'")["source_id"])
    assert {"raises", "crashes"} <= failed
    assert len(failed) < len(buildings) / 4
    assert job.outputs["summary"]["blocks"]["failed"] == 2
    assert "failed on 2 of the blocks" in result.notes[-1]
    others = expected.lineage[~expected.lineage["source_id"].isin(failed)]
    assert set(result.buildings["building_id"]) == set(others["building_id"])

    with Worker(own_servers.environment | SMALL_TASKS):
        mended = project.generalised(*stored, previous=job)
        assert mended.outputs["summary"]["blocks"]["redone"] == 2
        assert_identical(project.result(mended), expected)
