"""Features of villages, however those are given, and their file."""

import io
import json
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from PIL import Image

from scalewright.errors import InputError, OutputError
from scalewright.villages import activations
from scalewright.villages.extracting import extract, level_for
from scalewright.villages.features import Features
from scalewright.villages.grouping import villages_of
from scalewright.villages.imagery.opening import open_imagery
from scalewright.villages.parameters import DEFAULT_BACKBONE
from scalewright.villages.survey import windows
from tests.support import CRS, DATA, box, houses, row
from tests.villages import scenes
from tests.villages.roof_finder import RoofFinder

COUNTS = [1, 3, 4, 0, 3, 4]


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    styles = [*scenes.STYLES, None, "terrace", "round"]
    return scenes.scene(tmp_path_factory.mktemp("scene") / "a.tif", styles)


@pytest.fixture(scope="module")
def features(scene):
    return colours(scene.path, scene.villages, footprints=scene.footprints)


def colours(path, *arguments, **options):
    return extract(
        open_imagery(path), *arguments, **{"detector": RoofFinder(), "level": 2} | options
    )


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.villages, second.villages)
    pd.testing.assert_frame_equal(first.exciting, second.exciting)
    np.testing.assert_array_equal(first.over_buildings, second.over_buildings)
    np.testing.assert_array_equal(first.over_image, second.over_image)
    assert (first.recipe, first.notes, first.radius_m) == (
        second.recipe,
        second.notes,
        second.radius_m,
    )


def mean_colour(path, shape):
    with rasterio.open(path) as file:
        return file.read(window=file.window(*shape.bounds)).mean((1, 2))


def test_a_village_has_its_buildings_and_the_mean_of_its_ground(scene, features):
    assert features.villages["buildings"].tolist() == COUNTS
    assert features.villages["covered"].eq(1).all()
    assert features.villages["style"].equals(scene.villages["style"])
    for k, plot in enumerate(scene.villages.geometry):
        assert features.over_image[k] == pytest.approx(mean_colour(scene.path, plot), abs=0.01)
    assert np.isnan(features.over_buildings[3]).all()
    assert np.isnan(features.pooled("image")[3]).all()


@pytest.mark.parametrize("level", [2, 3, 4, 5])
def test_each_box_is_pooled_and_a_shed_counts_as_much_as_a_hall(tmp_path, level):
    rows, columns = np.indices((224, 224), np.uint8)
    path = scenes.write_geotiff(tmp_path / "a.tif", np.stack([rows, columns, rows * 0 + 99]))
    footprints = houses(box(9, 42, 3, 3), box(24, 12, 30, 21))
    found = colours(path, houses(box(0, 0, 67.2, 67.2)), footprints=footprints, level=level)
    boxes = [mean_colour(path, it) for it in footprints.geometry]
    assert found.over_buildings[0] == pytest.approx(np.mean(boxes, 0), abs=0.01)
    reddest = found.exciting.iloc[0]
    assert (reddest["value"], *reddest[-4:]) == pytest.approx((boxes[1][0], 24, 12, 54, 33))


def test_found_buildings_give_what_given_ones_do_in_one_pass(scene, features):
    found = colours(scene.path, scene.villages, detector=(finder := RoofFinder()))
    colours(
        scene.path, scene.villages, footprints=scene.footprints, detector=(mapper := RoofFinder())
    )
    assert found.villages["buildings"].tolist() == COUNTS
    np.testing.assert_allclose(found.over_buildings, features.over_buildings, rtol=0.01)
    assert finder.pixels_seen == mapper.pixels_seen


def test_layers_may_be_in_any_crs(scene, features):
    moved = colours(
        scene.path, scene.villages.to_crs(4326), footprints=scene.footprints.to_crs(3857)
    )
    np.testing.assert_allclose(moved.over_buildings, features.over_buildings, rtol=0.02)
    boxes = shapely.box(*moved.exciting[["west", "south", "east", "north"]].to_numpy().T)
    plots = moved.villages.set_index("village_id").geometry[moved.exciting["village_id"]]
    assert shapely.within(boxes, plots.to_numpy()).all()


@pytest.mark.parametrize("are_given", [True, False])
def test_a_village_of_many_windows(scene, monkeypatch, are_given):
    village, footprints = houses(box(0, 0, 86.4, 57.6)), scene.footprints if are_given else None
    whole = colours(scene.path, village, footprints=footprints)
    monkeypatch.setattr(windows, "CELL", 64)
    monkeypatch.setattr(windows, "MARGIN", 16)
    cut = colours(scene.path, village, footprints=footprints)
    assert cut.villages[["buildings", "covered"]].to_numpy().tolist() == [[sum(COUNTS), 1]]
    assert cut.over_buildings == pytest.approx(whole.over_buildings, rel=0.02)
    assert cut.over_image == pytest.approx(whole.over_image, rel=0.01)


