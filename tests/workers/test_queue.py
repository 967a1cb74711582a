import base64
import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from scalewright.errors import InputError, NotFoundError, StateError
from scalewright_db import tasks
from scalewright_db.connection import engine
from scalewright_db.settings import settings
from scalewright_workers import broker, submitting
from scalewright_workers.inputs import ImportInputs, Link, Upload
from tests.stack import wait_for
from tests.support import box, houses
from tests.workers.support import Project, assert_identical, helsinkis, scalar

pytestmark = pytest.mark.usefixtures("worker")


@pytest.fixture
def large(project):
    """A job of a hundred tasks, of which the first few are done."""
    buildings, roads = helsinkis(16)
    job = project.submit(project.imported(buildings), project.imported(roads))
    wait_for(lambda: project.job(job).progress > 0.12)
    yield job
    submitting.dismiss(project.id, job.id)


def test_a_small_job_overtakes_a_large_one(project, large):
    project.generalised(project.imported(houses(box(0, 0, 9, 9))))
    assert project.job(large).progress < 0.6


def test_a_cancelled_job_stops_and_leaves_nothing(project, large):
    assert submitting.dismiss(project.id, large.id).status == "dismissed"
    wait_for(lambda: not broker.queue_length("cpu"))
    wait_for(lambda: not scalar("SELECT count(*) FROM tasks WHERE done_at IS NULL"))
    assert project.job(large).status == "dismissed"
    assert not scalar("SELECT count(*) FROM results WHERE job_id = :id", id=large.id)
    assert not scalar("SELECT count(*) FROM networks WHERE project_id = :id", id=project.id)
    owned = "SELECT part_id FROM result_parts"
    assert not scalar(f"SELECT count(*) FROM result_features WHERE part_id NOT IN ({owned})")


def test_messages_are_json_ids_and_may_arrive_many_times(project, large):
    with engine().begin() as connection:
        rows = connection.execute(tasks.tasks.select().filter_by(job_id=large.id)).all()
    broker.send([tasks.Task(it.id, it.stage, 0, it.queue, {}, -1, False) for it in rows] * 3)
    with redis.from_url(settings().redis_url) as client:
        message = json.loads(client.lindex(max(client.keys("scalewright:cpu*")), 0))
    arguments, *_ = json.loads(base64.b64decode(message["body"]))
    assert arguments in [[row.id, "cpu"] for row in rows]
    assert_identical(project.result(project.wait(large)), project.expected(*helsinkis(16)))


def test_a_resent_submission_makes_no_second_job(project):
    inputs = ImportInputs(file=Upload(key="uploads/none", filename="a.txt"), name="a")

    def send(digest, sender=project):
        return submitting.submit(sender.id, inputs, idempotency_key="k", request_digest=digest)

    with ThreadPoolExecutor(6) as pool:
        [job] = {job.id: job for job in pool.map(send, ["same"] * 6)}.values()
    with pytest.raises(StateError, match="different request"):
        send("other")
    assert send("same", Project.new(project.folder)).id != job.id


def test_a_job_may_use_only_its_projects_data_in_the_right_roles(project):
    buildings, roads = map(project.imported, helsinkis(1))
    stranger, job = Project.new(project.folder), project.generalised(buildings)
    with pytest.raises(NotFoundError):
        stranger.submit(buildings)
    with pytest.raises(NotFoundError):
        stranger.submit(stranger.imported(helsinkis(1)[0]), previous=job)
    with pytest.raises(NotFoundError):
        submitting.export(stranger.id, job.id, "map.gpkg")
    with pytest.raises(InputError, match="imported as roads"):
        project.submit(roads, buildings)
    with pytest.raises(NotFoundError):
        submitting.dismiss(project.id, uuid.uuid4())


def test_a_host_that_is_not_listed_is_not_fetched_from(project):
    inputs = ImportInputs(file=Link(href="http://files.invalid/town.gpkg"), name="town")
    with pytest.raises(InputError, match="SCALEWRIGHT_FETCH_HOSTS"):
        submitting.submit(project.id, inputs)
