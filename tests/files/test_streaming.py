import datetime
import decimal
import json
import sqlite3
import struct
from contextlib import closing
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pytest
import shapely

from scalewright.errors import InputError
from scalewright.files import (
    GEOMETRY,
    TableStream,
    frame_of,
    open_layer,
    plain,
    read_buildings,
    read_result,
    stream_of,
    write_layer,
    write_result_tables,
    write_stream,
)
from scalewright.generalisation.attributes import merged, rule_columns
from tests.files.saving import SAMPLE, SUFFIXES, save, save_geojson, save_parquet

WRITABLE = [".gpkg", ".parquet", ".fgb", ".geojson"]
SQUARE = shapely.box(0, 0, 9, 9)
CIRCLE = struct.pack("<BII", 1, 10, 1) + struct.pack("<BII6d", 1, 8, 3, 0, 0, 20, 0, 0, 0)


def streamed(path, role="buildings", **options):
    with open_layer(path, role, **options) as stream:
        batches = list(stream)
    assert all(batch.attributes.schema == stream.schema for batch in batches)
    return stream, batches


def rows_of(path, **options):
    _, batches = streamed(path, batch_size=1, **options)
    return [row for batch in batches for row in batch.attributes.to_pylist()]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_batches_hold_what_is_read_whole(houses, tmp_path, suffix):
    houses = houses.assign(id=list("abc"), key=pd.array([None, None, 2**50 + 1], dtype="Int64"))
    path = save(houses, tmp_path / f"town{suffix}")
    whole = read_buildings(path)
    stream, batches = streamed(path, batch_size=2)

    assert [len(batch.attributes) for batch in batches] == [2, 1]
    assert (stream.count, stream.crs.to_epsg()) == (3, 3067)
    attributes = pa.concat_tables(plain(frame_of(batch.attributes)) for batch in batches)
    assert attributes == plain(whole.drop(columns="geometry"))
    assert attributes.schema == stream.schema
    wkb = pa.concat_arrays([batch.wkb for batch in batches])
    assert list(shapely.from_wkb(wkb.to_pylist())) == list(whole.geometry)


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".parquet"])
def test_no_rows_still_have_a_schema(houses, tmp_path, suffix):
    stream, batches = streamed(save(houses[:0], tmp_path / f"town{suffix}"))
    assert batches == []
    assert stream.schema.names[-2:] == ["name", "floors"]


@pytest.mark.parametrize("suffix", [".fgb", ".geojson", ".parquet"])
def test_no_attributes_still_have_rows(houses, tmp_path, suffix):
    path = save(houses[["geometry"]], tmp_path / f"town{suffix}")
    _, [batch] = streamed(path)
    assert frame_of(batch.attributes).shape == (3, 0)
    assert read_buildings(path).shape == (3, 1)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_role_follows_from_the_geometry(houses, streets, tmp_path, suffix):
    assert streamed(save(houses, tmp_path / f"a{suffix}"), None)[0].role == "buildings"
    stream, [batch] = streamed(save(streets, tmp_path / f"b{suffix}"), None)
    assert (stream.role, len(batch.wkb)) == ("roads", 1)


def test_an_extract_gives_buildings_unless_asked_and_further_tags():
    stream, batches = streamed(SAMPLE, None, tags=["addr:street"], batch_size=1000)
    assert (stream.role, stream.count, len(batches)) == ("buildings", None, 3)
    assert any(batch.attributes["addr:street"].drop_null() for batch in batches)
    assert streamed(SAMPLE, None, layer="roads")[0].role == "roads"


def test_the_wkb_is_that_of_the_repaired_geometry(tmp_path):
    big_endian = shapely.to_wkb(SQUARE, byte_order=0)
    unclosed = struct.pack("<BIII8d", 1, 3, 1, 4, 0, 0, 9, 0, 9, 9, 0, 9)
    measured = shapely.to_wkb(shapely.from_wkt("POINT ZM (1 2 3 4)"), flavor="iso")
    with_srid = shapely.to_wkb(shapely.set_srid(SQUARE, 3067), include_srid=True)
    nested_curve = struct.pack("<BII", 1, 7, 1) + CIRCLE
    unreadable = [None, b"", b"not geometry", big_endian[:30], CIRCLE[:20], nested_curve]
    blobs = [big_endian, unclosed, measured, with_srid, CIRCLE, *unreadable]
    _, [batch] = streamed(save_parquet({"geometry": blobs}, tmp_path / "odd.parquet"))

    assert list(shapely.from_wkb(batch.wkb.to_pylist())) == list(batch.geometries)
    assert batch.wkb[0].as_py() == shapely.from_wkb(big_endian).wkb
    assert batch.geometries[2].wkt == "POINT Z (1 2 3)"
    assert shapely.get_srid(shapely.from_wkb(batch.wkb[3].as_py())) == 0
    assert shapely.area(batch.geometries[:5]) == pytest.approx([81, 81, 0, 81, 314], rel=0.01)
    assert batch.wkb[5:].null_count == len(unreadable)


