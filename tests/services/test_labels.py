import uuid

import pandas as pd
import pytest

import scalewright
from scalewright.lineage import LABELS
from scalewright.operators import label, read_labels
from tests.services.calling import problem, village

SCALE = 25_000


def labelling(project, **inputs):
    usual = {"name": "25k", "source": "village", "target": "map", "scale": SCALE}
    return project.post("/operators/label", json=usual | inputs)


def labelled(project, **inputs):
    job = project.finished(labelling(project, **inputs))
    assert job["status"] == "successful", job["message"]
    return job


def correct(project, *corrections):
    return project.patch("/labels/25k", json={"corrections": corrections})


def label_of(project, source_id):
    return project.json(f"/collections/25k.labels/items/{source_id}")["properties"]


def downloaded(project, folder):
    path = folder / f"{uuid.uuid4().hex}.gpkg"
    path.write_bytes(project.get("/labels/25k/files/labels.gpkg").content)
    return read_labels(path)


def assert_same_labels(found, expected):
    columns = ["source_id", *LABELS, "origin", "relation", "target_ids"]
    pd.testing.assert_frame_equal(found.buildings[columns], expected.buildings[columns])
    assert found.summary() == expected.summary()
    assert list(found.roads.geometry.to_wkb()) == list(expected.roads.geometry.to_wkb())


@pytest.fixture
def maps(project):
    """A village, and a map of it in point symbols of which some have keys, labelled as 25k."""
    houses, street = village()
    houses = houses.rename(columns={"id": "ref"})
    symbols = houses[:-1].assign(geometry=houses.centroid, ref=houses["ref"].mask(houses.index > 5))
    project.store(street, "street")
    project.store(houses, "village", roads="street", id_column="ref")
    project.store(symbols, "map")
    labelled(project)
    return houses, symbols, street


def test_the_labels_are_the_librarys_as_a_file_and_as_a_collection(project, maps, tmp_path):
    houses, symbols, street = maps
    expected = label(houses, symbols, roads=street, scale=SCALE, id_column="ref")
    assert set(expected.buildings["origin"]) == {"key", "geometry"}
    assert_same_labels(downloaded(project, tmp_path), expected)

    [found] = project.json("/labels")["labels"]
    assert (found["count"], found["summary"]) == (12, expected.summary())
    collection = project.json("/collections")["collections"][0]
    assert collection["id"] == f"{found['id']}.labels"
    first = project.json(f"/collections/{collection['id']}/items", limit=8)
    features = first["features"] + project.json(first["links"][-1]["href"])["features"]
    assert [it["id"] for it in features] == list(houses["ref"])
    assert [it["properties"]["origin"] for it in features] == list(expected.buildings["origin"])
    box = ",".join(map(str, houses[:1].to_crs(4326).total_bounds))
    assert project.json("/collections/25k.labels/items", bbox=box)["numberMatched"] == 1
    assert (
        b"enlargement" in project.get("/collections/25k.labels/tiles/WebMercatorQuad/0/0/0").content
    )


def test_a_jobs_map_gives_the_engines_own_labels(project, maps, tmp_path):
    houses, _, street = maps
    job = project.finished(project.generalise(buildings="village"))
    labelled(project, target=job["jobID"])
    given = {"roads": street, "scale": SCALE, "id_column": "ref"}
    expected = label(houses, scalewright.generalise(houses, **given), **given)
    assert set(expected.buildings["origin"]) == {"engine"}
    assert_same_labels(downloaded(project, tmp_path), expected)


@pytest.mark.usefixtures("maps")
def test_corrections_add_up_name_their_key_and_outlast_labelling(project, tmp_path):
    derived, before = label_of(project, 1), downloaded(project, tmp_path)
    correct(project, {"source_id": 1, "elimination": True}, {"source_id": "2", "aggregation": True})
    assert correct(project, {"source_id": 1, "displacement": None}).json()["corrected"] == 2
    corrected = label_of(project, 1)
    assert corrected == derived | {
        "elimination": True,
        "displacement": None,
        "origin": "corrected",
        "corrected": "displacement,elimination",
        "corrected_by": project.key.split("_")[1],
        "corrected_at": corrected["corrected_at"],
    }
    assert corrected["corrected_at"] > project.json("/labels/25k")["created"][:19]
    after = downloaded(project, tmp_path).buildings
    assert (after["elimination"][1], before.buildings["elimination"][1]) == (True, False)
    assert after["displacement"].isna().tolist() == (after.index == 1).tolist()

    job = labelled(project, use_keys=False)
    project.delete(f"/jobs/{job['jobID']}")
    assert (label_of(project, 0)["origin"], label_of(project, 1)) == ("geometry", corrected)
    assert "another name" in problem(labelling(project, scale=50_000), 409)
    correct(project, {"source_id": 1, "revert": True})
    assert label_of(project, 1) == derived | {"origin": "geometry"}


@pytest.mark.usefixtures("maps")
def test_one_bad_correction_stops_them_all(project):
    good = {"source_id": 1, "elimination": True}
    for bad, cause in (
        ({"source_id": 99, "elimination": True}, "no building '99'"),
        ({"source_id": 2, "elimination": "yes"}, "boolean"),
        ({"source_id": 2, "smoothing": True}, "no such setting"),
        ({"source_id": 2}, "any of enlargement"),
        (good, "twice"),
    ):
        assert cause in problem(correct(project, good, bad), 422)
    assert project.json("/labels/25k")["corrected"] == 0


@pytest.mark.usefixtures("maps")
def test_corrections_are_never_deleted_unasked(project, servers):
    found = correct(project, {"source_id": 1, "elimination": True}).json()
    assert project.get("/labels/25k/files/labels.gpkg").is_success
    assert project.delete("/datasets/map").status_code == 204
    assert "label set '25k'" in problem(project.delete("/datasets/village"), 409)
    assert "discard_corrections" in problem(project.delete("/labels/25k"), 409)
    assert project.delete("/labels/25k?discard_corrections=true").status_code == 204
    problem(project.get("/collections/25k.labels"), 404)
    assert not (servers.folder / "storage" / "exports" / found["id"]).exists()
    assert project.delete("/datasets/village").status_code == 204
