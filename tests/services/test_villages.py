"""Village styles over HTTP, each result equal to the library's."""

import base64
import io
import json
import math
import zipfile
from types import SimpleNamespace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image

from scalewright.client import Client, JobError
from scalewright.errors import InputError, NotFoundError, StateError
from scalewright.files import read_layer
from scalewright.villages.extracting import extract
from scalewright.villages.features import Features
from scalewright.villages.imagery.opening import open_imagery
from scalewright.villages.styles.classifying import classify
from scalewright.villages.styles.fitting import fit
from scalewright.villages.styles.model import StyleModel
from tests.services.calling import Project, eventually, problem
from tests.villages import scenes

QUICKLY = {"resamples": 5, "channels": 3}


@pytest.fixture(scope="module")
def it(stack, tmp_path_factory):
    """A valley of ten villages, one empty and six labelled, with its finished report."""
    folder, key = tmp_path_factory.mktemp("valley"), stack.new_key(name := "valley")
    scene = scenes.scene(folder / "valley.tif", [*scenes.STYLES * 3, None], across=5)
    named = scene.villages.rename(columns={"village_id": "name"})
    named.to_crs(4326).to_file(folder / "hamlets.gpkg")
    hamlets = read_layer(folder / "hamlets.gpkg", "villages")
    scene.footprints.to_parquet(folder / "houses.parquet")
    labels = scene.villages.set_index("village_id")["style"][:6]
    labels.to_csv(folder / "labels.csv", sep=";", encoding="utf-8-sig")
    with Project(stack.url, key) as project, Client(stack.url, key) as client:
        client.import_file(scene.path)
        client.import_file(folder / "houses.parquet")
        villages = client.import_file(folder / "hamlets.gpkg", role="villages")
        client.import_village_labels("hamlets", folder / "labels.csv")
        data = {"imagery": "valley", "villages": "hamlets", "footprints": "houses"}
        job = client.wait(client.submit_report(**data, name="styles", **QUICKLY))
        with open_imagery(scene.path) as imagery:
            features = extract(imagery, hamlets, footprints=scene.footprints)
        model = fit(features, labels, **QUICKLY)
        expected = classify(features, model)
        yield SimpleNamespace(**locals())


def items(project, collection):
    found = project.json(f"/collections/{collection}/items", limit=1000)
    return gpd.GeoDataFrame.from_features(found, 4326)


def test_the_report_has_the_librarys_features_model_and_styles(it, tmp_path):
    names = [path.name for path in it.client.export_files(it.job, tmp_path)]
    assert names == [
        *("report.html", "villages.gpkg", "villages.csv", "network.gexf", "features.parquet")
    ]
    assert "data:image/jpeg" in (tmp_path / "report.html").read_text()
    features = Features.load(tmp_path / "features.parquet")
    pd.testing.assert_frame_equal(features.villages, it.features.villages)
    np.testing.assert_allclose(features.over_buildings, it.features.over_buildings, atol=1e-4)
    model = StyleModel.load(it.client.export_model("styles@1", tmp_path / "model"))
    assert model.card.channels == it.model.card.channels

    found = gpd.read_file(tmp_path / "villages.gpkg", layer="villages")
    assert list(found["style"][:9]) == list(it.expected.villages["style"][:9])
    assert list(found["status"]) == list(it.expected.villages["status"])
    assert found["status"][9] == "no_buildings"
    results = it.project.json(f"/jobs/{it.job.id}/results")
    declared = it.project.json("/processes/report")["outputs"]
    assert results.keys() == declared.keys()


def test_villages_features_regions_and_edges_are_collections_and_tiles(it):
    villages, features, regions, edges = (
        items(it.project, f"{it.job.id}.{name}")
        for name in ("villages", "features", "regions", "edges")
    )
    assert villages.geom_equals_exact(it.hamlets, 1e-9, align=False).all()
    np.testing.assert_allclose(villages["p_round"], it.expected.villages["p_round"], atol=1e-3)
    assert villages[["cluster", "x", "y"]].notna().sum().tolist() == [9, 9, 9]
    vectors = np.array(features["over_buildings"][:9].tolist())
    np.testing.assert_allclose(vectors, it.features.over_buildings[:9], atol=1e-4)
    assert features["over_buildings"][9] is None
    middles = shapely.centroid(villages.set_index("village_id").geometry)
    assert shapely.contains(regions.geometry, middles[regions["village_id"]].to_numpy()).all()
    starts = shapely.get_point(edges.geometry.to_numpy(), 0)
    assert shapely.equals_exact(starts, middles[edges["source"]].to_numpy(), 1e-9).all()

    one = it.project.json(f"/collections/{it.job.id}.villages/items/v4")
    assert one["properties"]["label"] == "terrace"
    listed = {found["id"] for found in it.project.json("/collections")["collections"]}
    layers = [f"{it.job.id}.{name}" for name in it.job.outputs["tables"]]
    x, y = shapely.get_coordinates(middles)[0]
    column = int((x + 180) / 360 * 2**15)
    row = int((1 - math.asinh(math.tan(math.radians(y))) / math.pi) * 2**14)
    for layer in (*layers, f"{it.villages.id}.labels"):
        assert layer in listed
        tile = it.project.get(f"/collections/{layer}/tiles/WebMercatorQuad/15/{column}/{row}")
        assert b"v0" in tile.content, layer


