from types import SimpleNamespace

import pytest

import scalewright
from tests import support
from tests.services.calling import Project


@pytest.fixture
def project(stack):
    """An empty project."""
    with Project(stack.url, stack.new_key()) as project:
        yield project


@pytest.fixture(scope="session")
def town(stack):
    """A project with Helsinki stored as "town", and a job that generalised it. Change neither."""
    buildings, roads = support.helsinki()
    with Project(stack.url, stack.new_key("helsinki")) as project:
        project.store(roads, "streets")
        dataset = project.store(buildings, "town", roads="streets")
        job = project.finished(project.generalise(buildings="town"))
        assert job["status"] == "successful", job["message"]
        yield SimpleNamespace(
            project=project,
            dataset=dataset,
            job=job["jobID"],
            buildings=buildings,
            roads=roads,
            result=scalewright.generalise(buildings, roads=roads, scale=25_000),
        )
