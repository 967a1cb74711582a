"""Detection and extraction through the queue, where each village is a task of its own."""

import shutil

import numpy as np
import pandas as pd
import pytest
import shapely

from scalewright.files import read_buildings
from scalewright.villages.detecting import detect
from scalewright.villages.extracting import extract
from scalewright.villages.imagery.opening import open_imagery
from scalewright.villages.parameters import DetectParameters, ExtractParameters
from scalewright_db import datasets, storage
from scalewright_db.connection import engine
from scalewright_workers import submitting
from scalewright_workers.inputs import DetectInputs, ExtractInputs, Extraction
from scalewright_workers.models import loading
from scalewright_workers.villages import storing
from tests.stack import wait_for
from tests.villages import scenes
from tests.workers.support import scalar

pytestmark = pytest.mark.usefixtures("worker")


@pytest.fixture
def scene(tmp_path):
    return scenes.scene(tmp_path / "valley.tif", scenes.STYLES)


def submit(project, imagery, villages=None, footprints=None, find_buildings=True, **parameters):
    extraction = Extraction(
        imagery=imagery.id,
        villages=villages and villages.id,
        footprints=footprints and footprints.id,
        detector=loading.shipped("detector"),
        find_buildings=find_buildings,
        parameters=ExtractParameters(**parameters),
    )
    return submitting.submit(project.id, ExtractInputs(extraction=extraction))


def assert_same(job, expected):
    found = storing.all_features(job.id)
    pd.testing.assert_frame_equal(found.villages, expected.villages)
    assert (found.recipe, sorted(found.notes)) == (expected.recipe, sorted(expected.notes))
    for name in ("over_buildings", "over_image"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-4)
    np.testing.assert_allclose(found.exciting["value"], expected.exciting["value"], atol=1e-4)


def test_points_that_crowd_one_another_are_extracted_as_in_one_call(project, scene):
    points = scene.points.assign(village_id=["Mill", "Ford", "Mill"])
    points.loc[3] = {"village_id": "Far", "geometry": shapely.Point(9_000, 9_000)}
    points, footprints = points.set_crs(scene.points.crs), scene.footprints.to_crs(4326)
    stored = [project.imported(scene.path, role="imagery")]
    stored += [project.imported(points, role="villages"), project.imported(footprints)]
    job = project.wait(submit(project, *stored, level="auto", radius_m=40))

    with open_imagery(scene.path) as imagery:
        assert_same(job, extract(imagery, points, footprints=footprints, level="auto", radius_m=40))
    parts = "SELECT count(*) FROM tasks WHERE job_id = :job AND queue = 'gpu' AND stage = 'extract'"
    assert scalar(parts, job=job.id) == 4


def test_each_chip_of_an_archive_is_a_village(project, tmp_path):
    for folder in ("a", "b"):
        scenes.chips(tmp_path / "chips" / folder, ["round"])
    archive = shutil.make_archive(tmp_path / "chips", "zip", tmp_path / "chips")
    stored = project.imported(tmp_path / archive, role="imagery")
    job = project.wait(submit(project, stored, find_buildings=False))

    with open_imagery(tmp_path / "chips") as imagery:
        assert_same(job, expected := extract(imagery, find_buildings=False))
    with engine().begin() as connection:
        assert datasets.ids_of(connection, stored.id) == ["a/v0", "b/v0"]
        one = storing.features_of(connection, project.id, job.id, "b/v0")
    np.testing.assert_allclose(one.over_image, expected.over_image[1:], atol=1e-4)


def test_detected_footprints_can_be_generalised_and_outlast_their_job(project, scene):
    inputs = DetectInputs(
        name="found",
        imagery=project.imported(scene.path, role="imagery").id,
        detector=loading.shipped("detector"),
        parameters=DetectParameters(least_score=0.05),
    )
    job = project.wait(submitting.submit(project.id, inputs))
    submitting.dismiss(project.id, job.id)
    with engine().begin() as connection:
        buildings = datasets.get(connection, project.id, "found")
    drawn = project.generalised(buildings)

    with open_imagery(scene.path) as imagery:
        expected = detect(imagery, least_score=0.05)
    found = read_buildings(project.download(buildings, "data.parquet"))
    assert drawn.outputs["summary"]["sources"] == len(found) == len(expected)
    assert shapely.hausdorff_distance(found.geometry, expected.geometry).max() < 0.5


def test_grouped_villages_and_all_else_go_with_a_dismissed_job(project, scene):
    imagery = project.imported(scene.path, role="imagery")
    footprints, grouping = project.imported(scene.footprints), {"gap_m": 8, "least_buildings": 3}
    job = project.wait(submit(project, imagery, None, footprints, **grouping))
    with open_imagery(scene.path) as opened:
        assert_same(job, extract(opened, footprints=scene.footprints, **grouping))
    cancelled = submit(project, imagery, None, footprints, **grouping)
    wait_for(lambda: project.job(cancelled).progress > 0)

    for each in (cancelled, job):
        submitting.dismiss(project.id, each.id)
        left = "SELECT count(*) FROM tasks WHERE job_id = :job AND done_at IS NULL"
        wait_for(lambda: not scalar(left, job=each.id))  # noqa: B023
        assert storage.size_of(storing.file_key(each.id, "features.parquet")) is None
        assert not scalar("SELECT count(*) FROM results WHERE job_id = :job", job=each.id)
    with engine().begin() as connection:
        assert len(datasets.listed(connection, project.id, limit=9)) == 2
        datasets.delete(connection, imagery)
