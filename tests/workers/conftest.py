import pytest

from tests.stack import Servers, Worker, named_in_environment
from tests.workers.support import Project

# So small that most blocks of a test lie at the edge of some task.
SMALL_TASKS = {"SCALEWRIGHT_TASK_SIZE": "60"}


@pytest.fixture(scope="session")
def own_servers():
    """Not those of the `stack` fixture, whose worker would take these jobs."""
    with Servers() as servers:
        yield servers


@pytest.fixture(scope="module")
def worker(own_servers):
    with Worker(own_servers.environment | SMALL_TASKS) as worker:
        yield worker


@pytest.fixture
def project(own_servers, tmp_path):
    with named_in_environment(own_servers):
        yield Project.new(tmp_path)
