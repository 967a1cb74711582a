"""The report and its files."""

import io
import json
import re
import subprocess
import sys
from base64 import b64decode
from dataclasses import replace
from itertools import combinations

import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image

from scalewright.errors import OutputError
from scalewright.reporting.colours import distinct_colours
from scalewright.villages.extracting import extract
from scalewright.villages.imagery.opening import open_imagery
from scalewright.villages.labels import labels_in, read_labels
from scalewright.villages.report import FILES, make_report
from scalewright.villages.styles.fitting import fit
from tests.browsing import HOSTILE, chromium, open_alone
from tests.villages import scenes
from tests.villages.made_up import made_up_features, made_up_labels
from tests.villages.roof_finder import RoofFinder

FORMULA = "=1+1"


def words_of(made):
    return " ".join(re.sub(r"<[^>]+>", " ", made.html().partition("<body>")[2]).split())


@pytest.fixture(scope="module")
def features():
    features = made_up_features(70, styles=("Row", HOSTILE, FORMULA), mixed=0.2, empty=0.08)
    ids = features.villages["village_id"].replace({"v0000": HOSTILE, "v0001": FORMULA})
    features.over_buildings[-1] = 30
    return replace(features, villages=features.villages.assign(village_id=ids), notes=(HOSTILE,))


@pytest.fixture(scope="module")
def model(features):
    model = fit(features, made_up_labels(features, 6), resamples=5)
    return model.named({model.card.channels[0]: HOSTILE})


@pytest.fixture(scope="module")
def made(features, model):
    return make_report(features, model)


@pytest.fixture(scope="module")
def folder(made, tmp_path_factory):
    return made.save(tmp_path_factory.mktemp("report"))[0].parent