def test_geoarrow_is_read_without_its_boxes_or_row_numbers(houses, tmp_path):
    houses.loc[1, "geometry"] = None
    houses.assign(door=houses.centroid).set_axis([9, 4, 7]).to_parquet(
        tmp_path / "town.parquet",
        geometry_encoding="geoarrow",
        schema_version="1.1.0",
        write_covering_bbox=True,
    )
    stream, batches = streamed(tmp_path / "town.parquet", batch_size=2)
    assert stream.schema.names == ["name", "floors", "door"]
    assert [shape for batch in batches for shape in batch.geometries] == list(houses.geometry)
    assert batches[1].attributes["door"].to_pylist() == [houses.centroid[2].wkt]


def test_unsigned_ids_stay_numbers_if_all_of_them_fit(tmp_path):
    columns = {"small": pa.array([1, 2], "uint64"), "large": pa.array([1, 2**63], "uint64")}
    path = save_parquet(columns | {"geometry": [SQUARE.wkb] * 2}, tmp_path / "town.parquet")
    assert rows_of(path) == [{"small": 1, "large": "1"}, {"small": 2, "large": str(2**63)}]


def test_the_zone_of_a_time_column_is_that_of_all_its_rows(tmp_path):
    noon = "2020-01-02T12:00:00"
    rows = [
        {"naive": None, "local": None, "mixed": f"{noon}+02:00"},
        {"naive": noon, "local": f"{noon}+02:00", "mixed": f"{noon}+03:00"},
    ]
    last = rows_of(save_geojson(rows, tmp_path / "town.geojson"))[1]
    assert {name: value.isoformat() for name, value in last.items()} == {
        "naive": noon,
        "local": f"{noon}+02:00",
        "mixed": "2020-01-02T09:00:00+00:00",
    }


def test_nested_and_mixed_values_in_geojson_become_text(tmp_path):
    rows = [{"tags": {"ä": 1}, "uses": [1, 2], "mixed": 1}, {"mixed": "1.10"}]
    assert rows_of(save_geojson(rows, tmp_path / "town.geojson")) == [
        {"tags": '{"ä": 1}', "uses": "[1, 2]", "mixed": "1"},
        {"tags": None, "uses": None, "mixed": "1.10"},
    ]


def test_an_attribute_may_be_called_geometry(tmp_path):
    source = save_geojson([{"geometry": "gabled"}], tmp_path / "town.geojson")
    read = read_buildings(source)
    assert (read["geometry"][0], read.geometry[0]) == ("gabled", SQUARE)
    write_layer(read, tmp_path / "town.parquet", layer="town")
    assert rows_of(tmp_path / "town.parquet") == [{"geometry_1": "gabled"}]


def test_a_shapefile_that_declares_no_encoding_is_latin_1(houses, tmp_path):
    houses[:2].rename(columns={"name": "nimö"}).to_file(tmp_path / "town.shp", encoding="latin1")
    (tmp_path / "town.cpg").unlink()
    assert [row["nimö"] for row in rows_of(tmp_path / "town.shp")] == ["Pääposti", "Église"]
    (tmp_path / "town.cpg").write_text("UTF-8")
    with pytest.raises(InputError, match="encoding"):
        streamed(tmp_path / "town.shp")


def test_a_geopackage_s_fid_is_a_column_only_where_it_is_the_id(houses, tmp_path):
    path = save(houses.assign(fid=[7, 20, 31], OSM_ID=[1, 2, 3]), tmp_path / "a.gpkg")
    assert "fid" not in streamed(path)[0].schema.names
    assert read_buildings(path).index.to_frame().to_dict("list") == {"fid": [7, 20, 31]}
    assert list(read_buildings(path, id_column="FID")["fid"]) == [7, 20, 31]

    path = save(houses, tmp_path / "b.gpkg")
    assert "fid" in streamed(path)[0].schema.names
    assert "fid" not in streamed(path, id_column="name")[0].schema.names


@pytest.mark.parametrize("suffix", [".parquet", ".shp", ".geojson"])
def test_an_attribute_called_fid_is_always_kept(houses, tmp_path, suffix):
    path = save(houses.assign(fid=[7, 20, 31], id=list("abc")), tmp_path / f"town{suffix}")
    assert [row["fid"] for row in rows_of(path)] == [7, 20, 31]


@pytest.mark.parametrize(("suffix", "part"), [(".gpkg", ".gpkg"), (".shp", ".dbf")])
def test_damage_midway_is_an_error_and_not_the_end(houses, tmp_path, suffix, part):
    path = save(houses.iloc[np.zeros(3000, int)].reset_index(drop=True), tmp_path / f"a{suffix}")
    content = path.with_suffix(part).read_bytes()
    middle = len(content) // 2
    zeroed = content[:middle] + bytes(20_000) + content[middle + 20_000 :]
    path.with_suffix(part).write_bytes(zeroed if part == ".gpkg" else content[:middle])
    with pytest.raises(InputError, match="Cannot read"):
        streamed(path)


