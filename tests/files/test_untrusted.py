"""A stranger's file must not reach another path or an address, nor exhaust the machine."""

import json
import os
import sqlite3
import struct
import subprocess
import sys
import tempfile
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import pyarrow as pa
import pytest
import shapely
from pyproj import CRS

from scalewright.errors import InputError
from scalewright.files import open_layer, read_buildings
from tests.files.saving import SAMPLE, SUFFIXES, save, save_geojson, save_parquet

SQUARE = shapely.box(0, 0, 9, 9)
PRELUDE = """
import sys, pyogrio, pyproj, pytest
from scalewright.errors import InputError
from scalewright.files import *
"""


@pytest.fixture
def listener():
    """A server on this computer that notes each request."""

    class Noting(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Noting) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def run(code, *arguments, **variables):
    """In a process of its own, since sealing cannot be undone."""
    environment = {key: value for key, value in os.environ.items() if "proxy" not in key.lower()}
    command = [sys.executable, "-c", PRELUDE + code, *map(str, arguments)]
    subprocess.run(command, check=True, timeout=120, env=environment | variables)


def sizes(path, **options):
    with open_layer(path, "buildings", **options) as stream:
        return [len(batch.wkb) for batch in stream]


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def register(table):
    return f"""
        INSERT INTO gpkg_contents (table_name, data_type) VALUES ('{table}', 'features');
        INSERT INTO gpkg_geometry_columns VALUES ('{table}', 'geometry', 'POLYGON', 3067, 0, 0);
    """


def save_with_hidden_links(url, path):
    crs = {"type": "link", "padding": {}, "properties": {"href": url}}
    collection = json.loads(save_geojson([{}], path, crs=crs).read_text())
    collection["features"][0]["geometry"]["crs"] = crs
    path.write_text(json.dumps(collection))
    return path


def test_a_hidden_link_is_not_followed_and_gdal_is_left_as_it_was(listener, tmp_path):
    ours = save_with_hidden_links(f"{listener.url}/ours", tmp_path / "a.geojson")
    theirs = save_with_hidden_links(f"{listener.url}/theirs", tmp_path / "b.geojson")
    code = """
assert len(read_buildings(sys.argv[1])) == 1
with pytest.raises(InputError, match="not a result"):
    read_result(sys.argv[1])
pyogrio.read_info(sys.argv[2])
"""
    run(code, ours, theirs)
    assert set(listener.requests) == {"/theirs"}


@pytest.mark.parametrize("variable", ["no_proxy", "http_proxy", "GDAL_HTTP_PROXY"])
def test_a_sealed_process_has_no_network(listener, tmp_path, variable):
    code = """
seal()
seal()
pyogrio.read_info(sys.argv[1])
url = sys.argv[2]
prefixes = "", "/vsicurl/", "/vsicurl_streaming/", "/vsicurl?url="
for name in *(prefix + url for prefix in prefixes), "/vsis3/a/b":
    with pytest.raises(pyogrio.errors.DataSourceError):
        pyogrio.read_info(name)
assert not pyproj.network.is_network_enabled()
"""
    run(
        code,
        save_with_hidden_links(listener.url, tmp_path / "a.geojson"),
        f"{listener.url}/a.fgb",
        PROJ_NETWORK="ON",
        AWS_S3_ENDPOINT=listener.url,
        AWS_NO_SIGN_REQUEST="YES",
        AWS_VIRTUAL_HOSTING="FALSE",
        **{variable: "*" if variable == "no_proxy" else listener.url},
    )
    assert listener.requests == []


def test_a_sealed_process_has_our_formats_and_no_others(houses, tmp_path):
    code = """
seal()
assert set(pyogrio.list_drivers()) == {
    "GPKG", "FlatGeobuf", "GeoJSON", "ESRI Shapefile", "OpenFileGDB", "OSM"
}
for path in sys.argv[2:]:
    assert len(houses := read_buildings(path)) >= 3
for suffix in "gpkg", "fgb", "geojson", "parquet":
    write_layer(houses, f"{sys.argv[1]}/out.{suffix}", layer="houses")
"""
    run(code, tmp_path, SAMPLE, *(save(houses, tmp_path / f"a{suffix}") for suffix in SUFFIXES))
    assert [len(read_buildings(path)) for path in tmp_path.glob("out.*")] == [3] * 4


