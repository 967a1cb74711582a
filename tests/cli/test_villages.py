import json
import sys

import geopandas as gpd
import pandas as pd
import pytest

from scalewright import villages
from scalewright.files import read_buildings
from scalewright_cli.app import main
from tests.villages import scenes


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """In this process, which has PyTorch loaded already. Gives the output, or else the error."""
    monkeypatch.chdir(tmp_path)

    def run(line, fails=False):
        monkeypatch.setattr(sys, "argv", ["scalewright", "villages", *line.split()])
        with pytest.raises(SystemExit) as ending:
            main()
        out, err = capsys.readouterr()
        assert ending.value.code == 2 * fails, err
        return err if fails else out

    return run


@pytest.fixture
def scene(tmp_path):
    drawn = scenes.scene(tmp_path / "scene.tif", [*scenes.STYLES[:2] * 4, None])
    drawn.villages.to_crs(4326).to_file(tmp_path / "both.gpkg", layer="plots")
    drawn.footprints.to_file(tmp_path / "both.gpkg", layer="houses")
    drawn.villages[["village_id", "style"]][:6].to_csv(tmp_path / "labels.csv", sep=";")
    return drawn


GIVEN = "--villages both.gpkg --villages-layer plots --footprints both.gpkg --layer houses"


def test_one_command_goes_from_imagery_to_the_report(command, scene, tmp_path):
    said = command(f"run scene.tif out --labels labels.csv {GIVEN} --resamples 10")
    assert "Classified 9 villages." in said
    assert {it.name for it in (tmp_path / "out").iterdir()} == {
        *("report.html", "villages.gpkg", "villages.csv", "network.gexf"),
        *("features.parquet", "styles.safetensors"),
    }
    found = gpd.read_file(tmp_path / "out/villages.gpkg", layer="villages").set_index("village_id")
    assert list(found.loc[["v6", "v7"], "style"]) == ["courtyard", "terrace"]
    assert found.loc["v8", "status"] == "no_buildings"
    assert "--overwrite" in command(f"run scene.tif out --labels labels.csv {GIVEN}", fails=True)

    channel = villages.StyleModel.load("out/styles.safetensors").card.channels[0]
    shown = "--imagery scene.tif --footprints both.gpkg --layer houses --picture patio.jpg"
    naming = "--model out/styles.safetensors --name patio"
    assert "(patio)" in command(f"channel out/features.parquet m{channel} {naming} {shown}")
    assert (tmp_path / "patio.jpg").read_bytes().startswith(b"\xff\xd8")
    assert villages.StyleModel.load("out/styles.safetensors").name_of(channel) == "patio"


def test_the_steps_run_one_by_one(command, scene, tmp_path):
    summary = json.loads(command(f"extract scene.tif f.parquet {GIVEN} --level p4 --json"))
    assert (summary["level"], summary["villages"], summary["without_buildings"]) == (4, 9, 1)
    said = command("fit f.parquet s.safetensors --label-column Style --resamples 10")
    assert "Learnt 2 styles from 8 labels." in said
    command(f"extract scene.tif g.parquet {GIVEN} --model s.safetensors")
    command("classify g.parquet villages.csv --model s.safetensors")
    assert list(pd.read_csv(tmp_path / "villages.csv")["style"][:8]) == list(scenes.STYLES[:2] * 4)
    command("report g.parquet out --model s.safetensors --clusters 2")
    assert "terrace" in (tmp_path / "out/report.html").read_text()


def test_detect_writes_what_the_library_finds(command, tmp_path):
    scenes.scene(tmp_path / "scene.tif", ["terrace", "courtyard"], across=2)
    summary = json.loads(command("detect scene.tif found.gpkg --least-score 0.05 --json"))
    expected = villages.detect(villages.open_imagery("scene.tif"), least_score=0.05)
    assert summary["buildings"] == len(expected) > 0
    assert set(read_buildings("found.gpkg")["id"]) == set(expected["id"])
    assert "Found 0 buildings" in command("detect scene.tif none.parquet --least-score 1")


def test_a_detector_is_fine_tuned_on_footprints(command, scene):
    given = "--footprints both.gpkg --layer houses --epochs 1"
    assert "Fine-tuned a detector" in command(f"train-detector scene.tif own.safetensors {given}")
    assert villages.Detector.load("own.safetensors").card.started_from


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run scene.tif out", "Give --labels"),
        ("run scene.tif out --labels labels.csv", "Labels need villages with ids"),
        (f"run scene.tif out --labels stray.csv {GIVEN}", "v99"),
        ("run scene.tif out --labels labels.csv --level 7", "level"),
        ("run scene.tif out --labels labels.csv --villages both.gpkg", "--villages-layer"),
        ("extract scene.tif features.gpkg", "GeoParquet"),
        ("train-detector scene.tif own.safetensors", "--footprints"),
        ("train-detector a.tif scene.tif --overwrite", "not a name for a model"),
    ],
)
def test_a_mistake_is_named_before_any_work(command, scene, tmp_path, line, cause):
    (tmp_path / "stray.csv").write_text("village,style\nv0,a\nv99,b\n")
    assert cause in command(line, fails=True)
    assert not (tmp_path / "out").exists()