def test_a_building_goes_to_the_nearer_point_also_when_parts_are_extracted_apart(scene):
    options = {"footprints": scene.footprints, "radius_m": 40}
    whole = colours(scene.path, scene.points, **options)
    assert whole.villages["buildings"].tolist() == COUNTS
    parts = [scene.points[k : k + 2] for k in (0, 2, 4)]
    joined = Features.joined(
        [colours(scene.path, it, neighbours=scene.points, **options) for it in parts]
    )
    assert_same(joined, whole)
    assert colours(scene.path, scene.points[:1], **options).villages["buildings"][0] > COUNTS[0]


def test_villages_off_the_imagery_and_no_data_are_reported(scene, tmp_path):
    with rasterio.open(scene.path) as file:
        pixels = np.pad(file.read(), ((0, 0), (0, 0), (0, 200)))
    path = scenes.write_geotiff(tmp_path / "a.tif", pixels)
    places = [box(57.6, 0, 57.6, 28.8), box(100, 0, 20, 20), shapely.Point(9e3, 0), None]
    places += [shapely.Point(), shapely.Polygon(), box(-20, 0, 20, 20)]
    footprints = houses(*scene.footprints.geometry, box(105, 5, 8, 8), None)
    found = colours(path, houses(*places), footprints=footprints)
    assert found.villages["covered"].tolist() == pytest.approx([0.5] + [0] * 6, abs=0.02)
    assert found.villages["buildings"].tolist() == [4] + [pd.NA] * 6
    assert found.over_image[0] == pytest.approx(mean_colour(path, box(57.6, 0, 28.8, 28.8)), abs=2)
    assert np.isnan(found.over_image[1:]).all()
    assert "outside the imagery" in found.notes[0]


def test_only_the_villages_ground_is_read(tmp_path):
    vast = {"width": 200_000, "height": 200_000, "count": 3, "dtype": "uint8", "crs": CRS}
    sparse = {"tiled": True, "sparse_ok": True, "transform": scenes.north_up(200_000)}
    with rasterio.open(tmp_path / "a.tif", "w", **vast, **sparse) as file:
        file.write(np.full((3, 256, 256), 99, np.uint8), window=((199_744, 200_000), (0, 256)))
    found = colours(
        tmp_path, houses(shapely.Point(30, 30)), radius_m=20, detector=(finder := RoofFinder())
    )
    assert found.over_image[0] == pytest.approx(99)
    assert finder.pixels_seen <= 288**2


def test_ids_are_unique_text_and_the_users_columns_are_kept(scene):
    def table(villages, **options):
        return colours(scene.path, villages, find_buildings=False, **options).villages

    bare = scene.villages[["geometry"]][:3]
    assert table(bare)["village_id"].tolist() == ["1", "2", "3"]
    assert table(bare.assign(ID=[7.0, 8.0, 9.0]))["village_id"].tolist() == ["7", "8", "9"]
    named = table(bare.assign(Name=["Xin", " Xin", None], buildings=5).rename_geometry("geom"))
    assert named["village_id"].tolist() == ["Xin#1", "Xin#2", "#3"]
    assert (named["buildings"].isna().all(), named["buildings_1"][0]) == (True, 5)
    assert table(scene.villages[:2], id_column="STYLE")["village_id"].tolist() == [
        "courtyard",
        "terrace",
    ]
    assert table(scene.villages[:0]).empty
    for villages, options, cause in (
        (bare, {"id_column": "code"}, "no column 'code'"),
        (bare.set_crs(None, allow_override=True), {}, "no coordinate reference system"),
        (bare.set_geometry(bare.boundary), {}, "are lines"),
        (None, {}, "Give villages or footprints"),
    ):
        with pytest.raises(InputError, match=cause):
            table(villages, **options)


@pytest.mark.parametrize("crs", [CRS, 3857, 4326])
def test_footprints_are_grouped_by_true_gaps(crs):
    hamlets = [*row(5, 55), *row(5, 10, y=77), *row(4, 10, y=500)]
    footprints = houses(*hamlets).to_crs(crs)
    villages = villages_of(footprints)
    assert sorted(
        gpd.sjoin(footprints, villages, predicate="within").groupby("village_id").size()
    ) == [5, 5]
    assert not villages.geometry[0].intersects(villages.geometry[1])
    assert villages_of(footprints[::-1])["village_id"].equals(villages["village_id"])
    assert len(villages_of(footprints, gap_m=54, least_buildings=4)) == 2
    assert villages_of(footprints[:0]).empty


def test_without_villages_the_buildings_are_found_and_grouped(scene):
    found = colours(scene.path, gap_m=5, least_buildings=3)
    assert sorted(found.villages["buildings"]) == [3, 3, 4, 4]
    with pytest.raises(InputError, match="no village"):
        colours(scene.path, least_buildings=99)


@pytest.mark.parametrize(("side_m", "level"), [(10, 2), (40, 3), (90, 4), (300, 5)])
def test_the_level_may_follow_the_largest_buildings(scene, side_m, level):
    footprints = houses(box(0, 0, 5, 5), box(20 - side_m / 2, 20 - side_m / 2, side_m, side_m))
    options = {"footprints": footprints.to_crs(4326), "detector": RoofFinder(), "level": "auto"}
    assert level_for(open_imagery(scene.path), scene.villages, **options) == level
    assert colours(scene.path, scene.villages, **options).recipe.level == level