def test_a_view_is_read_except_in_a_sealed_process(houses, tmp_path):
    view, endless, usual = (save(houses, tmp_path / f"{name}.gpkg") for name in "abc")
    execute(view, "CREATE VIEW v AS SELECT fid, geom AS geometry FROM a;" + register("v"))
    execute(
        endless,
        "CREATE VIEW spatial_ref_sys AS WITH RECURSIVE r(geometry) AS "
        "(SELECT NULL UNION ALL SELECT * FROM r) SELECT * FROM r;" + register("spatial_ref_sys"),
    )
    execute(usual, "CREATE VIEW spatial_ref_sys AS SELECT * FROM gpkg_spatial_ref_sys")
    assert len(read_buildings(view, layer="v")) == 3
    code = """
seal()
assert len(read_buildings(sys.argv[1])) == 3
for path in sys.argv[2:]:
    with pytest.raises(InputError, match="SQL view"):
        read_buildings(path)
"""
    run(code, usual, view, endless)


@pytest.mark.parametrize(
    "module",
    ["VirtualOGR('{}.shp')", "VirtualShape('{}', UTF-8, 3067)", "VirtualDbf('{}.dbf', UTF-8)"],
)
def test_a_virtual_table_reads_no_other_file(houses, tmp_path, module):
    private = save(houses, tmp_path / "private.shp").with_suffix("")
    path = save(houses, tmp_path / "town.gpkg")
    sql = f"CREATE VIRTUAL TABLE v USING {module.format(private)}".replace("'", "''")
    execute(
        path,
        register("v") + "PRAGMA writable_schema = ON;"
        f"INSERT INTO sqlite_master VALUES ('table', 'v', 'v', 0, '{sql}')",
    )
    with pytest.raises(InputError, match="no such module"):
        read_buildings(path, layer="v")


def test_sqlite_that_is_no_geopackage_is_refused(houses, tmp_path):
    houses.to_file(tmp_path / "town.sqlite")
    with pytest.raises(InputError, match=r"town\.gpkg"):
        read_buildings((tmp_path / "town.sqlite").rename(tmp_path / "town.gpkg"))


def test_a_signature_does_not_disguise_a_file_that_points_to_another(houses, tmp_path):
    other = save(houses, tmp_path / "other.gpkg")
    (tmp_path / "town.fgb").write_text(
        'fgb\x03fgb\x01<OGRVRTDataSource><OGRVRTLayer name="other">'
        f"<SrcDataSource>{other}</SrcDataSource></OGRVRTLayer></OGRVRTDataSource>"
    )
    with pytest.raises(InputError, match="another format"):
        read_buildings(tmp_path / "town.fgb")


def test_a_geodatabase_may_not_be_a_folder_of_something_else(houses, tmp_path):
    save(houses[["floors", "geometry"]], tmp_path / "town.gdb" / "town.tab")
    with pytest.raises(InputError, match="another format"):
        read_buildings(tmp_path / "town.gdb")


@pytest.mark.parametrize("name", [".\n./private.gpkg", "..\\private.gpkg"])
def test_a_name_that_gdal_would_take_for_another_is_refused(houses, tmp_path, name):
    path = tmp_path / "upload" / name
    path.parent.mkdir(parents=True)
    path.write_bytes(save(houses, tmp_path / "private.gpkg").read_bytes())
    with pytest.raises(InputError, match="rename"):
        read_buildings(path)


