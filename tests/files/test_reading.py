import json
import math
import shutil
import struct
from zipfile import ZipFile

import geopandas as gpd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
import pytest
import shapely

from scalewright.errors import InputError
from scalewright.files import read_buildings, read_layer, read_roads
from tests.files.saving import SUFFIXES, save


def save_wkb(wkb, path):
    table = pa.table({"geom": [wkb]})
    pyogrio.write_arrow(table, path, geometry_name="geom", geometry_type="Unknown", crs="EPSG:3067")
    return path


def assert_same_houses(read, houses):
    read = read.sort_values("floors")
    assert list(read["name"]) == list(houses["name"])
    assert list(read.area) == pytest.approx(list(houses.area))
    assert read.crs.to_epsg() == 3067


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_reads_every_format(houses, tmp_path, suffix):
    path = save(houses, tmp_path / "mes données [1]" / f"bâti{suffix}")
    assert_same_houses(read_buildings(path), houses)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_extensions_may_be_upper_case(houses, tmp_path, suffix):
    save(houses, tmp_path / f"town{suffix}")
    for file in list(tmp_path.iterdir()):
        file.rename(file.with_name(file.name.upper()))
    assert_same_houses(read_buildings(tmp_path / f"TOWN{suffix.upper()}"), houses)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_empty_layer_is_read(houses, tmp_path, suffix):
    empty = houses.iloc[:0]
    path = tmp_path / f"town{suffix}"
    if suffix == ".gdb":
        empty[["geometry"]].to_file(path, driver="OpenFileGDB", geometry_type="MultiPolygon")
    else:
        save(empty, path)
    read = read_buildings(path)
    assert read.empty
    assert read.crs.to_epsg() == 3067


@pytest.mark.parametrize(
    ("inside", "root"),
    [("town.shp", "."), ("a/b/town.shp", "."), ("town.gdb", "."), ("town.gdb", "town.gdb")],
)
def test_reads_from_a_zip(houses, tmp_path, inside, root):
    save(houses, tmp_path / "content" / inside)
    archive = shutil.make_archive(tmp_path / "town", "zip", tmp_path / "content" / root)
    with ZipFile(archive, "a") as zipped:
        zipped.writestr("__MACOSX/._town.shp", "resource fork")
        zipped.writestr("metadata.json", "{}")
    assert_same_houses(read_buildings(archive), houses)


def test_files_of_one_name_in_a_zip_are_told_apart(houses, tmp_path):
    save(houses, tmp_path / "content/north/town.shp")
    save(houses[:1], tmp_path / "content/south/town.shp")
    archive = shutil.make_archive(tmp_path / "towns", "zip", tmp_path / "content")
    with pytest.raises(InputError, match=r"north/town\.shp/town"):
        read_buildings(archive)
    assert len(read_buildings(archive, layer="south/town.shp/town")) == 1


def test_a_zip_without_data_is_explained(tmp_path):
    with ZipFile(tmp_path / "a.zip", "w") as zipped:
        zipped.writestr("readme.txt", "hello")
    with pytest.raises(InputError, match="no layer"):
        read_buildings(tmp_path / "a.zip")


def test_the_only_fitting_layer_is_chosen(houses, streets, tmp_path):
    path = tmp_path / "town.gpkg"
    streets.to_file(path, layer="tiet")
    houses.to_file(path, layer="talot")
    assert (len(read_buildings(path)), len(read_roads(path))) == (3, 1)
    with pytest.raises(InputError, match="FILE:LAYER"):
        read_layer(path, "barrier")


def test_several_fitting_layers_need_a_name(houses, tmp_path):
    path = tmp_path / "town.gpkg"
    houses[:1].to_file(path, layer="parcels")
    houses.to_file(path, layer="talot")
    with pytest.raises(InputError, match=r"--layer: parcels \(Polygon\), talot \(Polygon\)"):
        read_buildings(path)
    with pytest.raises(InputError, match="no layer 'huts'"):
        read_buildings(path, layer="huts")
    assert len(read_buildings(path, layer="TALOT")) == 3

    houses[:2].to_file(path, layer="Buildings")
    assert len(read_buildings(path)) == 2


def test_crs_is_only_for_a_file_without_one(houses, tmp_path):
    path = save(houses, tmp_path / "town.shp")
    assert read_buildings(path, crs="EPSG:25832").crs.to_epsg() == 3067
    path.with_suffix(".prj").unlink()
    assert read_buildings(path).crs is None
    assert read_buildings(path, crs="25832").crs.to_epsg() == 25832
    with pytest.raises(InputError, match="not a known CRS"):
        read_buildings(path, crs="metres")


def test_projected_geojson_without_a_crs_is_not_taken_for_degrees(houses, tmp_path):
    path = tmp_path / "town.geojson"
    path.write_text(houses.set_crs(None, allow_override=True).to_json())
    assert read_buildings(path).crs is None
    assert read_buildings(path, crs="EPSG:3067").crs.to_epsg() == 3067
    path.write_text(houses.to_json(to_wgs84=True))
    assert read_buildings(path, crs="EPSG:3067").crs.is_geographic


@pytest.mark.parametrize("srid", [0, -1])
def test_a_geopackage_with_an_undefined_crs_has_none(houses, tmp_path, srid):
    houses.to_file(tmp_path / "town.gpkg", SRID=srid)
    assert read_buildings(tmp_path / "town.gpkg").crs is None


def test_curves_become_segments(tmp_path):
    circle = struct.pack("<BII", 1, 10, 1) + struct.pack("<BII6d", 1, 8, 3, 0, 0, 20, 0, 0, 0)
    read = read_buildings(save_wkb(circle, tmp_path / "round.gpkg"))
    assert read.area[0] == pytest.approx(math.pi * 100, rel=0.01)


