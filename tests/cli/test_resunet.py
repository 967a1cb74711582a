import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from scalewright.errors import ScalewrightError
from scalewright.resunet import ShapeModel
from scalewright_cli.app import app
from tests.resunet.copier import copier, hamlet
from tests.resunet.outlines import porched_village


@pytest.fixture
def run(tmp_path, monkeypatch):
    """In this process, since each new one would spend seconds on loading PyTorch."""
    monkeypatch.chdir(tmp_path)
    pair = hamlet("=")
    pair.source.to_file("source.gpkg")
    pair.target.to_crs(4326).to_parquet("target.parquet")
    copier().save("copier.safetensors")

    def run(line):
        words = line.replace("MAPS", "source.gpkg target.parquet").split()
        return CliRunner().invoke(app, words, catch_exceptions=False)

    return run


def test_a_model_is_trained_on_several_places_and_fine_tuned(run, tmp_path):
    for layer, frame in zip(("old", "new"), porched_village(24, 0), strict=True):
        frame.to_file(f"{layer}.gpkg")
    done = run(
        "resunet train old.gpkg new.gpkg MAPS m.safetensors --scale 10k "
        "--width 4 --epochs 2 --boundary-weight 0.5 --start-from copier.safetensors --workers 1"
    )
    assert "100% of resunet: epoch 2" in done.stderr
    assert "source.gpkg to target.parquet: 18 buildings, 6 merged, 3 with a" in done.stdout
    card = ShapeModel.load("m.safetensors").card
    assert (card.architecture.width, card.parameters.boundary_weight) == (4, 0.5)
    assert (len(card.taught), len(card.started_from)) == (2, 1)
    assert not list(tmp_path.glob(".*"))


def test_evaluate_prints_every_stage_and_writes_every_target(run):
    line = "resunet evaluate MAPS --model copier.safetensors -d 2"
    rows = [" ".join(it.split()) for it in run(f"{line} --out scores.csv").stdout.splitlines()]
    assert rows[1] == "All (15) Merged (3) With holes (3)"
    assert rows[4].startswith("Network alone")
    assert rows[4].endswith("0.9375 0.7500")
    means = json.loads(run(f"{line} --json").stdout)["groups"]["all"]["scores"]
    assert pd.read_csv("scores.csv")["final_iou"].mean() == pytest.approx(means["final"]["iou"])


def test_a_study_takes_a_result_of_the_engine_for_its_target(run, tmp_path):
    run("generalise source.gpkg map.gpkg --scale 10k")
    done = run("explain-study source.gpkg map.gpkg s.html --model copier.safetensors --samples 1")
    assert "Studied 1 of 18 buildings" in done.stdout
    assert "engine-made" in done.stderr
    assert "source.gpkg to map.gpkg" in (tmp_path / "s.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("resunet train MAPS --scale 10k --overwrite", "last the model"),
        ("resunet train MAPS old.shp --scale 10k --overwrite", "not a name for a"),
        ("resunet train MAPS copier.safetensors --scale 10k", "already exists"),
        ("resunet train MAPS MAPS m --scale 10k", "named twice"),
        ("resunet train MAPS m --scale 10k --roads c --roads d", "--roads once"),
        ("resunet train MAPS m --scale 10k", "at least 20"),
        ("resunet evaluate MAPS -d 0", "greater than or equal to 1"),
        ("resunet evaluate MAPS --operators displacement", "simplification"),
        ("resunet evaluate MAPS --out source.gpkg --overwrite", "an input"),
        ("explain-study MAPS study.pdf", "must end in .html"),
        ("explain-study MAPS s.html --model source.gpkg", "not a model"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(run, tmp_path, line, message):
    before = {it: it.read_bytes() for it in tmp_path.iterdir()}
    with pytest.raises(ScalewrightError, match=message):
        run(line)
    assert {it: it.read_bytes() for it in tmp_path.iterdir()} == before