def test_each_chip_is_a_village(tmp_path):
    scenes.chips(tmp_path, ["round", None, "terrace"], suffix=".JPG")
    scenes.chip("courtyard").crop((0, 0, 91, 93)).save(tmp_path / "x.png")
    found = colours(tmp_path, level="auto")
    assert found.villages.set_index("village_id")["buildings"].to_dict() == {
        "v0": 4,
        "v1": 0,
        "v2": 3,
        "x": 1,
    }
    assert (found.villages.crs, found.recipe.level) == (None, 2)
    assert found.villages["covered"].eq(1).all()
    assert_same(
        Features.joined([colours(tmp_path, chips=[it]) for it in found.villages["image"]]), found
    )
    plain = colours(tmp_path, find_buildings=False)
    assert plain.villages["buildings"].isna().all()
    assert np.isnan(plain.over_buildings).all()
    np.testing.assert_array_equal(plain.pooled("image"), found.over_image)
    found.save(tmp_path / "a.parquet")
    assert_same(Features.load(tmp_path / "a.parquet"), found)
    assert activations.activation(
        open_imagery(tmp_path), found, "x", 0, detector=RoofFinder()
    ).values.shape == (93, 91)
    with pytest.raises(InputError, match="no georeferencing"):
        colours(tmp_path, houses(box(0, 0, 9, 9)))


def test_the_real_networks_tell_styles_apart_and_keep_to_a_recipe(scene, features):
    imagery, given = open_imagery(scene.path), {"footprints": scene.footprints}
    found = extract(imagery, scene.villages.iloc[[1, 2, 4]], **given)
    terrace, round_, other = found.over_buildings
    assert (found.recipe.level, len(terrace)) == (3, 256)
    assert np.linalg.norm(terrace - other) < np.linalg.norm(terrace - round_)
    own = extract(imagery, scene.villages[:1], backbone=DEFAULT_BACKBONE, level="P4", **given)
    assert own.over_buildings.shape == (1, 1_024)
    assert_same(extract(imagery, scene.villages[:1], recipe=own.recipe, **given), own)
    with pytest.raises(InputError, match="detector with the digest roofs"):
        extract(imagery, scene.villages, recipe=features.recipe, **given)


def test_a_channel_is_shown_over_the_imagery(scene, features):
    imagery, blue = open_imagery(scene.path), 2
    shown = activations.activation(imagery, features, "v1", blue, detector=RoofFinder())
    assert (shown.rgb.shape, len(shown.boxes)) == ((96, 96, 3), 3)
    assert np.corrcoef(shown.values.ravel(), shown.rgb[..., blue].ravel())[0, 1] > 0.9
    left, top, right, bottom = shown.boxes[0].round().astype(int)
    assert shown.rgb[top:bottom, left:right, blue].mean() > 180
    pictures = activations.exciting_pictures(imagery, features, blue, 4, side=32)
    assert [it[16, 16, blue] > 180 for it in pictures] == [True] * 4
    assert activations.village_picture(imagery, features, "v0", 48).shape == (48, 48, 3)
    options = {"name": r"$\patio$", "detector": RoofFinder(), "footprints": scene.footprints}
    figure = activations.channel_figure(imagery, features, blue, **options)
    assert Image.open(io.BytesIO(figure)).format == "JPEG"
    for village, channel, cause in (("v9", 0, "no village 'v9'"), ("v1", 3, "no channel 3")):
        with pytest.raises(InputError, match=cause):
            activations.activation(imagery, features, village, channel)


def test_features_are_stored_as_geoparquet(features, tmp_path):
    features = replace(features, notes=("A note.",), radius_m=70)
    features.save(path := tmp_path / "a.parquet")
    assert_same(Features.load(path), features)
    assert gpd.read_parquet(path).geometry.equals(features.villages.geometry)
    for taken, cause in ((path, "already exists"), (tmp_path / "a.gpkg", "GeoParquet")):
        with pytest.raises(OutputError, match=cause):
            features.save(taken)
    later = gpd.read_parquet(path)
    later.attrs = {"scalewright_village_features": json.dumps({"format_version": 2})}
    later.to_parquet(tmp_path / "later.parquet")
    path.write_bytes(path.read_bytes()[:-99])
    for other, cause in (
        (tmp_path / "later.parquet", "later release"),
        (path, "is damaged"),
        (DATA / "helsinki_roads.parquet", "does not hold features"),
    ):
        with pytest.raises(InputError, match=cause):
            Features.load(other)


def test_format_1_still_opens():
    stored = Features.load(DATA / "village_features_v1.parquet")
    assert stored.villages["buildings"].tolist() == COUNTS
    assert stored.over_image[3] == pytest.approx([75, 105, 60], abs=1)
    assert (stored.recipe.channels, len(stored.exciting)) == (3, 36)
