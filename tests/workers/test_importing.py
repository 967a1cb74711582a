import datetime
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import scalewright_cli
from scalewright.errors import StateError
from scalewright.files import read_buildings
from scalewright.footprints import footprints_of
from scalewright.identity import identify
from scalewright_db import datasets, storage
from scalewright_db.connection import engine
from scalewright_workers import submitting
from tests.stack import wait_for
from tests.support import CRS, box, helsinki, houses
from tests.workers.support import assert_identical, scalar

pytestmark = pytest.mark.usefixtures("worker")


def test_every_value_and_geometry_comes_back(project):
    shapes = ["POLYGON Z ((0 0 1, 9 0 1, 9 9 2, 0 0 1))", "POINT (1 1)", "POLYGON EMPTY", None]
    features = houses(
        *shapely.from_wkt(shapes),
        id=[2**62 + k for k in range(4)],
        text=['"; DROP TABLE jobs; --', "\\ \n \0 é 家 \u2028", "", None],
        real=[0.1 + 0.2, -np.inf, 1e300, None],
        single=np.array([0.1, 3e38, 1e-30, 0], np.float32),
        flag=pd.array([True, False, None, True]),
        blob=[b"\0\xff", b"", None, b"x"],
        day=[datetime.date(1066, 10, 14), None, None, None],
        moment=pd.to_datetime(["2020-03-29 01:30:00.123456"] * 4).tz_localize("Europe/Berlin"),
        **{'odd "name"; %s': 1},
    )
    dataset = project.imported(features, role="buildings")
    back = read_buildings(project.download(dataset, "data.parquet"))
    pd.testing.assert_frame_equal(back, read_buildings(project.file_of(features)), check_exact=True)
    assert dataset.srid > 900_000


@pytest.mark.parametrize("ids", ["none", "constant", "clashing"])
def test_ids_that_clash_across_batches_are_those_of_the_library(project, ids):
    count = 70_000
    x = np.arange(count) * 20.0
    shapes = shapely.box(x % 5000, x // 5000 * 20, x % 5000 + 9, x // 5000 * 20 + 9)
    shapes[[1, 2, -1, -2]] = shapes[0]
    shapes[[5, -5]] = None
    features = gpd.GeoDataFrame({"use": np.arange(count) % 2}, geometry=shapes, crs=CRS)
    if ids != "none":
        features["id"] = pd.array(np.arange(count) * (ids == "clashing"), "Int64")
        features.loc[[0, 1, count - 1, 10, count - 10, 20], "id"] = [0, 0, 0, 10, 10, None]
    dataset = project.imported(features)

    footprints, _ = footprints_of(shapes, np.arange(count), features.crs)
    expected, notes = identify(read_buildings(project.file_of(features)), footprints, None)
    stored = scalar(
        f'SELECT array_agg(id ORDER BY "row") FROM {datasets.table_of(dataset.id).name}'
    )
    assert stored == expected.tolist()
    assert list(dataset.notes) == notes


def test_geometry_that_postgis_would_refuse_or_mislay_is_drawn_as_by_the_library(project):
    with np.errstate(invalid="ignore"):
        shapes = shapely.from_wkt(
            [
                "POLYGON ((0 0, 9 9, 0 0))",
                "POLYGON ((50 0, 90 0, 90 40, 50 40, 50 0), (60 9, 70 19, 60 9))",
                "MULTIPOLYGON (((0 0, NaN 0, 5 5, 0 0)), ((99 0, 139 0, 139 40, 99 40, 99 0)))",
                "POLYGON ((0 0, Inf 0, 5 5, 0 0))",
            ]
        )
    features = houses(*shapes, box(200, 0, 20, 20))
    result = project.result(project.generalised(project.imported(features)))
    expected = project.expected(features)
    assert result.summary() == expected.summary()
    assert set(result.buildings["building_id"]) == set(expected.buildings["building_id"])


def test_an_openstreetmap_extract_brings_its_roads(project):
    sample = Path(scalewright_cli.__file__).parent / "sample" / "kotka.osm.pbf"
    job = project.generalised(project.imported(sample, "kotka"))
    assert_identical(project.result(job), project.expected(sample, sample))


@pytest.mark.parametrize(
    ("spoil", "options", "cause"),
    [
        (lambda it: it.set_crs(None, allow_override=True), {}, "no coordinate reference system"),
        (lambda it: it.set_crs(4326, allow_override=True), {}, "probably wrong"),
        (lambda it: it, {"id_column": "ref"}, "no column 'ref'"),
        (lambda it: it.assign(id=it["id"] * 500), {}, "longer than 1,000 bytes"),
    ],
)
def test_unusable_data_fails_with_its_cause(project, spoil, options, cause):
    job = project.wait(project.submit_import(spoil(helsinki()[0]), **options), "failed")
    assert job.is_bad_input
    assert cause in job.message


def test_a_damaged_file_leaves_nothing_and_tells_no_path(project):
    tables = "SELECT count(*) FROM pg_tables"
    path, before = project.file_of(helsinki()[0], "gpkg"), scalar(tables)
    path.write_bytes(path.read_bytes()[:150_000])
    job = project.wait(project.submit_import(path), "failed")
    assert path.name in job.message
    assert "/" not in job.message
    assert scalar(tables) == before
    wait_for(lambda: storage.size_of(job.inputs["file"]["key"]) is None)


def test_a_data_set_is_deleted_only_once_no_job_uses_it(project):
    dataset = project.imported(helsinki()[0])
    job = project.generalised(dataset)
    with pytest.raises(StateError, match=str(job.id)), engine().begin() as connection:
        datasets.delete(connection, dataset)
    submitting.dismiss(project.id, job.id)
    with engine().begin() as connection:
        datasets.delete(connection, dataset)
    assert scalar("SELECT to_regclass(:name)", name=datasets.table_of(dataset.id).name) is None
    assert not scalar("SELECT count(*) FROM cells WHERE dataset_id = :id", id=dataset.id)