def test_one_village_is_answered_alike_from_features_imagery_or_a_posted_image(it, tmp_path):
    alone = scenes.scene(tmp_path / "alone.tif", ["round"], across=1)
    stored = it.client.classify_village("styles@1", features=it.job, village="v8")
    expected = it.expected.villages.iloc[8]
    assert (stored.style, stored.status, stored.why) == tuple(expected[["style", "status", "why"]])
    assert list(stored.probabilities.values()) == pytest.approx(
        it.expected.probabilities[8], abs=1e-3
    )
    shap = dict(zip(it.model.card.channels, it.expected.shap[8], strict=True))
    assert {each.channel: each.shap for each in stored.channels} == pytest.approx(shap, abs=1e-2)

    fresh = it.client.classify_village("styles@1", village="v8", **it.data)
    assert fresh.probabilities == pytest.approx(stored.probabilities, abs=1e-3)
    posted = it.client.classify_village("styles", image=alone.path, footprints=alone.footprints)
    with open_imagery(alone.path) as imagery:
        own = classify(extract(imagery, alone.villages, footprints=alone.footprints), it.model)
    assert list(posted.probabilities.values()) == pytest.approx(own.probabilities[0], abs=0.02)
    assert posted.buildings == 4
    empty = it.client.classify_village("styles", features=it.job, village="v9")
    assert (empty.status, empty.style, empty.probabilities) == ("no_buildings", None, {})


def test_what_is_too_large_or_is_no_image_is_refused(it):
    def refusal(status, content, **inputs):
        inputs |= {"model": "styles", "image": base64.b64encode(content).decode()}
        return problem(it.project.post("/villages/classify", json=inputs), status)

    scenes.chip("round").save(chip := io.BytesIO(), "PNG")
    Image.new("L", (2_000, 2_000)).save(wide := io.BytesIO(), "PNG")
    assert "600 m by 600 m" in refusal(413, wide.getvalue())
    assert refusal(422, b"<VRTDataset/>").startswith("image is damaged")
    assert "no georeferencing" in refusal(422, chip.getvalue(), footprints="houses")
    assert "taken from the model" in refusal(422, chip.getvalue(), level=4)


def test_a_picture_shows_the_village_and_a_channel(it):
    def picture(village, **options):
        return Image.open(io.BytesIO(it.client.village_picture(it.job, village, **options)))

    courtyard, terrace = (np.asarray(picture(name, size=96), int) for name in ("v0", "v1"))
    assert max(courtyard.shape[:2]) == 96
    redder, bluer = ((rgb[..., 0] - rgb[..., 2]).mean() for rgb in (courtyard, terrace))
    assert redder > 30 > bluer
    overlaid = picture("v0", channel=it.model.card.channels[0], size=96)
    assert np.abs(np.asarray(overlaid.resize(courtyard.shape[1::-1])) - courtyard).mean() > 10
    with pytest.raises(InputError, match="no channel 999"):
        picture("v0", channel=999)
    with pytest.raises(NotFoundError, match="no village 'a/b'"):
        picture("a/b")


def test_labels_are_put_read_and_deleted_and_keep_their_villages(it):
    client, path = it.client, "/villages/labels/again"
    client.import_file(it.folder / "hamlets.gpkg", name="again", role="villages")
    assert client.import_village_labels("again", column="Style").styles["round"] == 3
    client.label_village("again", "v9", " ROUND ")
    client.label_village("again", "v0", None)
    assert it.project.json(f"{path}/v9")["style"] == "round"
    assert "has no label" in problem(it.project.get(f"{path}/v0"), 404)
    assert "no village" in problem(it.project.put(f"{path}/v10", json={"style": "round"}), 404)
    assert "blank" in problem(it.project.put(f"{path}/v1", json={"style": " "}), 422)
    assert "v77" in problem(it.project.post(path, content="id,style\nv1,round\nv77,round"), 422)
    labels = client.village_labels("again")
    assert (len(labels), labels["v1"]) == (9, "terrace")

    with pytest.raises(StateError, match="have labels"):
        client.delete_dataset("again")
    client.delete_village_labels("again")
    with pytest.raises(InputError, match="labels of two styles"):
        client.submit_report(imagery="valley", villages="again", name="none")
    client.delete_dataset("again")


