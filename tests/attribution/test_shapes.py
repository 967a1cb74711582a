"""These hold for any shipped weights that draw a plain house roughly where it stands."""

import io
import json

import numpy as np
import pytest
import rasterio
import shapely
import torch

from scalewright import resunet
from scalewright.attribution import explain
from scalewright.attribution.shapes.explainer import MOST_PIECES
from scalewright.attribution.shapes.wording import sentences
from scalewright.attribution.shapes.zones import Zones
from scalewright.errors import InputError
from scalewright.generalisation.survey import survey_of
from scalewright.parameters import GeneraliseParameters
from scalewright.resunet.architecture import Architecture
from scalewright.resunet.network import ResUNet
from scalewright.resunet.training import model_of
from scalewright.threads import thread_pool
from tests.support import box, houses, streets

WING = shapely.union_all([box(0, 0, 20, 8), box(0, 0, 7, 18), box(12, -1, 2, 1)])
SCENE = houses(WING, box(20, 0, 8, 8), box(0, -12, 9, 8), box(300, 0, 9, 8), id=list("abcd"))
SCENE.geometry = SCENE.rotate(25, (0, 0))
IN_WING, IN_YARD = (
    shapely.affinity.rotate(shapely.Point(it), 25, (0, 0)) for it in [(3, 15), (17, 15)]
)


def survey(buildings):
    with thread_pool(1) as pool:
        return survey_of(buildings, GeneraliseParameters.parse(scale=10_000), pool)


def arrays_of(files):
    return np.load(io.BytesIO(files["arrays.npz"]))


def assert_is_of_what_was_served(piece):
    for found in piece["baselines"]:
        assert found["value_m2"] == pytest.approx(piece["target"]["predicted_m2"], 1e-4, 1e-6)


@pytest.fixture(scope="module")
def explained():
    return explain(SCENE, ["a"])[0]


@pytest.fixture(scope="module")
def files(explained):
    return explained.files()


def test_it_is_of_the_very_prediction_that_was_served(explained, files):
    model, surveyed = resunet.ShapeModel.load(), survey(SCENE)
    view = model.ground_of(surveyed).view(list(surveyed.footprints.rows).index(0))
    np.testing.assert_array_equal(arrays_of(files)["probabilities"], model.probabilities([view])[0])
    assert_is_of_what_was_served(explained.summary()["pieces"][0])


def test_the_summary_accounts_for_the_whole_change(explained):
    summary = json.loads(json.dumps(explained.summary(), allow_nan=False))
    (piece,) = summary["pieces"]
    assert piece["target"]["area_m2"] == pytest.approx(WING.area, rel=0.1)
    assert piece["change"]["area_m2"][0] == pytest.approx(WING.area)
    assert piece["change"]["corners"][0] == 10
    assert [it["baseline"] for it in piece["baselines"]] == [0, 0.5]
    for found in piece["baselines"]:
        zones, change = found["zones"].values(), found["value_m2"] - found["baseline_value_m2"]
        assert found["error"] < 0.02
        assert sum(it["share"] for it in zones) == pytest.approx(1)
        assert sum(it["m2"] for it in zones) == pytest.approx(change, rel=0.02, abs=0.005)
        assert {it["id"] for it in found["neighbours"]} == {"b", "c"}
    # Empty ground does not differ from that baseline.
    assert piece["baselines"][0]["zones"]["open_ground"]["share"] == 0
    assert "whole predicted building" in " ".join(summary["text"])


def test_it_names_the_neighbours_that_the_prediction_merges_with(explained):
    (group,) = (it for it in resunet.predict(SCENE)["source_ids"] if "a" in it)
    assert {"a", *(it["id"] for it in explained.summary()["pieces"][0]["joined"])} == set(group)


def test_an_incomplete_attribution_says_so(explained):
    (piece,) = explained.summary()["pieces"]
    rough = piece["baselines"][0] | {"error": 0.3, "is_complete": False}
    assert (
        "could not be brought under 2%" in list(sentences("a", piece | {"baselines": [rough]}))[-1]
    )


def test_zones_lie_where_their_names_say():
    surveyed = survey(houses(box(0, 0, 20, 10), box(0, 13, 20, 10)))
    ground = resunet.ShapeModel.load().ground_of(surveyed)
    view = ground.view(list(surveyed.footprints.rows).index(0))
    zones = Zones(view, {"next": box(0, 13, 20, 10)})
    places = {"interior": 5, "boundary": 0, "gaps": 11.5, "neighbours": 15, "open_ground": -5}
    for zone, y in places.items():
        spot = view.grid.cover(box(9, y - 0.4, 1, 0.8))
        assert zones.tally(np.stack([spot, spot]))["zones"][zone]["share"] == pytest.approx(1)


def test_features_carry_the_attribution(explained):
    features = explained.features().set_index(["role", "name"])
    found = explained.summary()["pieces"][0]["baselines"][0]
    assert features.crs == SCENE.crs
    assert features.geometry["footprint", "a"].equals(SCENE.geometry[0])
    assert features.geometry["neighbour", "c"].equals(SCENE.geometry[2])
    assert features.geometry["target", "building"].contains(IN_WING)
    total = features["value"][["footprint", "neighbour"]].sum()
    assert total == pytest.approx(found["value_m2"] - found["baseline_value_m2"], rel=0.02)