@pytest.mark.parametrize(
    "text",
    [
        "+init={}:a",
        "init = {}:a type=crs",
        "+proj=utm +zone=7 +ellps=GRS80 +nadgrids={}",
        "+proj=utm +zone=7 +ellps=GRS80 +geoidgrids=@null,{}",
    ],
)
def test_a_crs_may_not_name_a_file(houses, tmp_path, text):
    (tmp_path / "private").write_text("<a> +proj=utm +zone=7 +ellps=GRS80 <>")
    text = text.format(tmp_path / "private")
    with pytest.raises(InputError, match="not followed"):
        read_buildings(save(houses, tmp_path / "a.fgb"), crs=text)
    with pytest.raises(InputError, match="not followed"):
        read_buildings(save_parquet({"geometry": [SQUARE.wkb]}, tmp_path / "a.parquet", text))


def test_a_crs_within_a_file_may_not_name_a_file(houses, tmp_path):
    (tmp_path / "private").write_text("<a> +proj=utm +zone=7 +ellps=GRS80 <>")
    crs = {"type": "name", "properties": {"name": f"+init={tmp_path}/private:a"}}
    escaped = save_geojson([{}], tmp_path / "a.geojson", crs=crs)
    escaped.write_text(escaped.read_text().replace("init", "\\u0069nit"))
    gridded = CRS(f"+proj=utm +zone=7 +ellps=GRS80 +nadgrids={tmp_path}/private")
    houses = houses.set_crs(gridded, allow_override=True)
    for path in (
        escaped,
        *(save(houses, tmp_path / f"a.{end}") for end in ("gpkg", "fgb", "parquet")),
    ):
        with pytest.raises(InputError, match="not followed"):
            read_buildings(path)


def test_proj_s_own_files_and_words_that_look_alike_are_no_threat(tmp_path):
    rows = [{"note": "init=3, definit=/", "url": "https://example.org/?init=/"}]
    assert len(read_buildings(save_geojson(rows, tmp_path / "a.geojson"))) == 1
    path = save_parquet({"geometry": [SQUARE.wkb]}, tmp_path / "a.parquet")
    assert read_buildings(path, crs="+proj=merc +ellps=GRS80 +nadgrids=@null").crs.is_projected


def test_a_tag_cannot_add_settings():
    with pytest.raises(InputError, match="cannot be an OpenStreetMap tag"):
        sizes(SAMPLE, tags=["name\ncomputed_attributes=x"])


def test_members_stay_within_the_scratch_folder(houses, tmp_path):
    private = save(houses[:1], tmp_path / "private.fgb")
    link = ZipInfo("link.fgb")
    link.external_attr = 0o120777 << 16
    with ZipFile(tmp_path / "link.zip", "w") as zipped:
        zipped.writestr(link, str(private))
    with pytest.raises(InputError, match="not a valid FlatGeobuf"):
        read_buildings(tmp_path / "link.zip")

    content = save(houses, tmp_path / "town.fgb").read_bytes()
    for name in str(private), f"../../../../../..{private}", "..\\..\\private.fgb":
        with ZipFile(tmp_path / "a.zip", "w") as zipped:
            zipped.writestr(name, content)
        assert len(read_buildings(tmp_path / "a.zip")) == 3
        assert len(read_buildings(private)) == 1


@pytest.mark.parametrize(
    "members",
    [
        {"in/town.gpkg": b"text"},
        {"town.shp": b"\0\0\x27\x0a"},
        {"new!.fgb": b"fgb\x03fgb"},
        {"town.geojson": b"{"},
        {"town.parquet": b"PAR1"},
        {"town": b"", "town/a.fgb": b""},
        {"a.parquet": b"PAR1", "in/a.parquet": b"PAR1"},
    ],
)
def test_errors_do_not_reveal_the_scratch_folder(tmp_path, members):
    with ZipFile(tmp_path / "a.zip", "w") as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    with pytest.raises(InputError, match=r"a\.zip") as caught:
        read_buildings(tmp_path / "a.zip")
    message = str(caught.value).replace(f"{tmp_path}/", "")
    assert tempfile.gettempdir() not in message
    assert "scalewright-" not in message