def test_a_model_is_fitted_again_named_and_uploaded(it, tmp_path):
    client = it.client
    fitted = client.wait(client.submit_fitting(it.job, name="other", **QUICKLY))
    channel = fitted.outputs["summary"]["channels"][0]
    assert client.name_channels("other", {channel: "patio"}).version == 2
    assert client.name_channels("other", {channel: "patio"}).version == 2
    uploaded = client.import_model(client.export_model("other", tmp_path / "model"), name="copy")
    assert uploaded.kind == "styles"
    answer = client.classify_village(uploaded, features=fitted, village="v6")
    assert {each.channel: each.name for each in answer.channels}[channel] == "patio"
    client.delete_model("other@1")
    with pytest.raises(StateError, match=str(it.job.id)):
        client.delete_model("styles@1")


def test_no_backbone_is_downloaded_on_request(it, tmp_path):
    unknown = "nobody/not-fetched"
    with pytest.raises(JobError, match="downloads none on request"):
        it.client.wait(it.client.submit_extraction(**it.data, backbone=unknown))
    recipe = it.model.card.recipe.model_copy(update={"backbone": unknown})
    card = it.model.card.model_copy(update={"recipe": recipe})
    type(it.model)(**vars(it.model) | {"card": card}).save(tmp_path / "model")
    it.client.import_model(tmp_path / "model", name="foreign")
    with pytest.raises(InputError, match="downloads none on request"):
        it.client.classify_village("foreign", village="v0", **it.data)


def test_keys_and_projects_are_obeyed(it, stack, project):
    one = {"model": "styles", "features": str(it.job.id), "village": "v0"}
    reads = [
        ("POST", "/villages/classify", one),
        ("GET", f"/villages/pictures/{it.job.id}/v0", None),
        ("GET", f"/villages/labels/{it.villages.id}/v0", None),
        ("GET", f"/collections/{it.villages.id}.labels/items", None),
        ("GET", f"/jobs/{it.job.id}/files/report.html", None),
    ]
    writes = [
        ("PUT", f"/villages/labels/{it.villages.id}/v0", {"style": "round"}),
        ("DELETE", f"/villages/labels/{it.villages.id}", None),
        ("POST", "/villages/name-channels", {"model": it.job.outputs["model"]["id"], "names": {}}),
        ("POST", "/villages/fit", {"features": str(it.job.id), "name": "stolen"}),
        ("POST", "/villages/detect", {"imagery": "valley", "name": "stolen"}),
    ]
    with Project(stack.url, stack.new_key(it.name, can_write=False)) as reader:
        for method, path, body in reads + writes:
            problem(project.request(method, path, json=body), 404)
            status = reader.request(method, path, json=body).status_code
            assert status == (200 if (method, path, body) in reads else 403), path


def test_the_examples_are_understood(it):
    """Each gets as far as its data, which only has other ids."""
    tried = 0
    for path, methods in it.project.json("/villages/api")["paths"].items():
        content = methods.get("post", {}).get("requestBody", {}).get("content", {})
        for example in content.get("application/json", {}).get("examples", {}).values():
            text = json.dumps(example["value"]).replace("valley", "dale").replace("styles", "none")
            assert "There is no" in problem(it.project.post(path, content=text), 404), path
            tried += 1
    assert tried == 11


def test_data_sets_of_the_wrong_kind_are_refused(it):
    for inputs, cause in (
        ({"imagery": "houses"}, "imported as buildings, not as imagery"),
        ({"imagery": "valley", "villages": "houses"}, "not as villages"),
        ({"imagery": "valley"}, "Name the villages"),
    ):
        assert cause in problem(it.project.post("/villages/extract", json=inputs), 422)
    assert "as imagery" in problem(it.project.generalise(buildings="valley"), 422)


def test_a_bad_upload_fails_in_plain_words_and_leaves_nothing(it, servers):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.write(it.scene.path, "good.tif")
        archive.writestr("more/bad.tif", "not an image")
    parameters = {"filename": "tiles.zip", "role": "imagery"}
    job = it.project.finished(
        it.project.post("/datasets", params=parameters, content=content.getvalue())
    )
    assert job["message"].startswith("tiles.zip/more/bad.tif is damaged")
    eventually(lambda: not (servers.folder / "storage/uploads" / job["jobID"]).exists())
