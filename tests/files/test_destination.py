import pytest

from scalewright.errors import OutputError
from scalewright.files import check_destination, read_buildings, write_layer, write_result


def test_an_input_is_never_replaced_even_through_a_link(tmp_path):
    source, link = tmp_path / "town.gpkg", tmp_path / "link.gpkg"
    source.touch()
    link.hardlink_to(source)
    with pytest.raises(OutputError, match="is an input"):
        check_destination([link], overwrite=True, inputs=[source])


def test_a_sibling_file_counts_as_existing(result, tmp_path):
    (tmp_path / "map.lineage.fgb").touch()
    with pytest.raises(OutputError, match=r"map\.lineage\.fgb already exists"):
        write_result(result, tmp_path / "map.fgb")


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(OutputError, match="not a file"):
        check_destination([tmp_path], overwrite=True)


def test_a_file_is_not_a_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match="not a folder"):
        check_destination([tmp_path / "file" / "map.gpkg"])


def test_missing_folders_are_made(houses, tmp_path):
    write_layer(houses, tmp_path / "a/b/houses.gpkg", layer="houses")
    assert len(read_buildings(tmp_path / "a/b/houses.gpkg")) == 3


def test_the_journal_of_a_replaced_geopackage_goes_with_it(result, tmp_path):
    write_result(result, tmp_path / "map.gpkg")
    (tmp_path / "map.gpkg-wal").write_bytes(b"left by a GIS")
    write_result(result, tmp_path / "map.gpkg", overwrite=True)
    assert [file.name for file in tmp_path.iterdir()] == ["map.gpkg"]


def test_an_unknown_format_is_explained(result, tmp_path):
    with pytest.raises(OutputError, match=r"GeoPackage \(\.gpkg\)"):
        write_result(result, tmp_path / "map.shp")
