"""However the ground is divided among tasks, the queue gives what the command gives."""

import datetime

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from scalewright import Barrier, Specification, __version__
from scalewright_workers.inputs import BarrierInput
from tests.support import box, helsinki, houses, streets
from tests.workers.support import assert_identical, scalar, scattered_scenes

pytestmark = pytest.mark.usefixtures("worker")


def count_tasks(job, stage):
    sql = "SELECT count(*) FROM tasks WHERE job_id = :id AND stage = :stage"
    return scalar(sql, id=job.id, stage=stage)


@pytest.mark.parametrize("extension", ["gpkg", "parquet", "fgb", "geojson"])
def test_a_town_in_each_format(project, extension):
    buildings, roads = (project.file_of(layer, extension) for layer in helsinki())
    job = project.generalised(project.imported(buildings), project.imported(roads))
    assert count_tasks(job, "draw") > 3
    assert_identical(project.result(job, extension), project.expected(buildings, roads, extension))
    assert job.outputs["software_version"] == __version__
    assert job.outputs["specification"] == Specification.default().model_dump(mode="json")


@pytest.mark.parametrize(("seed", "scale"), [(1, 10_000), (2, 25_000), (3, 50_000), (4, 100_000)])
def test_awkward_scenes_with_every_kind_of_rule(project, seed, scale):
    buildings, roads = scattered_scenes(seed)
    random = np.random.default_rng(seed)
    shapes = buildings.geometry.to_numpy().copy()
    shapes[:20] = shapes[random.choice(len(shapes), 20)]
    shapes[20:30] = shapely.geometrycollections(shapes[random.choice(len(shapes), (10, 2))])
    shapes[30:34] = [None, shapely.Point(5, 5), shapely.Polygon(), shapely.box(0, 0, 9e4, 9e4)]
    buildings = buildings.assign(
        geometry=shapes,
        use=random.choice(["house", "church", "shed", None], len(shapes), p=[0.8, 0.05, 0.1, 0.05]),
        flats=pd.array(random.choice([1, 2, 5, None], len(shapes)), "Int64"),
        height=random.uniform(3, 30, len(shapes)),
        floors=random.integers(1, 3, len(shapes)),
        built=datetime.date(1970, 1, 1),
        kind='a "name" of\nours',
    )
    rules = {"flats": "sum", "height": "mean", "use": "list", "floors": "common", "built": "min"}
    specification = Specification.default(
        buildings={
            "protected": {"use": ["church"]},
            "keep_apart": {"use": ["shed"]},
            "attributes": rules,
        }
    )
    options = {"scale": scale, "specification": specification}
    job = project.generalised(project.imported(buildings), project.imported(roads), **options)
    assert_identical(project.result(job), project.expected(buildings, roads, **options))


def test_buildings_in_degrees_with_roads_and_a_lake_in_other_systems(project):
    buildings, roads = helsinki()
    lake = gpd.GeoDataFrame(
        geometry=[shapely.box(*buildings.total_bounds).centroid.buffer(150)], crs=roads.crs
    )
    buildings, lake = buildings.to_crs(4326), lake.to_crs(3857)
    roads = roads.assign(highway=roads["highway"].replace("primary", "boulevard"))
    barrier = BarrierInput(features=project.imported(lake, role="barrier").id, width_mm=0.4)
    operators = ("simplification", "enlargement", "elimination")
    job = project.generalised(
        project.imported(buildings),
        project.imported(roads),
        barriers=[barrier],
        operators=operators,
    )
    expected = project.expected(
        buildings, roads, barriers=[Barrier(lake, 0.4)], operators=operators
    )
    assert "boulevard" in expected.notes[0]
    assert_identical(project.result(job), expected)


def test_a_network_of_many_tiles(project):
    random = np.random.default_rng(0)
    roads = streets(*random.uniform(0, 12_000, (25, 3, 2)))
    places = shapely.line_interpolate_point(
        random.choice(roads.geometry.to_numpy(), 1500), random.uniform(size=1500), normalized=True
    )
    corners = shapely.get_coordinates(places) + random.normal(0, 25, (1500, 2))
    buildings = houses(*(box(x, y, 14, 10) for x, y in corners))
    roads = roads.set_geometry(roads.segmentize(1.0))
    job = project.generalised(project.imported(buildings), project.imported(roads))
    assert count_tasks(job, "faces") > 3
    assert_identical(project.result(job), project.expected(buildings, roads))


def test_a_roadless_ribbon_through_many_tasks_is_one_block(project):
    buildings = houses(*(box(20 * k, 900 * np.sin(k / 60), 12, 9) for k in range(600)))
    job = project.generalised(project.imported(buildings))
    assert count_tasks(job, "draw") >= 10
    assert job.outputs["summary"]["blocks"] == {"total": 1, "failed": 0, "redone": 1}
    assert_identical(project.result(job), project.expected(buildings))


def test_no_buildings_and_no_drawn_roads(project):
    buildings, roads = houses(box(0, 0, 9, 9))[:0], streets([(0, 0), (9, 9)], highway="path")
    job = project.generalised(project.imported(buildings), project.imported(roads, role="roads"))
    assert_identical(project.result(job, "gpkg"), project.expected(buildings, roads, "gpkg"))


def test_roads_that_are_far_off_are_remarked_on(project):
    buildings, roads = houses(box(0, 0, 9, 9)), streets([(9e4, 0), (9e4, 9)])
    job = project.generalised(project.imported(buildings), project.imported(roads))
    assert "No road lies near" in job.outputs["summary"]["notes"][0]


def test_jobs_with_the_same_roads_share_their_street_blocks(project):
    buildings, roads = helsinki()
    stored = project.imported(buildings)
    first, again, other_scale = (
        project.generalised(stored, project.imported(roads, "roads"), scale=scale)
        for scale in (25_000, 25_000, 100_000)
    )
    assert [count_tasks(job, "faces") for job in (first, again, other_scale)] == [1, 0, 1]
    assert_identical(project.result(again), project.result(first))


def test_a_rule_that_does_not_fit_the_data_fails_the_job_with_its_cause(project):
    specification = Specification.default(buildings={"protected": {"listed": ["yes"]}})
    job = project.submit(project.imported(helsinki()[0]), specification=specification)
    job = project.wait(job, "failed")
    assert job.is_bad_input
    assert "names the column 'listed'" in job.message
