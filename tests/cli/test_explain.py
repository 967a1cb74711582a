"""Only the first test has a process of its own, since each would load PyTorch again."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from scalewright.errors import InputError, OutputError
from scalewright.operators import model as operator_model
from scalewright.resunet import model as shape_model
from scalewright_cli.app import app
from scalewright_cli.explanation_folders import folder_for

TOWN = ["town.gpkg", "out", "--layer", "houses", "--roads-layer", "streets", "--id-column", "ref"]
FIRST = ["--building", "[bold]0"]


@pytest.fixture
def explain(street, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        command = ["explain", *TOWN, *map(str, arguments)]
        return CliRunner().invoke(app, command, catch_exceptions=False).stdout

    return run


def test_it_writes_a_folder_for_each_building_and_a_summary(scalewright, street, tmp_path):
    run = scalewright("explain", *TOWN, *FIRST, "--building", "[bold]3", "--layers", "head")
    assert run.returncode == 0, run.stderr
    assert "Building [bold]3, explained on" in run.stdout
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert (summary["format_version"], summary["parameters"]["scale"]) == (1, 10_000)
    assert [it["building"] for it in summary["buildings"]] == ["[bold]0", "[bold]3"]
    listed = {Path(it["folder"], name) for it in summary["buildings"] for name in it["files"]}
    written = {it.relative_to(tmp_path / "out") for it in tmp_path.glob("out/*/*")}
    assert written == listed
    assert {"figure.png", "layer-head.png"} < {it.name for it in written}


def test_nothing_is_replaced_without_overwrite(explain):
    arguments = [*FIRST, "--pixel", "500004,6672009", "--layers", "", "--json"]
    picture = Path("out", folder_for("[bold]0"), "figure.png")
    picture.parent.mkdir(parents=True)
    for mine in (picture, Path("out/notes.txt")):
        mine.write_text("mine")
    with pytest.raises(OutputError, match="--overwrite"):
        explain(*arguments)
    assert picture.read_text() == "mine"
    assert len(list(Path("out").rglob("*"))) == 3

    summary = json.loads(explain(*arguments, "--overwrite", "--model", shape_model.SHIPPED_FILE))
    assert summary["buildings"][0]["pieces"][0]["target"]["kind"] == "pixel"
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert Path("out/notes.txt").read_text() == "mine"
    with pytest.raises(OutputError, match=r"summary\.json already exists"):
        explain(*arguments)


def test_an_operator_model_says_what_it_is_about(explain):
    model = ["--model", operator_model.SHIPPED_FILE, "--decisions", "enlargement"]
    (building,) = json.loads(explain(*FIRST, *model, "--scale", "25k", "--json"))["buildings"]
    assert building["about"] == "operators"
    assert Path("out", building["folder"], building["files"][0]).is_file()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--building", "nowhere"], "No building has the id 'nowhere'"),
        (["--about", "operators"], "--scale"),
        (["--about", "operators", "--model", shape_model.SHIPPED_FILE], "not a model of"),
        (["--model", "town.gpkg"], "resunet train.*operators train"),
        (["--scale", "25k"], "1:10,000"),
        (["--region", "1,2,3"], "region"),
        (["--region", "1,2,3,4", "--pixel", "1,2"], "not both"),
    ],
)
def test_a_refusal_leaves_nothing_behind(explain, arguments, message):
    with pytest.raises(InputError, match=message):
        explain(*FIRST, *arguments)
    assert not Path("out").exists()


def test_every_id_has_a_safe_folder_of_its_own():
    ids = ["7", "way/7", "way_7", "Way_7", "..", "../up", "a\\b", "", "ü", "x" * 300, "x" * 301]
    folders = [folder_for(it) for it in ids]
    assert folders[0] == "building-7"
    assert len({it.lower() for it in folders}) == len(ids)
    assert all(it.isascii() and len(it) < 80 and not {"/", "\\"} & set(it) for it in folders)
