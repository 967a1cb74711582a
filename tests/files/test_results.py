import datetime
import decimal
import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyogrio
import pytest

from scalewright.errors import InputError, OutputError
from scalewright.files import read_buildings, read_result, write_result
from tests.support import DATA

TABLES = ["buildings", "lineage", "eliminated", "conflicts"]
LOCAL_CRS = "+proj=tmerc +lon_0=24.123 +x_0=500000 +ellps=GRS80"


@pytest.fixture(params=[".gpkg", ".parquet", ".fgb", ".geojson"])
def out(request, tmp_path):
    return tmp_path / f"kylä.v2{request.param}"


def stored_buildings(result, out, **columns):
    write_result(replace(result, buildings=result.buildings.assign(**columns)), out)
    return read_result(out).buildings.sort_values("building_id")


def test_a_result_comes_back_as_it_was(result, out):
    written = write_result(result, out)
    assert sorted(written) == sorted(out.parent.iterdir())

    stored = read_result(out)
    assert stored.summary() == result.summary()
    assert stored.specification == result.specification
    assert stored.lineage.to_dict() == result.lineage.to_dict()
    buildings = stored.buildings.sort_values("building_id", ignore_index=True)
    assert buildings[result.buildings.columns].to_dict() == result.buildings.to_dict()
    assert stored.eliminated.geometry[0].equals(result.eliminated.geometry[0])
    assert stored.eliminated.geometry[0].has_z == (out.suffix != ".fgb")
    assert stored.eliminated.geometry[1] is None
    assert stored.eliminated.geometry[2].geom_type == "Point"
    assert buildings.crs == stored.eliminated.crs == stored.conflicts.crs == "EPSG:3067"


def test_empty_tables_are_written_too(result, out):
    empty = replace(result, **{name: getattr(result, name).iloc[:0] for name in TABLES})
    write_result(empty, out)
    assert read_result(out).summary() == empty.summary()


def test_extensions_may_be_upper_case(result, out):
    out = out.with_suffix(out.suffix.upper())
    write_result(result, out)
    assert read_result(out).summary() == result.summary()


def test_a_result_is_an_input_too(result, out):
    write_result(result, out)
    assert set(read_buildings(out)["building_id"]) == {"a", "b", "c"}


def test_awkward_column_names_survive(result, out):
    columns = {"fid": [9, 9, 1], "geom": list("xyz"), "NAME": list("klm"), "Geometry": list("pqr")}
    stored = stored_buildings(result, out, **columns)
    assert list(stored["fid"]) == [9, 9, 1]
    assert list(stored["geom"]) == list("xyz")
    assert list(stored["NAME_1"]) == list("klm")
    assert list(stored["Geometry_1"]) == list("pqr")
    assert list(stored["name"]) == list(result.buildings["name"])


def test_awkward_values_survive(result, out):
    stored = stored_buildings(
        result,
        out,
        lists=[["ä", 1], None, np.array([2, 3])],
        dicts=[{"a": np.int64(1)}, {}, None],
        mixed=[1, "two", None],
        key=pd.array([2**60 + 1, None, 5], dtype="Int64"),
        cell=np.array([2**60 + 1, 0, 5], dtype="uint64"),
        flag=pd.array([True, None, False], dtype="boolean"),
        built=pd.to_datetime(["2020-01-02 03:04", None, "1999-12-31 00:00"]),
        day=[datetime.date(2020, 1, 2), None, None],
        price=[decimal.Decimal("1.10"), None, None],
        use=pd.Categorical(["shop", None, "shop"]),
        nothing=None,
        entrance=result.buildings.centroid,
    )
    first, second, third = (row for _, row in stored.iterrows())
    nested = [first["lists"], third["lists"], first["dicts"]]
    if out.suffix != ".geojson":  # which holds JSON as it is
        nested = list(map(json.loads, nested))
    assert [list(nested[0]), list(nested[1]), nested[2]] == [["ä", 1], [2, 3], {"a": 1}]
    assert (first["mixed"], second["mixed"]) == ("1", "two")
    assert first["key"] == first["cell"] == 2**60 + 1
    assert (first["flag"], third["flag"]) == (True, False)
    assert first["built"] == pd.Timestamp("2020-01-02 03:04")
    assert str(first["day"]).startswith("2020-01-02")
    assert (first["price"], first["use"]) == ("1.10", "shop")
    assert first["entrance"].startswith("POINT")
    assert second[["lists", "key", "flag", "built", "day", "use", "nothing"]].isna().all()


def test_writing_leaves_the_result_unchanged(result, out):
    result.buildings["NAME"] = [[1], [2], [3]]
    before = result.buildings.copy()
    write_result(result, out)
    assert result.buildings.equals(before)


def test_a_crs_without_a_code_is_kept_or_refused(result, out):
    local = replace(result, buildings=result.buildings.to_crs(LOCAL_CRS))
    if out.suffix == ".geojson":
        with pytest.raises(OutputError, match="no EPSG code"):
            write_result(local, out)
    else:
        write_result(local, out)
        assert read_result(out).buildings.crs.equals(LOCAL_CRS)


def test_files_are_replaced_only_on_request(result, out):
    write_result(result, out)
    with pytest.raises(OutputError, match="--overwrite"):
        write_result(replace(result, scale=50_000), out)
    assert read_result(out).scale == 25_000
    write_result(replace(result, scale=50_000), out, overwrite=True)
    assert read_result(out).scale == 50_000


def test_a_failure_midway_leaves_the_old_result(result, out):
    written = write_result(result, out)
    with pytest.raises(AttributeError):
        write_result(replace(result, scale=50_000, conflicts=None), out, overwrite=True)
    assert read_result(out).scale == 25_000
    assert sorted(out.parent.iterdir()) == sorted(written)


def test_a_geopackage_has_four_layers_and_their_styles(result, tmp_path):
    out = tmp_path / "map.gpkg"
    write_result(replace(result, buildings=result.buildings.assign(geom=1)), out)
    assert set(pyogrio.list_layers(out)[:, 0]) == {*TABLES, "layer_styles"}
    styles = pyogrio.read_dataframe(out, layer="layer_styles").set_index("f_table_name")
    assert styles["useAsDefault"].all()
    assert styles["f_geometry_column"].to_dict() == {
        "buildings": "geom_1",
        "eliminated": "geom",
        "conflicts": "geom",
    }
    renderers = [ElementTree.fromstring(qml).find("renderer-v2") for qml in styles["styleQML"]]
    assert [renderer.get("attr") for renderer in renderers] == ["kind", None, None]


def test_a_newer_format_is_refused(result, tmp_path):
    out = tmp_path / "map.gpkg"
    write_result(result, out)
    with closing(sqlite3.connect(out)) as database, database:
        database.execute(
            "UPDATE gpkg_metadata SET metadata = replace(metadata, '_format\">1', '_format\">2')"
        )
    with pytest.raises(InputError, match="format version 2"):
        read_result(out)


def test_other_files_are_not_results(houses, out):
    houses.to_parquet(out) if out.suffix == ".parquet" else houses.to_file(out)
    with pytest.raises(InputError, match="not a result"):
        read_result(out)


def test_a_result_of_format_1_still_opens_whole():
    result = read_result(DATA / "result_v1.gpkg")
    assert result.buildings["use"].tolist() == ["shrine", "home"]
    assert sorted(result.lineage["source_id"]) == [0, 1, 2]
    assert result.eliminated["reason"].tolist() == ["no_geometry"]
    assert result.conflicts["cause"].tolist() == ["protected"]
    assert result.specification.buildings.protected == {"use": ["shrine"]}