def test_the_page_in_a_browser(made, model, folder):
    summary = json.loads(json.dumps(made.summary(), allow_nan=False))
    with chromium() as browser:
        page = browser.new_page()
        open_alone(page, folder / "report.html")
        assert page.title() == "Village styles"
        assert page.evaluate("[...document.images].filter(it => it.naturalWidth).length") == 8
        for link in page.locator("nav a").all():
            assert page.locator(link.get_attribute("href")).count() == 1
        assert page.locator(".styles tbody th bdi").all_inner_texts() == list(model.card.styles)
        counts = page.locator(".styles tbody td:nth-child(2)").all_inner_texts()
        assert counts == [str(it) for it in summary["styles"].values()]
        counts = page.locator(".statuses b").all_inner_texts()
        assert counts == [str(it) for it in summary["statuses"].values()]
        assert page.locator("#next ~ .fives .village b").all_inner_texts() == summary["label_next"]
        assert page.locator(".channels tbody th bdi").all_inner_texts() == [HOSTILE]
        assert "v0069" in page.locator("#unfamiliar b").all_inner_texts()
        for kind in ("typical", "mixed", "unfamiliar"):
            assert page.locator(f"#{kind} .bars .bar").count() > 0
        assert page.locator(".ablation tbody tr").count() == len(summary["ablation"]) == 5
        assert "97%, which cannot be checked" in page.inner_text("main")
        page.set_viewport_size({"width": 375, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_the_files_agree(made, folder):
    assert tuple(made.files()) == FILES
    villages, regions = (
        gpd.read_file(folder / "villages.gpkg", layer=it) for it in ("villages", "regions")
    )
    assert villages.crs == regions.crs == made.classification.villages.crs
    assert villages["cluster"].fillna(-1).tolist() == made.proximity.clusters.tolist()
    styles = villages.set_index("village_id")["style"].dropna().to_dict()
    assert regions.set_index("village_id")["style"].to_dict() == styles
    assert dict(nx.read_gexf(folder / "network.gexf").nodes("style")) == styles
    assert sum(sum(it.values()) for it in made.summary()["clusters"]) == len(styles)


def test_nothing_is_written_if_a_file_is_in_the_way(made, tmp_path):
    (tmp_path / "villages.csv").write_text("my labels")
    with pytest.raises(OutputError, match="already exists"):
        made.save(tmp_path)
    assert [it.read_text() for it in tmp_path.iterdir()] == ["my labels"]


def test_the_table_is_the_next_labels_file(features, made, model, folder, tmp_path):
    table = pd.read_csv(folder / "villages.csv", dtype="str")
    assert not table.isin([FORMULA]).any(axis=None)
    table.loc[table["label_next"] == "1", "label"] = "Row"
    table.to_csv(tmp_path / "labels.csv", index=False)
    again = fit(features, read_labels(tmp_path / "labels.csv"), resamples=2)
    assert again.card.labels == model.card.labels | {made.summary()["label_next"][0]: "Row"}


def test_chips_have_no_map_and_unsought_buildings_no_settings():
    chips = made_up_features(24, styles=("a", "b"), chips=True)
    chips.over_buildings[:], chips.villages["buildings"] = np.nan, pd.NA
    made = make_report(chips, fit(chips, made_up_labels(chips), resamples=2, pooling="image"))
    assert list(made.files()) == ["report.html", "villages.csv", "network.gexf"]
    words = words_of(made)
    assert "no coordinates, so there is no map" in words
    assert words.count("Not computed. Buildings were not looked for") == 2


@pytest.mark.parametrize(("styled", "said"), [(0, "No village has a style"), (1, "Fewer than two")])
def test_hardly_any_villages(features, model, made, tmp_path, styled, said):
    rows = np.r_[made.proximity.members[:styled], np.flatnonzero(made.proximity.clusters < 0)]
    few = make_report(features.select(rows), model)
    assert said in words_of(few)
    assert len(gpd.read_file(few.save(tmp_path)[1], layer="regions")) == styled


def test_a_remote_village_does_not_shrink_the_map(features, model, made):
    some = features.select(made.proximity.members[:12])
    some.villages.loc[0, "geometry"] = shapely.Point(500_000, 6_000_000)
    assert "Remote villages that lie outside this view: 1." in words_of(make_report(some, model))


def test_a_model_that_could_not_be_tested_says_so(features, model):
    card = model.card.model_copy(update={"accuracy": None, "confusion": None})
    made = make_report(features.select(np.arange(2)), replace(model, card=card))
    assert "could not be tested" in words_of(made)


def test_with_imagery_the_page_has_photographs(tmp_path):
    scene = scenes.scene(tmp_path / "scene.tif", [*scenes.STYLES * 3, None])
    viewing, stages = {"detector": RoofFinder(), "footprints": scene.footprints}, {}
    with open_imagery(scene.path) as imagery:
        features = extract(imagery, scene.villages, level=2, **viewing)
        labels = labels_in(scene.villages[:6], "style")
        model = fit(features, labels, resamples=3, channels=1)
        made = make_report(
            features,
            model,
            imagery=imagery,
            progress=lambda stage, done, total: stages.update({stage: done / total}),
            **viewing,
        )
    assert stages == {"relating": 1, "ablating": 1, "picturing": 1}
    assert "With one channel" in words_of(made)
    assert made.html().count("A building that excites") == 6
    assert made.html().count('alt="The activation of') == 1
    shown = {name: url for url, name in re.findall(r'base64,([^"]+)" alt="(v\d) from', made.html())}
    assert {"v6", "v7", "v8"} <= set(shown)
    # Courtyards have red roofs, and terraces blue.
    red, blue = (np.array(Image.open(io.BytesIO(b64decode(shown[it])))) for it in ("v6", "v7"))
    assert red[..., 0].mean() > blue[..., 0].mean()
    assert red[..., 2].mean() < blue[..., 2].mean()


def test_progress_can_cancel(features, model):
    def progress(stage, done, total):
        if stage == "ablating":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        make_report(features.select(np.arange(3)), model, progress=progress)


def test_thirty_styles_have_thirty_colours():
    colours = [np.array(list(bytes.fromhex(it[1:]))) for it in distinct_colours(30)]
    assert min(np.linalg.norm(a - b) for a, b in combinations(colours, 2)) > 30


def test_a_report_needs_no_pytorch():
    code = "import sys, scalewright.villages.report; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
