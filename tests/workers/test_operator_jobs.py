import json
import os
import signal
import zipfile

import pandas as pd
import pytest
import safetensors

import scalewright
from scalewright.api import ModelUsed
from scalewright.errors import InputError
from scalewright.files import read_buildings, read_roads
from scalewright.operators import OperatorModel, predict
from scalewright.operators.parameters import TrainParameters
from scalewright.specification import Specification
from scalewright_db import storage
from scalewright_workers import reserving, submitting
from scalewright_workers.inputs import LabelInputs, PredictInputs, TrainInputs
from scalewright_workers.models import loading
from tests.stack import family, wait_for
from tests.support import closed_block
from tests.workers.support import assert_identical, helsinkis, scalar, scattered_scenes

pytestmark = pytest.mark.usefixtures("worker")

MAP = {"scale": 25_000, "specification": Specification.default()}


def labelled(project):
    buildings, roads = closed_block()
    drawn = scalewright.generalise(buildings, roads=roads, scale=25_000).buildings
    source, target = project.imported(buildings), project.imported(drawn)
    inputs = LabelInputs(name="25k", source=source.id, target=target.id, **MAP)
    return inputs, project.wait(submitting.submit(project.id, inputs)).outputs["labels"]


def training(project, labels, **parameters):
    inputs = TrainInputs(name="style", labels=[labels], parameters=TrainParameters(**parameters))
    return submitting.submit(project.id, inputs)


def stored_history(job):
    """The rounds in the job's checkpoint."""
    key = f"{storage.uploads_of(job.id)}/checkpoints.zip"
    if storage.size_of(key) is None:
        return []
    with storage.local_copy(key, "it.zip") as path, zipfile.ZipFile(path) as archive:
        [name] = (it for it in archive.namelist() if it.endswith(".safetensors"))
        with safetensors.safe_open(archive.extract(name, path.parent), "numpy") as file:
            return json.loads(file.metadata()["history"])


def test_split_predictions_are_the_librarys(project):
    files = [project.file_of(it) for it in scattered_scenes(1, count=8)]
    buildings, roads = (project.imported(it).id for it in files)
    inputs = PredictInputs(
        buildings=buildings, roads=roads, model=loading.shipped("operators"), **MAP
    )
    job = project.wait(submitting.submit(project.id, inputs))
    assert scalar("SELECT count(*) FROM result_parts WHERE job_id = :id", id=job.id) > 1
    expected = predict(read_buildings(files[0]), roads=read_roads(files[1]), scale=25_000)
    found = read_buildings(project.download(job, "predictions.parquet"))
    pd.testing.assert_frame_equal(found.to_wkb(), expected.to_wkb(), check_exact=True)
    assert job.outputs["summary"]["notes"] == expected.attrs["notes"]


def test_an_update_never_keeps_what_another_model_drew(project):
    layers = helsinkis(1)
    stored = [project.imported(it) for it in layers]
    plain = project.generalised(*stored)
    steered = project.generalised(
        *stored, previous=plain, operator_model=loading.shipped("operators")
    )
    blocks = steered.outputs["summary"]["blocks"]
    assert blocks["redone"] == blocks["total"]
    expected = project.expected(*layers, operator_model=OperatorModel.load())
    assert_identical(project.result(steered), expected)
    recorded = scalar("SELECT model_sha256 FROM results WHERE job_id = :id", id=steered.id)
    assert recorded == loading.shipped("operators").sha256

    of_another_release = ModelUsed(name="shipped", sha256="0" * 64)
    job = project.submit(*stored, previous=steered, operator_model=of_another_release)
    assert "shipped model has changed" in project.wait(job, "failed").message


def test_a_killed_training_resumes_and_a_dismissed_one_leaves_nothing(project, worker):
    _, labels = labelled(project)
    job = training(project, labels, epochs=300)
    wait_for(lambda: "epoch" in project.job(job).message)
    for child in family(worker.pid)[1:]:
        os.kill(child.pid, signal.SIGKILL)
    before = stored_history(job)
    assert before
    wait_for(lambda: len(stored_history(job)) > len(before))
    # A round that was run again would have taken another time.
    assert stored_history(job)[: len(before)] == before
    assert 0 < project.job(job).progress < 1

    waiting = training(project, labels, kind="xgboost", epochs=1)
    wait_for(lambda: "gpu queue" in project.job(waiting).message)
    submitting.dismiss(project.id, job.id)
    assert project.wait(waiting).outputs["model"]["version"] == 1
    assert not stored_history(job)


def test_too_much_for_one_task_is_refused_at_once(project, monkeypatch):
    inputs, labels = labelled(project)
    for limit in ("MOST_LABELLED", "MOST_TRAINED_ON"):
        monkeypatch.setattr(reserving, limit, 10)
    with pytest.raises(InputError, match="up to 10 features"):
        submitting.submit(project.id, inputs)
    with pytest.raises(InputError, match="up to 10 buildings"):
        training(project, labels)
