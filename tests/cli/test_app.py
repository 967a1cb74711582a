import json
import subprocess
import sys

import geopandas as gpd
import pytest

from scalewright import __version__
from scalewright.files import read_result
from scalewright.specification import Specification

ROADS = ("--roads-layer", "streets")


def test_version(scalewright):
    assert scalewright("--version").stdout == f"scalewright {__version__}\n"


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "scalewright_cli", "generalise", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "numba", "matplotlib"}
    assert "FILE[:LAYER]=WIDTH_MM" in done.stdout


def test_the_printed_specification_is_the_default(scalewright, tmp_path):
    (tmp_path / "map.toml").write_text(scalewright("spec").stdout)
    assert Specification.load(tmp_path / "map.toml") == Specification.default()


def test_generalising_cures_the_faults_that_check_finds(scalewright, street, tmp_path):
    before = scalewright("check", "town.gpkg", "--scale=25k", "--id-column=ref", *ROADS)
    assert before.returncode == 1
    assert "[bold]" in before.stdout

    done = scalewright(
        *("generalise", "town.gpkg", "map.gpkg", "--scale=1:25,000", "--id-column=ref", *ROADS),
        *("--picture=map.png", "--json"),
    )
    assert done.returncode == 0, done.stderr
    summary, stored = json.loads(done.stdout), read_result(tmp_path / "map.gpkg")
    assert summary.items() >= stored.summary().items()
    assert summary["files"] == ["map.gpkg", "map.png"]
    assert {*stored.lineage["source_id"], *stored.eliminated["source_id"]} == set(street["ref"])
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")

    after = scalewright("check", "map.gpkg", "--scale=25000", "--roads=town.gpkg", *ROADS)
    assert after.returncode == 0
    assert after.stdout.startswith("No faults")


def test_check_writes_every_fault_and_heeds_barriers(scalewright, street, tmp_path):
    check = ("check", "town.gpkg", "--scale=10k", "--json")
    assert json.loads(scalewright(*check).stdout)["faults"] == {}
    summary = json.loads(
        scalewright(*check, "--barrier=town.gpkg:streets=1.2", "--out=faults.geojson").stdout
    )
    faults = gpd.read_file(tmp_path / "faults.geojson")
    assert summary["faults"] == faults["fault"].value_counts().to_dict()
    assert (len(faults), len(summary["examples"])) == (len(street), 3)


def test_options_reach_the_engine(scalewright, street, tmp_path):
    street.to_file(tmp_path / "houses.shp")
    (tmp_path / "houses.prj").unlink()
    (tmp_path / "map.toml").write_text("[legibility]\nmin_side = 0.6\n")
    command = ("generalise", "houses.shp", "map.parquet", "--scale=25000")
    assert "--crs" in scalewright(*command).stderr

    options = ("--crs=EPSG:3067", "--spec=map.toml", "--operators=enlargement", "--workers=2")
    done = scalewright(*command, *options)
    assert done.stdout.startswith("8 footprints became 8 buildings at 1:25,000"), done.stderr
    buildings = read_result(tmp_path / "map.parquet").buildings
    assert set(buildings["operators"]) == {"enlargement"}
    assert buildings.area.min() == pytest.approx(15**2, rel=0.1)


def test_the_demo_can_be_repeated(scalewright, tmp_path):
    first, second = (json.loads(scalewright("demo", "--json").stdout) for _ in range(2))
    assert first["sources"] == 2219
    assert first["operators"]["displacement"] > 0
    assert first | {"seconds": 0} == second | {"seconds": 0}
    assert {file.name for file in (tmp_path / "demo").iterdir()} == {"kotka.gpkg", "kotka.png"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("town.gpkg map.gpkg --scale big", "write it like 25000"),
        ("town.gpkg map.gpkg --scale 25k --operators blur", "simplification"),
        ("[/red].gpkg map.gpkg --scale 25k", "[/red].gpkg does not exist"),
        ("town.gpkg map.gpkg --scale 25k --roads town.gpkg", "--roads-layer"),
        ("town.gpkg ./town.gpkg --scale 25k --overwrite", "is an input"),
        ("missing.gpkg town.gpkg --scale 25k", "--overwrite"),
        ("missing.gpkg map.gpkg --scale 25k --picture map.jpg", "end in .png"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(
    scalewright, street, tmp_path, arguments, message
):
    done = scalewright("generalise", *arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    [line] = done.stderr.splitlines()
    assert message in line
    assert [file.name for file in tmp_path.iterdir()] == ["town.gpkg"]