def test_the_files_are_pictures_rasters_and_arrays(files):
    pictures = ["figure.png", "layer-conv1.png", "layer-upconv1.png"]
    rasters = ["prediction.tif", "attribution-0.tif", "attribution-0.5.tif"]
    assert list(files) == [*pictures, *rasters, "arrays.npz"]
    assert all(files[it].startswith(b"\x89PNG") for it in pictures)
    arrays = arrays_of(files)
    assert arrays["format_version"] == 1
    assert len(arrays["activations.conv1"]) == len(arrays["channels.conv1"])
    with rasterio.open(io.BytesIO(files["attribution-0.5.tif"])) as raster:
        signed = arrays["attributions"][1, :, ::-1]
        np.testing.assert_array_equal(raster.read(), [*signed, *abs(signed)])
        assert raster.descriptions[1:3] == ("neighbours", "building_absolute")


# Ours, geographic, stretched, with northing first, and in feet.
@pytest.mark.parametrize("crs", [None, 4326, 3857, 31467, "+proj=utm +zone=32 +units=us-ft"])
def test_rasters_overlay_the_map_in_any_crs(crs):
    buildings = SCENE.to_crs(crs or SCENE.crs)
    inside, outside = houses(IN_WING, IN_YARD).to_crs(buildings.crs).get_coordinates().to_numpy()
    (explained,) = explain(buildings, ["a"], pixel=tuple(inside), layers=())
    with rasterio.open(io.BytesIO(explained.files()["prediction.tif"])) as raster:
        assert buildings.crs.equals(raster.crs.to_wkt(), ignore_axis_order=True)
        assert raster.descriptions == ("probability", "target", "building", "neighbours")
        assert [it[1:3].tolist() for it in raster.sample([inside, outside])] == [[1, 1], [0, 0]]
        covered = raster.read(3)
        centres = np.array(raster.xy(*np.indices(covered.shape).reshape(2, -1)))
    # A shift of half a pixel would move this a hundred times as far.
    middle, footprint = np.average(centres, 1, covered.ravel()), buildings.geometry[0]
    assert shapely.Point(middle).distance(footprint.centroid) < 1e-4 * footprint.area**0.5
    (piece,) = explained.summary()["pieces"]
    assert (piece["target"]["pixels"], piece["target"]["area_m2"]) == (1, 0.25)
    assert_is_of_what_was_served(piece)


def test_a_region_is_cut_to_what_the_network_may_draw():
    small, vast = (
        explain(SCENE, "d", region=it, layers=())[0].summary()["pieces"][0]
        for it in (SCENE.geometry[3].centroid.buffer(2).bounds, (-1e7, -1e7, 1e7, 1e7))
    )
    reach = resunet.ShapeModel.load().card.architecture.reach / 2
    assert small["target"]["area_m2"] == pytest.approx(16, rel=1e-3)
    assert vast["target"]["area_m2"] == pytest.approx(SCENE.geometry[3].buffer(reach).area, 0.05)
    assert_is_of_what_was_served(vast)


def test_each_piece_of_a_building_is_explained_or_the_one_asked_about():
    pieces = [box(100 * k, 0, 20 - k, 8) for k in range(MOST_PIECES + 1)]
    buildings = houses(shapely.MultiPolygon(pieces[:2]), id=["$\\frac{ <b>\n" * 20])
    (explained,) = explain(buildings, buildings["id"], layers=())
    areas = [it["change"]["area_m2"][0] for it in explained.summary()["pieces"]]
    assert areas == pytest.approx([160, 152])
    assert {"figure.png", "piece-2-figure.png"} < set(explained.files())

    (last,) = explain(houses(shapely.MultiPolygon(pieces)), [0], pixel=(805, 4), layers=())
    assert last.summary()["text"][-1] == "This explains 1 of the building's 9 pieces."


def test_a_building_that_a_road_cuts_has_a_piece_on_either_side():
    buildings, roads = houses(box(0, 0, 40, 12)), streets([(18, -90), (18, 90)])
    (explained,) = explain(buildings, [0], roads=roads, layers=())
    assert len(explained.summary()["pieces"]) == 2


def test_a_padded_network_that_draws_nothing_is_explained_on_the_tiles_served():
    torch.manual_seed(0)
    architecture = Architecture.of("paper", width=2)
    network = ResUNet(architecture).eval()
    torch.nn.init.constant_(network.head.bias, -3)
    card = resunet.ShapeModel.load().card.model_copy(update={"architecture": architecture})
    shares = []
    (explained,) = explain(
        houses(box(0, 0, 120, 10)), [0], model=model_of(network, card), progress=shares.append
    )
    summary = explained.summary()
    assert summary["pieces"][0]["target"]["kind"] == "footprint"
    assert "draws nothing" in summary["text"][0]
    assert "prediction" not in set(explained.features()["role"])
    assert_is_of_what_was_served(summary["pieces"][0])
    assert summary["is_complete"]
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize(
    ("ids", "options", "message"),
    [
        (["z"], {}, "No building has the id 'z'.*'a', 'b'"),
        ([], {}, "from 1 to 100"),
        (["a"], {"pixel": (300, 0)}, "within 4 m of its footprint"),
        (["a"], {"pixel": (1e300, 0)}, "west, south, east and north are -7.6"),
        (["a"], {"region": (-25, -25, -20, -20)}, "nothing that you ask about"),
        (["a"], {"region": (5e5, 0, 6e5, 1)}, "nothing that you ask about"),
        (["a"], {"layers": "conv1, conv9"}, "no layer 'conv9'.*upconv1.*head"),
        (["a"], {"scale": 25_000}, "1:10,000, not 1:25,000"),
    ],
)
def test_what_cannot_be_explained_is_refused(ids, options, message):
    with pytest.raises(InputError, match=message):
        explain(SCENE, ids, **options)


def test_a_building_that_the_network_leaves_to_the_engine_is_refused():
    with pytest.raises(InputError, match="over 1,000 m across"):
        explain(houses(box(0, 0, 1_100, 20)), [0])
