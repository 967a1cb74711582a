import json
import subprocess
import sys

import geopandas as gpd
import pytest
import shapely

from scalewright.errors import ScalewrightError
from scalewright.operators import write_labels
from scalewright_cli.operators import evaluating
from tests.operators.estates import estate, trees
from tests.support import CRS

DEFAULTS = {"workers": 1, "overwrite": True} | dict.fromkeys(
    ("urban", "urban_layer", "crs", "sample")
)


@pytest.fixture
def files(tmp_path):
    """Labels and a model in each of two folders, and land use in two layers."""
    for seed, folder in enumerate("ab"):
        write_labels(estate(seed), tmp_path / folder / "town.gpkg")
        trees(folder == "a").save(tmp_path / folder / "style.safetensors")
    for layer, east in (("buildings", 1_000), ("towns", 100)):
        land = gpd.GeoDataFrame(geometry=[shapely.box(0, 0, east, 500)], crs=CRS)
        land.to_crs(4326).to_file(tmp_path / "land.gpkg", layer=layer)


def test_files_of_one_name_are_told_apart(scalewright, files, tmp_path):
    run = scalewright(
        *("operators", "evaluate", "a/town.gpkg", "b/town.gpkg", "out/report.html", "--json"),
        *("--model", "a/style.safetensors", "--model", "b/style.safetensors"),
        *("--urban", "land.gpkg", "--urban-layer", "towns", "--workers", 1),
    )
    assert run.returncode == 0, run.stderr
    summary = json.loads(run.stdout)
    assert list(summary["labels"]) == ["a/town.gpkg", "b/town.gpkg"]
    assert list(summary["models"])[:2] == ["a/style.safetensors", "b/style.safetensors"]
    assert summary["protocols"]["all"]["by_land"]["urban"]["buildings"] == 128
    assert "b/town.gpkg" in (tmp_path / summary["files"][0]).read_text("utf-8")
    lines = list(evaluating.describe(summary))
    assert lines[4] == "All five operators, on all 512 buildings:"
    assert lines[5].startswith("  a/style.safetensors  mean MCC  0.")


@pytest.mark.parametrize(
    ("labels", "out", "options", "message"),
    [
        ("absent.gpkg", "report.pdf", {}, r"must end in \.html"),
        ("absent.gpkg", "old.html", {"overwrite": False}, "already exists"),
        ("old.html", "old.html", {}, "is an input"),
        ("a/town.gpkg", "new.html", {"urban_layer": "towns"}, "with --urban"),
        ("a/town.gpkg", "new.html", {"urban": "land.gpkg"}, "with --urban-layer: buildings"),
    ],
)
def test_mistakes_are_explained(files, tmp_path, labels, out, options, message):
    (tmp_path / "old.html").write_text("kept")
    options = DEFAULTS | options
    options["urban"] = options["urban"] and tmp_path / options["urban"]
    models = [tmp_path / "a/style.safetensors"]
    with pytest.raises(ScalewrightError, match=message):
        evaluating.evaluate([tmp_path / labels], models, tmp_path / out, **options)
    assert [it.read_text() for it in tmp_path.glob("*.html")] == ["kept"]


def test_a_missing_extra_gives_the_command_that_installs_it(tmp_path):
    script = (
        "import sys; sys.modules['xgboost'] = None; from scalewright_cli.app import main; main()"
    )
    command = [sys.executable, "-c", script, "operators", "evaluate", "town.gpkg", "report.html"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 2
    assert run.stderr.startswith("Error: Models need xgboost")
    assert 'pip install "scalewright[cpu]"' in run.stderr
