import json

import geopandas as gpd
import pandas as pd
import pytest

from scalewright.lineage import LABELS
from scalewright.operators import write_labels
from tests.operators.estates import estate

TOWN = ("town.gpkg", "--layer", "houses", "--roads-layer", "streets", "--id-column", "ref")


def test_predict_works_at_once_and_says_where_it_ran(scalewright, street, tmp_path):
    done = scalewright("operators", "predict", TOWN[0], "out.csv", *TOWN[1:], "--scale", "25k")
    assert done.returncode == 0, done.stderr
    assert "on CPU" in done.stdout or "on CUDA" in done.stdout
    table = pd.read_csv(tmp_path / "out.csv")
    assert table["source_id"].tolist() == street["ref"].tolist()
    assert table["displacement"].all()
    assert table["displacement_probability"].min() > 0.5


def test_a_trained_model_predicts_and_steers(scalewright, street, tmp_path):
    write_labels(estate(), tmp_path / "labels.gpkg")
    done = scalewright(
        *("operators", "train", tmp_path / "labels.gpkg", "style.safetensors"),
        *("--start-from", "shipped", "--epochs", 2, "--json"),
    )
    assert done.returncode == 0, done.stderr
    assert "100% of block: epoch 2" in done.stderr
    assert [it["name"] for it in json.loads(done.stdout)["taught"]] == ["labels.gpkg"]
    assert not list(tmp_path.glob(".*"))

    given = (*TOWN[1:], "--scale", 25_000, "--json")
    done = scalewright(
        "operators", "predict", TOWN[0], "p.gpkg", *given, "--model", "style.safetensors"
    )
    table = gpd.read_file(tmp_path / "p.gpkg")
    assert json.loads(done.stdout)["operators"] == {it: table[it].sum() for it in LABELS}
    done = scalewright(
        "generalise", TOWN[0], "m.gpkg", *given, "--operator-model", "style.safetensors"
    )
    assert json.loads(done.stdout)["conflicts"] == {}
    assert json.loads(done.stdout)["device"] in ("cpu", "cuda")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("operators train a.gpkg town.gpkg --overwrite", "not a name for a model"),
        ("operators predict town.gpkg out.gpkg --scale 25k --model town.gpkg", "not a model"),
        ("generalise town.gpkg out.gpkg --scale 25k --operator-model none", "no model file"),
    ],
)
def test_mistakes_are_explained_before_any_work(scalewright, street, arguments, message):
    done = scalewright(*arguments.split())
    assert done.returncode == 2
    assert message in done.stderr
