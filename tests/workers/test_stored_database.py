"""A database of each release opens whole, and its results can be updated."""

import gzip

import psycopg
import pytest

from scalewright.files import read_buildings, read_roads
from scalewright_db import datasets, jobs, label_sets, labels, layers, migrating, models
from scalewright_db.connection import engine
from scalewright_db.settings import settings
from scalewright_workers.inputs import inputs_of
from tests.stack import Worker
from tests.support import DATA
from tests.workers.support import Project, assert_identical


@pytest.fixture
def restore(project, own_servers, monkeypatch):
    """Opens and upgrades the database of a revision, and gives its project."""

    def opened(revision):
        with psycopg.connect(own_servers.postgres.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE released_{revision}")
        url = own_servers.postgres.url.replace("@/scalewright", f"@/released_{revision}")
        with psycopg.connect(url) as connection:
            connection.execute(gzip.decompress((DATA / f"database_{revision}.sql.gz").read_bytes()))
        monkeypatch.setenv("SCALEWRIGHT_DATABASE_URL", url)
        settings.cache_clear()
        migrating.upgrade()
        return Project(1, project.folder)

    return opened


@pytest.fixture
def restored(restore):
    project = restore("0001")
    with Worker({}):
        yield project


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


def test_labels_corrections_models_and_predictions(restore):
    restore("0002")
    with engine().begin() as connection:
        label_set, model = label_sets.get(connection, 1, "25k"), models.get(connection, 1, "style")
        table = layers.of_labels(label_set).whole(connection).set_index("source_id")
        assert len(labels.roads_of(connection, label_set)) == 1
        made = {job.process: job for job in jobs.listed(connection, 1, limit=9)}
        predictions = layers.of_result(connection, made["predict"].id)["predictions"]
        assert list(predictions.whole(connection)["source_id"]) == list(table.index)
    assert (len(table), label_set.corrected) == (24, 1)
    assert list(table.loc[3, ["elimination", "origin"]]) == [True, "corrected"]
    assert model.card["taught"][0]["origins"]["corrected"] == 1
    assert inputs_of(made["train"]).labels == (label_set.id,)
    assert inputs_of(made["generalise"]).model == inputs_of(made["predict"]).model
