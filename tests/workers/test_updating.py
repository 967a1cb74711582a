"""An update redoes little, and equals a full run."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from scalewright.errors import NotFoundError
from scalewright_workers import submitting
from tests.stack import wait_for
from tests.support import box, houses, streets
from tests.workers.support import assert_identical, comparable, helsinkis, scalar, scattered_scenes

pytestmark = pytest.mark.usefixtures("worker")


def shared_parts(first, second):
    return scalar(
        "SELECT count(*) FROM result_parts a JOIN result_parts b USING (part_id) "
        "WHERE a.job_id = :a AND b.job_id = :b",
        a=first.id,
        b=second.id,
    )


def test_only_the_changed_blocks_are_redone_and_the_changes_lead_to_the_new_map(project):
    buildings, roads = helsinkis(3)
    largest = buildings[buildings["id"].str.endswith("-0")].area.nlargest(3).index[::-1]
    edited = buildings.copy()
    edited.loc[largest[0], "geometry"] = shapely.buffer(edited.geometry[largest[0]], -6)
    edited.loc[largest[2], "building"] = "renamed"
    # Dropping a row renumbers the rest of a GeoPackage, which is no change to them.
    edited = edited.drop(largest[1]).sample(frac=1, random_state=0).reset_index(drop=True)
    old_file, new_file = (project.file_of(it, "gpkg") for it in (buildings, edited))
    first = project.generalised(project.imported(old_file), project.imported(roads, "roads"))
    edition = project.imported(new_file)
    update = project.generalised(edition, project.imported(roads, "roads"), previous=first)

    assert edition.edition == 2
    assert 1 <= update.outputs["summary"]["blocks"]["redone"] <= 3
    assert shared_parts(first, update) >= 8
    before, after = project.result(first), project.result(update)
    assert_identical(after, project.expected(new_file, roads))

    changes = gpd.read_parquet(project.download(update, "changes.parquet"))
    counts = changes["change"].value_counts().to_dict()
    assert counts == update.outputs["summary"]["changes"]
    assert set(counts) == {"added", "removed", "modified"}
    untouched = before.buildings[~before.buildings["building_id"].isin(changes["building_id"])]
    applied = pd.concat([untouched, changes[changes["change"] != "removed"].drop(columns="change")])
    pd.testing.assert_frame_equal(
        *(comparable(it).convert_dtypes().astype("str") for it in (applied, after.buildings))
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_chain_of_random_editions_equals_full_runs(project, seed):
    random = np.random.default_rng(seed)
    scenes = [scattered_scenes(10 * seed + k, count=3) for k in range(4)]
    buildings, roads = (
        pd.concat(
            it.assign(id=it["id"] + f"-{k}", geometry=it.translate(1500 * k, 0))
            for k, it in enumerate(layers)
        ).reset_index(drop=True)
        for layers in zip(*scenes, strict=True)
    )
    job = project.generalised(project.imported(buildings), project.imported(roads, "roads"))
    for edition in range(4):
        layer = (roads if edition % 2 else buildings).copy()
        gone, shifted = random.choice(layer.index, 2, replace=False)
        layer.loc[[shifted], "geometry"] = layer.loc[[shifted]].translate(*random.normal(0, 400, 2))
        layer = layer.drop(gone)
        buildings, roads = (buildings, layer) if edition % 2 else (layer, roads)
        job = project.generalised(
            project.imported(buildings), project.imported(roads), previous=job
        )
        assert_identical(project.result(job), project.expected(buildings, roads))
        blocks = job.outputs["summary"]["blocks"]
        assert blocks["redone"] < blocks["total"]


def test_a_road_that_closes_a_block_far_away_is_noticed(project):
    """Across a dead end the houses are of one block. Once the ring is closed, they are not."""
    buildings = houses(*(box(12 * k, y, 9, 9) for k in range(40) for y in (-16, 7)))
    ring = [(-6000, 0), (6000, 0), (6000, 6000), (-6000, 6000)]
    stored = project.imported(buildings)
    first = project.generalised(stored, project.imported(streets(ring)))
    closed = streets(ring, [ring[-1], ring[0]])
    update = project.generalised(stored, project.imported(closed), previous=first)
    assert [job.outputs["summary"]["blocks"]["total"] for job in (first, update)] == [1, 2]
    assert_identical(project.result(update), project.expected(buildings, closed))


def test_other_settings_redo_everything_and_no_change_redoes_nothing(project):
    buildings, roads = helsinkis(1)
    stored = project.imported(buildings), project.imported(roads)
    first = project.generalised(*stored)
    same = project.generalised(*stored, previous=first)
    smaller = project.generalised(*stored, previous=same, scale=50_000)
    assert same.outputs["summary"]["blocks"]["redone"] == 0
    assert gpd.read_file(project.download(same, "changes.gpkg")).empty
    assert_identical(project.result(smaller), project.expected(buildings, roads, scale=50_000))
    with pytest.raises(NotFoundError, match="not an update"):
        project.download(first, "changes.gpkg")


def test_an_update_outlives_the_result_that_it_shares_parts_with(project):
    def stored_rows():
        return scalar("SELECT (SELECT count(*) FROM result_features) + count(*) FROM networks")

    def dismiss(job):
        submitting.dismiss(project.id, job.id)
        wait_for(lambda: not scalar("SELECT count(*) FROM results WHERE job_id = :id", id=job.id))

    buildings, roads = helsinkis(2)
    at_start, stored_roads = stored_rows(), project.imported(roads)
    first = project.generalised(project.imported(buildings), stored_roads)
    update = project.generalised(project.imported(buildings[1:]), stored_roads, previous=first)
    assert shared_parts(first, update)
    dismiss(first)
    assert_identical(project.result(update), project.expected(buildings[1:], roads))
    dismiss(update)
    assert stored_rows() == at_start


def test_an_edition_in_another_crs_is_refused(project):
    buildings, _ = helsinkis(1)
    first = project.generalised(project.imported(buildings))
    update = project.submit(project.imported(buildings.to_crs(3857)), previous=first)
    assert "another CRS" in project.wait(update, "failed").message