def test_an_unclosed_ring_is_closed(tmp_path):
    ring = struct.pack("<BIII8d", 1, 3, 1, 4, 0, 0, 9, 0, 9, 9, 0, 9)
    assert read_buildings(save_wkb(ring, tmp_path / "open.gpkg")).area[0] == 81


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".parquet"])
def test_nothing_is_repaired_or_dropped(tmp_path, suffix):
    shapes = ["POLYGON ((0 0, 9 9, 9 0, 0 9, 0 0))", None, "POINT Z (1 2 3)"]
    features = gpd.GeoDataFrame(geometry=shapely.from_wkt(shapes), crs=3067)
    read = read_buildings(save(features, tmp_path / f"odd{suffix}"))
    assert list(shapely.to_wkt(read.geometry.to_numpy())) == shapes


def test_feature_ids_become_a_column(houses, tmp_path):
    houses.assign(fid=[7, 20, 31]).to_file(tmp_path / "town.gpkg")
    assert list(read_buildings(tmp_path / "town.gpkg")["fid"]) == [7, 20, 31]

    collection = json.loads(houses.to_json())
    for feature, number in zip(collection["features"], [7, 20, 31], strict=True):
        feature["id"] = number
    (tmp_path / "town.json").write_text(json.dumps(collection))
    assert list(read_buildings(tmp_path / "town.json")["id"]) == [7, 20, 31]


def test_a_named_index_in_geoparquet_is_a_column(houses, tmp_path):
    path = save(houses.set_index("name"), tmp_path / "town.parquet")
    assert_same_houses(read_buildings(path), houses)


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".parquet"])
def test_long_integers_with_gaps_stay_exact(houses, tmp_path, suffix):
    keys = pd.array([2**60 + 1, None, 5], dtype="Int64")
    path = save(houses.assign(key=keys), tmp_path / f"town{suffix}")
    if suffix == ".parquet":  # as written by anything but pandas
        table = pq.read_table(path)
        pq.write_table(table.replace_schema_metadata({"geo": table.schema.metadata[b"geo"]}), path)
    assert read_buildings(path)["key"].array.equals(keys)


def test_a_shapefile_is_decoded_as_it_declares(houses, tmp_path):
    houses[:2].to_file(tmp_path / "town.shp", encoding="cp1252")
    assert list(read_buildings(tmp_path / "town.shp")["name"]) == ["Pääposti", "Église"]


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".parquet", ".fgb"])
def test_a_truncated_file_is_an_error(houses, tmp_path, suffix):
    path = save(houses, tmp_path / f"town{suffix}")
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.9)])
    with pytest.raises(InputError, match="Cannot read"):
        read_buildings(path)


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".zip", ".osm.pbf"])
def test_a_file_that_points_to_another_is_not_followed(houses, tmp_path, suffix):
    other = save(houses, tmp_path / "other.gpkg")
    path = tmp_path / f"town{suffix}"
    path.write_text(
        f'<OGRVRTDataSource><OGRVRTLayer name="other"><SrcDataSource>{other}</SrcDataSource>'
        "</OGRVRTLayer></OGRVRTDataSource>"
    )
    with pytest.raises(InputError, match="town"):
        read_buildings(path)


def test_unusable_paths_are_explained(houses, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read_buildings(tmp_path / "missing.gpkg")
    (tmp_path / "town.dxf").touch()
    with pytest.raises(InputError, match=r"GeoPackage \(\.gpkg\)"):
        read_buildings(tmp_path / "town.dxf")
    path = save(houses, tmp_path / "town.gpkg").rename(tmp_path / "new!.gpkg")
    with pytest.raises(InputError, match="rename"):
        read_buildings(path)


def test_plain_parquet_is_explained(tmp_path):
    pd.DataFrame({"x": [1]}).to_parquet(tmp_path / "table.parquet")
    with pytest.raises(InputError, match="geo metadata"):
        read_buildings(tmp_path / "table.parquet")


def test_a_crs_given_as_a_link_is_refused(tmp_path, houses):
    crs = {"type": "link", "properties": {"href": "town.prj", "type": "esriwkt"}}
    (tmp_path / "town.geojson").write_text(json.dumps(houses.to_geo_dict() | {"crs": crs}))
    with pytest.raises(InputError, match="as a link"):
        read_buildings(tmp_path / "town.geojson")


def test_a_row_without_geometry_spoils_no_other_in_flatgeobuf(tmp_path):
    shapes = [shapely.box(0, 0, 5, 5), None, shapely.box(9, 9, 20, 20), None]
    gpd.GeoDataFrame(geometry=shapes, crs=3067).to_file(tmp_path / "a.fgb", SPATIAL_INDEX="NO")
    assert read_buildings(tmp_path / "a.fgb").geometry.tolist() == shapes


def test_a_ring_of_three_points_gets_a_fourth(tmp_path):
    texts = [
        "POLYGON ((0 0, 9 9, 0 0{}))",
        "MULTIPOLYGON (((0 0, 9 0, 9 9, 0 0), (0 0, 5 1, 0 0{})))",
    ]
    shapes = shapely.from_wkt([text.format("") for text in texts])
    gpd.GeoDataFrame(geometry=shapes, crs=3067).to_parquet(tmp_path / "a.parquet")
    found = read_buildings(tmp_path / "a.parquet").geometry.to_wkt().tolist()
    assert found == [text.format(", 0 0") for text in texts]
