import json

import pandas as pd
import pytest

from scalewright.client import Client
from scalewright.client.transport import plain
from scalewright.files import read_layer, read_result
from scalewright.operators import read_labels
from scalewright.resunet import ShapeModel
from tests.services.calling import assert_same_map, village
from tests.villages import scenes


@pytest.fixture
def call(scalewright, stack, monkeypatch):
    """Runs a command that must succeed, in a project of its own, and gives its output."""
    monkeypatch.setenv("SCALEWRIGHT_URL", stack.url)
    monkeypatch.setenv("SCALEWRIGHT_API_KEY", stack.new_key())

    def run(line):
        done = scalewright(*line.split())
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if "--json" in line else done.stdout

    return run


def test_the_platform_makes_the_commands_map_and_updates_it(call, scalewright, street, tmp_path):
    roads = "--roads town.gpkg --roads-layer streets --id-column ref"
    assert "town, edition 1: 8 buildings, with roads" in call(f"import town.gpkg {roads}")
    call("import town.gpkg --layer rail --name [red]rail --role barrier")
    job = call("submit town --scale 25k --barrier [red]rail=0.6 --out queued.gpkg --json")
    call(f"generalise town.gpkg direct.gpkg --scale 25k --barrier town.gpkg:rail=0.6 {roads}")
    assert_same_map(
        *(read_result(tmp_path / f"{it}.gpkg").buildings for it in ("queued", "direct"))
    )

    street[1:].to_file(tmp_path / "town.fgb")
    assert call("import town.fgb --id-column ref --json")["edition"] == 2
    report = call(f"submit town --update {job['jobID']} --wait")
    assert "7 footprints became" in report
    assert "removed 1" in report
    update = call("jobs --json")[0]["jobID"]
    assert call(f"export {update} changes.gpkg --changes") == "Wrote changes.gpkg\n"
    assert len(read_layer(tmp_path / "changes.gpkg", "buildings")) >= 1

    refused = scalewright("jobs", update, "--cancel")
    assert (refused.returncode, "has finished" in refused.stderr) == (2, True)
    assert "dismissed" in call(f"jobs {update} --delete")
    assert call("datasets town --delete").startswith("Deleted town, edition 2")
    assert "[red]rail" in call("datasets")


def test_a_failed_job_fails_the_command_and_leaves_nothing(call, scalewright, street):
    roads = ("--roads", "town.gpkg", "--roads-layer", "streets")
    failed = scalewright("import", "town.gpkg", "--id-column", "missing", *roads)
    assert failed.returncode == 2
    assert "no column 'missing'" in failed.stderr
    assert call("datasets --json") == []
    job = call("jobs --json")[0]["jobID"]
    assert scalewright("jobs", job, "--wait").returncode == 2


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("submit town", "--scale"),
        ("submit town --scale 25k", "no data set 'town'"),
        ("submit town --scale 25k --barrier rail", "DATASET=WIDTH_MM"),
        ("import absent.gpkg", "does not exist"),
        ("export town out.gpkg", "no job or data set town"),
        ("jobs --cancel", "Give a job's id"),
    ],
)
def test_mistakes_are_explained(call, scalewright, line, words):
    done = scalewright(*line.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_a_servers_text_cannot_steer_the_terminal():
    assert plain("Öd\x1b[2J\n") == r"Öd\x1b[2J\n"


def test_labels_are_made_corrected_and_learnt_from(call, scalewright, tmp_path):
    houses, _ = village(40)
    houses.to_file(tmp_path / "town.gpkg")
    houses[::2].assign(geometry=houses.buffer(2, join_style="mitre")).to_file(tmp_path / "map.gpkg")
    with Client() as client:
        for name in ("town", "map"):
            client.import_file(tmp_path / f"{name}.gpkg")
    assert "40 buildings at 1:25,000" in call("submit-label town map 25k --scale 25k --wait")
    assert "1 corrected" in call("correct 25k 0 enlargement=no displacement=unknown")
    (tmp_path / "fixes.csv").write_text("source_id,elimination,aggregation\n0,yes,\n2,,YES\n")
    assert "2 corrected" in call("correct 25k --file fixes.csv")
    assert "yes, no or unknown" in scalewright("correct", "25k", 0, "enlargement=maybe").stderr
    assert "style@1" in call("submit-train 25k style --kind xgboost --epochs 2 --wait")
    assert "learnt from 25k at 1:25,000" in call("models style --out style.safetensors")
    assert "Deleted 25k" in call("labels 25k --out labels.gpkg --delete --discard-corrections")
    first = read_labels(tmp_path / "labels.gpkg").buildings.iloc[0]
    assert list(first[["enlargement", "elimination", "origin"]]) == [False, True, "corrected"]
    assert "shipped, on C" in call("submit-predict town --scale 25k --out predicted.fgb")
    assert "Model       shipped" in call("submit town --scale 25k --operator-model shipped --wait")


def test_an_own_shape_model_draws_a_map_and_is_explained(call, tmp_path):
    village(4)[0].to_file(tmp_path / "town.gpkg")
    ShapeModel.load().save(tmp_path / "own.safetensors")
    with Client() as client:
        client.import_file(tmp_path / "town.gpkg")
    assert "own@1: a shape model" in call("import-model own.safetensors")
    report = call("submit town --scale 10k --shape-model own --wait")
    assert "Shapes      own@1" in report
    job = report.split()[1].rstrip(":")
    assert "Building 2, explained on" in call(f"submit-explain --job {job} --building 2 --out why")
    summary = json.loads((tmp_path / "why" / "summary.json").read_text())
    [building] = summary["buildings"]
    written = (tmp_path / "why" / building["folder"]).iterdir()
    assert sorted(it.name for it in written) == sorted(building["files"])
    with Client() as client:
        for user in (job, summary["job"]):
            client.delete_job(user)
    assert call("models own --delete").startswith("Deleted own@1")


def test_chips_and_labels_become_a_report_in_one_command(call, tmp_path):
    styles = scenes.chips(tmp_path / "chips", scenes.STYLES[:2] * 2)
    lines = ["file,style", *(f"{name}.png,{style}" for name, style in styles.items())]
    (tmp_path / "labels.csv").write_text("\n".join(lines))
    options = "--pooling image --no-buildings --channels 1 --resamples 2"
    assert "4 villages" in call(f"submit-villages chips --labels labels.csv {options} --out out")
    table = pd.read_csv(tmp_path / "out/villages.csv")
    assert table["label"].tolist() == list(styles.values())

    job = call("jobs --json")[0]["jobID"]
    answer = call(f"classify-village styles v1 --features {job}")
    assert answer.startswith(f"v1: {table['why'][1]}")
    assert "a model of the styles courtyard, terrace" in call("models styles")
