import csv
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from scalewright.errors import InputError, OutputError
from scalewright.files import check_table_name, is_result, write_table
from scalewright.lineage import LABELS
from scalewright.operators import label, read_labels, write_labels
from scalewright.threads import thread_pool
from tests.support import DATA, box, houses, streets

FORMATS = ("gpkg", "parquet", "fgb", "geojson")


def placed(features):
    return features.set_crs(25832, allow_override=True).assign(
        geometry=features.translate(500_000, 5_500_000).set_crs(25832, allow_override=True)
    )


def made_up_labels():
    shapes = [box(x, 10, 6, 6) for x in (300, 0, 200, 100)]
    source = placed(houses(*shapes, id=["007", "é", "=1+1", "-12"]))
    target = placed(houses(box(299, 9, 9, 9), shapes[1], box(99, 14, 9, 9), id=["a", "b", "c"]))
    return label(source, target, roads=placed(streets([(-50, 0), (350, 0)])), scale=25_000)


@pytest.fixture(scope="module")
def labels():
    return made_up_labels()


def resaved(labels, folder, change=lambda table: table, change_roads=lambda roads: roads):
    """As a GIS exports it: without metadata, and under a layer name of its own."""
    path = folder / "edited.gpkg"
    change(labels.buildings.assign(scale=labels.scale)).to_file(path, layer="edited")
    change_roads(labels.roads).to_file(path, layer="Roads")
    return path


@pytest.mark.parametrize("extension", FORMATS)
def test_labels_come_back_as_they_were(labels, tmp_path, extension):
    path = tmp_path / f"labels.{extension}"
    labels = replace(labels, notes=("A note.",))
    assert sorted(write_labels(labels, path)) == sorted(tmp_path.iterdir())
    again = read_labels(path)
    pd.testing.assert_frame_equal(again.buildings, labels.buildings)
    pd.testing.assert_frame_equal(again.roads, labels.roads)
    assert (again.scale, again.notes) == (25_000, ("A note.",))
    first = gpd.read_parquet(path) if extension == "parquet" else gpd.read_file(path, layer=0)
    assert first["enlargement"].tolist() == [True, False, False, True]
    assert not is_result(path)
    with pytest.raises(OutputError, match="--overwrite"):
        write_labels(labels, path)


@pytest.mark.parametrize("extension", FORMATS)
def test_gaps_and_a_lack_of_roads_come_back_too(labels, tmp_path, extension):
    table = labels.buildings.astype(dict.fromkeys(LABELS, "boolean"))
    table.loc[0, "enlargement"] = table["typification"] = pd.NA
    table.loc[1, "geometry"] = None
    table["typification"] = table["typification"].astype("boolean")
    labels = replace(labels, buildings=table, roads=labels.roads[:0])
    write_labels(labels, path := tmp_path / f"labels.{extension}")
    again = read_labels(path)
    np.testing.assert_array_equal(again.truth(), labels.truth())
    assert "1 rows" in again.notes[-1]
    with thread_pool(1) as pool:
        assert again.survey(pool).left_out == {1: "no_geometry"}


@pytest.mark.parametrize(
    "typed",
    [
        [1, 0, None, 1],
        ["TRUE", "false", "", " True "],
        ["yes", "No", None, "y"],
        ["T", "f", "NULL", "1"],
    ],
)
def test_a_cartographers_booleans_are_understood(labels, tmp_path, typed):
    def edit(table):
        table = table.assign(elimination=typed, origin=["Anna", None, "", "key"], scale="1:25,000")
        return table.rename(columns=lambda name: name if name == "geometry" else name.upper())

    again = read_labels(resaved(labels, tmp_path, edit, lambda roads: roads.to_crs(4326)))
    np.testing.assert_array_equal(again.truth()[:, -1], [1, 0, np.nan, 1])
    assert again.summary()["origins"] == {"Anna": 1, "key": 1, "unstated": 2}
    assert (again.scale, again.roads.crs) == (25_000, again.buildings.crs)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda it: it.assign(aggregation="maybe"), "source 007 has 'maybe' for aggregation"),
        (lambda it: it.assign(aggregation=2), "has '2' for aggregation"),
        (lambda it: it.drop(columns="displacement"), "no column displacement"),
        (lambda it: it.drop(columns="scale"), "no column scale"),
        (lambda it: it.assign(scale=[25_000, 50_000] * 2), "25000 and 50000"),
        (lambda it: it.assign(scale="big"), "'big' is not a scale"),
        (lambda it: it[:0], "no rows"),
        (lambda it: it.set_geometry(it.centroid), "no polygons"),
    ],
)
def test_a_harmful_edit_is_explained(labels, tmp_path, edit, message):
    with pytest.raises(InputError, match=message):
        read_labels(resaved(labels, tmp_path, edit))


def test_lost_roads_are_never_taken_for_none(labels, tmp_path):
    write_labels(labels, tmp_path / "town.fgb")[1].unlink()
    with pytest.raises(InputError, match=r"town\.roads\.fgb beside it"):
        read_labels(tmp_path / "town.fgb")
    gpd.read_file(tmp_path / "town.fgb").to_file(tmp_path / "town.gpkg")
    with pytest.raises(InputError, match="layer named roads"):
        read_labels(tmp_path / "town.gpkg")
    with pytest.raises(InputError, match="no usable width_mm"):
        read_labels(resaved(labels, tmp_path, change_roads=lambda it: it.assign(width_mm=12.5)))


def test_format_1_opens_and_a_later_one_is_refused(labels, tmp_path):
    stored = read_labels(DATA / "labels_v1.gpkg")
    assert stored.buildings["source_id"].tolist() == ["007", "é", "=1+1", "-12"]
    assert stored.truth().sum(axis=0).tolist() == [2, 0, 0, 1, 1]
    assert (stored.scale, stored.roads["width_mm"].tolist()) == (25_000, [0.5])
    path = tmp_path / "later.gpkg"
    labels.buildings.to_file(path, layer_metadata={"scalewright_labels_format": "2"})
    with pytest.raises(InputError, match="format version 2"):
        read_labels(path)


def test_other_files_are_refused():
    with pytest.raises(InputError, match="does not hold labels"):
        read_labels(DATA / "result_v1.gpkg")


def test_csv_is_for_reading_in_a_spreadsheet(labels, tmp_path):
    write_labels(labels, path := tmp_path / "labels.CSV")
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["source_id"] for row in rows] == ["007", "é", "'=1+1", "-12"]
    assert [row["relation"] for row in rows] == ["1 to 1", "1 to 1", "1 to 0", "1 to 1"]
    assert "geometry" not in rows[0]
    with pytest.raises(InputError, match="no footprints or roads"):
        read_labels(path)


def test_a_table_keeps_its_order_and_an_unknown_format_is_refused(tmp_path):
    places = shapely.points(np.random.default_rng(0).uniform(0, 1e4, (50, 2)))
    write_table(houses(*places), path := tmp_path / "table.fgb", layer="table")
    assert gpd.read_file(path)["id"].tolist() == list(range(50))
    with pytest.raises(OutputError, match=r"CSV \(\.csv\)"):
        check_table_name("table.xlsx")
