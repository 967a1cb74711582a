"""A database of each release opens whole, and its results can be updated."""

import gzip
import uuid

import psycopg
import pytest

from scalewright.errors import StateError
from scalewright.files import read_buildings, read_roads
from scalewright_db import (
    datasets,
    explanations,
    jobs,
    label_sets,
    labels,
    layers,
    migrating,
    models,
    results,
    village_labels,
)
from scalewright_db.connection import engine
from scalewright_db.settings import settings
from scalewright_workers.inputs import inputs_of
from scalewright_workers.villages import storing
from tests.stack import Worker
from tests.support import DATA
from tests.workers.support import Project, assert_identical


@pytest.fixture
def restore(project, own_servers, monkeypatch):
    """Opens and upgrades the database of a revision, and gives its project."""

    def opened(revision, edit=""):
        name = f"released_{uuid.uuid4().hex}"
        with psycopg.connect(own_servers.postgres.url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        url = own_servers.postgres.url.replace("@/scalewright", f"@/{name}")
        with psycopg.connect(url) as connection:
            connection.execute(gzip.decompress((DATA / f"database_{revision}.sql.gz").read_bytes()))
            connection.execute(edit)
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
    assert inputs_of(made["generalise"]).models == inputs_of(made["predict"]).models


def test_an_earlier_releases_result_keeps_its_model_from_deletion(restore):
    restore(
        "0002",
        "UPDATE public.jobs SET inputs = jsonb_set(inputs::jsonb, '{model}', "
        "(SELECT outputs::jsonb -> 'model' FROM public.jobs WHERE process = 'train')) "
        "WHERE process = 'predict'",
    )
    with engine().begin() as connection:
        [job] = jobs.listed(connection, 1, processes=["predict"], limit=9)
        with pytest.raises(StateError, match=f"Job {job.id} uses the model style@1"):
            models.delete(connection, models.get(connection, 1, "style"))


def test_explanations_and_the_shape_model_of_a_result(restore):
    restore("0003")
    with engine().begin() as connection:
        made = {job.process: job for job in jobs.listed(connection, 1, limit=9)}
        [record] = explanations.of_job(connection, made["explain"].id)
        evidence = layers.of_result(connection, record.job_id)["evidence"].whole(connection)
        model = models.get(connection, 1, "own")
        assert results.get(connection, made["generalise"].id).shape_model_sha256 == model.sha256
    assert (record.building, record.summary["about"], record.files[0]) == (
        "1",
        "shape",
        "figure.png",
    )
    assert evidence.set_index("role").geometry["footprint"].area == pytest.approx(84, 0.01)
    assert inputs_of(made["explain"]).models == inputs_of(made["generalise"]).models
    assert inputs_of(made["import-model"]).name == model.name


def test_villages_with_their_labels_features_and_styles(restore):
    restore("0004")
    with engine().begin() as connection:
        [job] = jobs.listed(connection, 1, processes=["report"], limit=9)
        tables = layers.of_result(connection, job.id)
        villages = tables["villages"].whole(connection).set_index("village_id")
        labels = village_labels.of_dataset(connection, datasets.get(connection, 1, "hamlets").id)
        features = storing.features_of(connection, 1, job.id, "v3")
        assert models.get(connection, 1, "styles").card["recipe"] == features.recipe.model_dump()
    assert tables.keys() == {"features", "villages", "regions", "edges"}
    assert {it["village_id"]: it["style"] for it in labels} == villages["label"].dropna().to_dict()
    assert len(labels) == 4
    assert (features.over_buildings.shape, features.villages["buildings"][0]) == ((1, 256), 3)
    assert inputs_of(job).fitting.name == "styles"
