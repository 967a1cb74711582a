"""A database of the first release opens whole, and its results can be updated."""

import gzip
import os

import psycopg
import pytest

from scalewright.files import read_buildings, read_roads
from scalewright_db import datasets, jobs, migrating
from scalewright_db.connection import engine
from scalewright_db.settings import settings
from tests.stack import Worker
from tests.support import DATA
from tests.workers.support import Project, assert_identical


@pytest.fixture
def restored(project, own_servers, monkeypatch):
    with psycopg.connect(own_servers.postgres.url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE released")
    url = os.environ["SCALEWRIGHT_DATABASE_URL"].replace("@/scalewright", "@/released")
    with psycopg.connect(url) as connection:
        connection.execute(gzip.decompress((DATA / "database_0001.sql.gz").read_bytes()))
    monkeypatch.setenv("SCALEWRIGHT_DATABASE_URL", url)
    settings.cache_clear()
    migrating.upgrade()
    with Worker({}):
        yield Project(1, project.folder)


def test_data_sets_results_and_changes(restored):
    with engine().begin() as connection:
        town, roads = (datasets.get(connection, 1, name) for name in ("town", "roads"))
        update, first = jobs.listed(connection, 1, processes=["generalise"], limit=9)
    files = [restored.download(it, "data.parquet") for it in (town, roads)]
    assert (town.edition, len(read_buildings(files[0])), len(read_roads(files[1]))) == (2, 10, 2)

    result = restored.result(first)
    assert result.summary().items() <= first.outputs["summary"].items()
    assert result.summary()["sources"] == 11
    assert str(result.buildings["built"].iloc[0]) == "1970-01-01"
    changes = read_buildings(restored.download(update, "changes.parquet"))
    assert len(changes) == sum(update.outputs["summary"]["changes"].values()) > 0

    again = restored.generalised(town, previous=update)
    assert_identical(restored.result(again), restored.expected(*files))