@pytest.mark.parametrize("count", [1, 9])
def test_a_geopackage_that_miscounts_its_rows_is_read_whole(houses, tmp_path, count):
    path = save(houses, tmp_path / "town.gpkg")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE gpkg_ogr_contents SET feature_count = ?", [count])
    assert len(rows_of(path)) == 3


def test_the_caller_s_own_errors_are_not_blamed_on_the_file(houses, tmp_path):
    path = save(houses, tmp_path / "town.gpkg")
    with pytest.raises(OSError, match="mine"), open_layer(path, None) as stream:
        raise OSError("mine")
    assert list(stream) == []


def test_dates_stay_dates_through_a_merging_rule(houses, tmp_path):
    days = [datetime.date(2020, 1, 2), None, datetime.date(1999, 1, 1)]
    write_layer(houses.assign(built=days), tmp_path / "a.gpkg", layer="a")
    read = read_buildings(tmp_path / "a.gpkg")
    [(rule, values)] = rule_columns(read, {"built": "min"}).values()
    earliest = merged(rule, values, np.arange(3), np.zeros(3, int), np.ones(3))
    assert plain(earliest.to_frame()).to_pylist() == [{"built": days[2]}]


def test_plain_types_depend_on_the_schema_alone():
    day = datetime.date(2020, 1, 2)
    table = pa.table(
        {
            "use": pa.array(["shop"]).dictionary_encode(),
            "few": pa.array([1], "uint32"),
            "many": pa.array([1], "uint64"),
            "price": [decimal.Decimal("1.10")],
            "opens": [datetime.time(9)],
            "names": [{"fi": ["ä"]}],
            "day": pa.array([day], pa.date64()),
            "height": [np.nan],
            "nothing": [None],
        }
    )
    [row] = plain(table).to_pylist()
    assert list(row.values()) == [
        "shop",
        1,
        "1",
        "1.10",
        "09:00:00",
        '{"fi": ["ä"]}',
        day,
        None,
        None,
    ]
    assert plain(table.schema.empty_table()).schema == plain(table).schema
    assert plain(frame_of(plain(table))) == plain(table)


@pytest.mark.parametrize("suffix", WRITABLE)
def test_a_result_is_written_from_batches(result, tmp_path, suffix):
    def row_by_row(table):
        stream = stream_of(table)
        rows = [batch.slice(row, 1) for batch in stream.batches for row in range(len(batch))]
        return replace(stream, batches=iter(rows))

    names = ["buildings", "lineage", "eliminated", "conflicts"]
    path = tmp_path / f"map{suffix}"
    write_result_tables(
        {name: row_by_row(getattr(result, name)) for name in names},
        path,
        scale=result.scale,
        specification=result.specification,
        notes=result.notes,
    )
    assert read_result(path).summary() == result.summary()


@pytest.mark.parametrize("suffix", WRITABLE)
def test_a_stream_that_fails_raises_its_own_error_and_leaves_no_file(houses, tmp_path, suffix):
    def failing():
        yield from stream_of(houses).batches
        raise LookupError("the database went away")

    with pytest.raises(LookupError, match="went away"):
        write_stream(
            replace(stream_of(houses), batches=failing()), tmp_path / f"a{suffix}", layer="a"
        )
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("suffix", WRITABLE)
def test_a_stream_may_have_no_batches(houses, tmp_path, suffix):
    table = TableStream(pa.schema({"id": pa.int64(), GEOMETRY: pa.binary()}), [], houses.crs, [])
    write_stream(table, tmp_path / f"a{suffix}", layer="a")
    read = read_buildings(tmp_path / f"a{suffix}")
    assert (len(read), read.crs) == (0, houses.crs)


@pytest.mark.parametrize("suffix", WRITABLE)
def test_a_local_time_keeps_its_offset(houses, tmp_path, suffix):
    built = pd.Timestamp("2020-07-01 12:00", tz="Europe/Helsinki")
    write_layer(houses.assign(built=built), tmp_path / f"a{suffix}", layer="a")
    assert rows_of(tmp_path / f"a{suffix}")[0]["built"].isoformat() == built.isoformat()


def test_other_programs_find_the_geometry_described(houses, tmp_path):
    write_layer(houses, tmp_path / "a.parquet", layer="a")
    assert gpd.read_parquet(tmp_path / "a.parquet").geom_equals(houses.geometry).all()
    geo = json.loads(pq.read_metadata(tmp_path / "a.parquet").metadata[b"geo"])["columns"]
    assert geo["geometry"]["geometry_types"] == ["Polygon"]
    assert geo["geometry"]["bbox"] == list(houses.total_bounds)

    write_layer(houses.set_geometry(houses.force_3d()), tmp_path / "a.gpkg", layer="a")
    assert pyogrio.read_info(tmp_path / "a.gpkg")["geometry_type"] == "Polygon Z"
