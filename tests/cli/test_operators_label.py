import json

import geopandas as gpd
import pytest

from scalewright import generalise
from scalewright.errors import OutputError
from scalewright.files import write_result
from scalewright.operators import read_labels
from scalewright.operators.parameters import LabelParameters
from scalewright_cli.inputs import InputFiles
from scalewright_cli.operators import labelling

TOWN = ("--scale", "25k", "--layer", "houses", "--roads-layer", "streets")


@pytest.fixture
def label(scalewright):
    return lambda *arguments: scalewright("operators", "label", "town.gpkg", *arguments, *TOWN)


def in_process(target, out):
    files, parameters = InputFiles(target.with_name("town.gpkg")), LabelParameters(scale=25_000)
    return labelling.label(files, target, None, parameters, out, overwrite=True)


def test_a_layer_of_points_and_polygons_is_labelled(label, street, tmp_path):
    symbols = [*street.centroid[:3], *street.geometry[3:7]]
    target = gpd.GeoDataFrame({"Origin": street["ref"][:7]}, geometry=symbols, crs=street.crs)
    target.to_crs(4326).to_file(tmp_path / "map.gpkg", layer="symbols")
    gpd.read_file(tmp_path / "town.gpkg", layer="rail").to_file(tmp_path / "map.gpkg", layer="rail")
    run = label("map.gpkg", "labels.fgb", "--id-column", "ref", "--key", "origin")
    assert run.returncode == 0, run.stderr
    assert "Labelled 8 of 8 buildings for 1:25,000" in run.stdout
    assert "geometry 1, key 7" in run.stdout
    labels = read_labels(tmp_path / "labels.fgb")
    assert labels.buildings["source_id"].tolist() == street["ref"].tolist()
    assert labels.buildings["elimination"].tolist() == [False] * 7 + [True]
    assert len(labels.roads) == 1


def test_a_result_gives_engine_made_labels_and_is_never_replaced(label, street, tmp_path):
    write_result(generalise(street, scale=25_000, id_column="ref"), tmp_path / "map.parquet")
    summary = json.loads(label("map.parquet", "labels.csv", "--id-column", "ref", "--json").stdout)
    assert (summary["origins"], summary["files"]) == ({"engine": 8}, ["labels.csv"])
    with pytest.raises(OutputError, match="is an input"):
        in_process(tmp_path / "map.parquet", tmp_path / "map.lineage.parquet")


def test_the_destination_is_checked_before_any_reading(tmp_path):
    with pytest.raises(OutputError, match=r"labels\.xlsx"):
        in_process(tmp_path / "missing.gpkg", tmp_path / "labels.xlsx")