@pytest.mark.parametrize(
    ("names", "size", "method", "problem"),
    [
        (["a"], 2_000_000, ZIP_DEFLATED, "limit is 0.001 GB"),
        (range(10_001), 0, ZIP_DEFLATED, "10,001 files"),
        (["a/" * 1500 + "a"], 0, ZIP_DEFLATED, "deep"),
        (["a"], 1, ZIP_BZIP2, "Deflate"),
    ],
)
def test_a_zip_bomb_is_refused_unopened(tmp_path, names, size, method, problem):
    with ZipFile(tmp_path / "a.zip", "w", method) as zipped:
        for name in names:
            zipped.writestr(str(name), bytes(size))
    with pytest.raises(InputError, match=problem):
        sizes(tmp_path / "a.zip", max_unpacked_gb=0.001)


@pytest.mark.parametrize(
    ("claim", "problem"), [({"file_size": 10}, "Bad CRC"), ({"flag_bits": 1}, "password")]
)
def test_a_member_that_cannot_be_unpacked_as_declared_is_refused(tmp_path, claim, problem):
    with ZipFile(tmp_path / "a.zip", "w", ZIP_DEFLATED) as zipped:
        zipped.writestr("a.fgb", bytes(2_000_000))
        for name, value in claim.items():
            setattr(zipped.getinfo("a.fgb"), name, value)
    with pytest.raises(InputError, match=problem):
        sizes(tmp_path / "a.zip")


@pytest.mark.parametrize("is_nested", [False, True])
def test_a_value_repeated_to_fill_the_memory_is_refused(tmp_path, is_nested):
    rows = 60_000
    notes = pa.DictionaryArray.from_arrays(np.zeros(rows, "int32"), ["x" * 500_000])
    if is_nested:
        notes = pa.ListArray.from_arrays(np.arange(rows + 1), notes)
    columns = {"note": notes, "geometry": pa.nulls(rows, pa.binary())}
    path = save_parquet(columns, tmp_path / "a.parquet", write_statistics=False, store_schema=False)
    assert path.stat().st_size < 100_000
    with pytest.raises(InputError, match=r"limit of 0\.1 GB"):
        sizes(path, max_unpacked_gb=0.1)


def test_countless_empty_rows_are_refused_unread(tmp_path):
    path = save_parquet({"geometry": pa.nulls(2_000_000, pa.binary())}, tmp_path / "a.parquet")
    with pytest.raises(InputError, match="limit"), open_layer(path, "roads", max_unpacked_gb=0.001):
        pytest.fail("It was opened.")


def test_parts_nested_without_end_are_unreadable_and_no_crash(tmp_path):
    nested = struct.pack("<BII", 1, 6, 1) * 500_000
    large = shapely.MultiPolygon([shapely.Point(0, 0).buffer(9, quad_segs=1000)])
    path = save_parquet({"geometry": [nested, large.wkb]}, tmp_path / "a.parquet")
    assert list(read_buildings(path).geometry) == [None, large]


def test_a_feature_with_too_many_vertices_is_named(houses, tmp_path):
    houses.loc[2, "geometry"] = houses.geometry[2].buffer(1)
    path = save(houses, tmp_path / "town.gpkg")
    with pytest.raises(InputError, match=r"Row 3 of .*town\.gpkg has 69 vertices.* limit is 5\."):
        sizes(path, batch_size=2, max_vertices=5)
    assert sizes(path, max_vertices=69) == [3]


@pytest.mark.parametrize("spelling", ['"type": "feature", ', '"Type": "Featur", ', ""])
def test_a_geojson_feature_is_not_lost_to_a_misspelt_type(tmp_path, spelling):
    # Long enough to span chunks, with text that looks like structure and other arrays of objects.
    rows = [{"note": '\\"}]{"features": [{\\' * 9, "features": [{}]}] * 6000
    path = save_geojson(rows, tmp_path / "a.geojson", links=[{}, {}])
    assert sizes(path) == [6000]
    path.write_text(path.read_text().replace('"type": "Feature", ', spelling, 2))
    with pytest.raises(InputError, match="2 of the 6,000 features"):
        sizes(path)
