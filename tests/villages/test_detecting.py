"""Every building once and whole, with an outline fit for a map."""

import numpy as np
import pytest
import rasterio
import shapely
from affine import Affine
from rasterio.features import rasterize
from scipy import ndimage

import scalewright
from benchmarks.reference import FOLDER
from scalewright.errors import InputError
from scalewright.villages.detecting import detect, detected
from scalewright.villages.imagery.opening import open_imagery
from scalewright.villages.survey import viewer, windows
from scalewright.villages.survey.buildings import Buildings
from scalewright.villages.survey.outlines import outlines_of
from tests.support import CRS, assert_accounted_for, box, corner_angles
from tests.villages import scenes
from tests.villages.roof_finder import RoofFinder
from tests.villages.scenes import north_up, write_geotiff

SCENES = FOLDER / "data" / "imagery" / "scenes"


@pytest.fixture
def small_windows(monkeypatch):
    monkeypatch.setattr(windows, "CELL", 128)
    monkeypatch.setattr(windows, "MARGIN", 24)


def overlap(first, second):
    return shapely.area(first & second) / shapely.area(first | second)


def assert_apart(polygons):
    assert shapely.is_valid(polygons).all()
    assert (shapely.get_type_id(polygons) == shapely.GeometryType.POLYGON).all()
    assert shapely.union_all(polygons).area == pytest.approx(shapely.area(polygons).sum(), rel=1e-5)


def assert_same_buildings(found, drawn, least=0.8):
    assert len(found) == len(drawn)
    assert overlap(np.array(drawn)[:, None], found.geometry.to_numpy()).max(1).min() > least


def town(seed, size=(500, 600)):
    """Huts, and halls that are several margins wide, some of them across the raster's edge."""
    random, drawn = np.random.default_rng(seed), []
    edge = shapely.box(0, 0, size[1] * 0.3, size[0] * 0.3)
    for most in [32] * 8 + [12] * 80:
        corner, sides = random.uniform(0, edge.bounds[2:]), random.uniform(most / 3, most, 2)
        shape = box(*corner, *sides, random.choice([0, random.uniform(0, 90)])) & edge
        if shape.area > 0.7 * sides.prod() and not shapely.dwithin(shape, drawn, 1.5).any():
            drawn.append(shape)
    return drawn, scenes.painted(
        drawn, [(200, 80, 60)] * len(drawn), north_up(size[0]), size, random
    )


@pytest.mark.usefixtures("small_windows")
@pytest.mark.parametrize("seed", range(8))
def test_no_building_is_doubled_or_cut_at_a_seam(tmp_path, seed):
    drawn, pixels = town(seed)
    found = detect(open_imagery(write_geotiff(tmp_path / "a.tif", pixels)), detector=RoofFinder())
    assert_same_buildings(found, drawn)
    assert_apart(found.geometry.to_numpy())
    assert found["id"].is_unique


@pytest.mark.usefixtures("small_windows")
def test_nor_between_files_and_those_far_away_are_not_joined_by_empty_windows(tmp_path):
    drawn, pixels = town(0)
    for left, right in ((0, 230), (230, 420), (400, 600)):
        transform = north_up(500) @ Affine.translation(left, 0)
        write_geotiff(tmp_path / f"{left}.tif", pixels[:, :, left:right], transform)
    far = Affine.translation(9_000, 9_000) @ north_up(500)
    write_geotiff(tmp_path / "far.tif", np.zeros_like(pixels), far)
    assert_same_buildings(detect(open_imagery(tmp_path), detector=RoofFinder()), drawn)
    assert detect(open_imagery(tmp_path / "far.tif"), detector=(finder := RoofFinder())).empty
    assert finder.pixels_seen == 0


@pytest.mark.usefixtures("small_windows")
def test_buildings_come_before_the_raster_is_finished_and_work_can_be_cancelled(tmp_path):
    drawn, pixels = town(1, (1_600, 200))
    imagery, told = open_imagery(write_geotiff(tmp_path / "a.tif", pixels)), []
    parts = detected(imagery, detector=RoofFinder(), progress=lambda *it: told.append(it))
    first = next(parts)
    assert told[-1][1] < told[-1][2] / 2
    assert len(first) + sum(map(len, parts)) == len(drawn)
    assert told[-1] == ("detecting", 26, 26)
    with pytest.raises(ZeroDivisionError):
        detect(imagery, detector=RoofFinder(), progress=lambda *_: 1 / 0)


@pytest.mark.usefixtures("small_windows")
def test_reading_ahead_and_batches_as_for_a_gpu_change_nothing(tmp_path, monkeypatch):
    pixels = town(3)[1]
    pixels[:, 150:350, 200:420] = 0
    imagery = open_imagery(write_geotiff(tmp_path / "a.tif", pixels))
    one_by_one = detect(imagery, detector=RoofFinder())
    monkeypatch.setattr(viewer, "device", lambda: "cuda")
    assert detect(imagery, detector=RoofFinder(), workers=2).equals(one_by_one)


def test_footprints_go_straight_to_generalise(tmp_path):
    drawn, pixels = town(2)
    found = detect(open_imagery(write_geotiff(tmp_path / "a.tif", pixels)), detector=RoofFinder())
    assert (list(found.columns), found.crs) == (
        ["id", "score", "geometry"],
        rasterio.CRS.from_string(CRS),
    )
    result = scalewright.generalise(found, scale=10_000)
    assert_accounted_for(result, len(drawn))
    assert set(result.lineage["source_id"]) <= set(found["id"])
    assert result.conflicts.empty


def test_a_chips_buildings_are_in_its_own_pixels(tmp_path):
    scenes.chip("terrace").resize((192, 192)).save(tmp_path / "a.png")
    scenes.chip(None).save(tmp_path / "b.png")
    found = detect(open_imagery(tmp_path, chip_pixel_m=0.15), detector=RoofFinder())
    drawn = scenes.buildings_of("terrace", np.random.default_rng(0))
    assert_same_buildings(found, shapely.transform(drawn, lambda xy: xy / (0.15, -0.15) + (0, 192)))
    assert (found.crs, set(found["image"])) == (None, {"a.png"})
    with pytest.raises(InputError, match="too coarse"):
        detect(open_imagery(tmp_path, chip_pixel_m=5), detector=RoofFinder())


@pytest.mark.skipif(not SCENES.is_dir(), reason="needs the reference data; see docs/figures.md")
def test_another_lattice_hardly_changes_what_the_real_detector_finds(monkeypatch):
    imagery = open_imagery(SCENES / "vegas_225.tif")
    whole = detect(imagery)
    monkeypatch.setattr(windows, "CELL", 330)
    quartered = detect(imagery)
    for first, second in ((whole, quartered), (quartered, whole)):
        assert_apart(second.geometry.to_numpy())
        sure = first.nlargest(25, "score").geometry.to_numpy()
        assert (overlap(sure[:, None], second.geometry.to_numpy()).max(1) > 0.5).sum() >= 21
    assert_accounted_for(scalewright.generalise(quartered, scale=10_000), len(quartered))


def soft_mask(shape):
    left, top, right, bottom = shape.bounds
    transform = Affine((right - left) / 112, 0, left, 0, (bottom - top) / 112, top)
    fine = rasterize([shape], (112, 112), transform=transform, dtype="float32")
    return ndimage.gaussian_filter(fine, 4)[2::4, 2::4]


@pytest.mark.parametrize(
    "shape",
    [
        box(0, 0, 40, 25),
        box(0, 0, 90, 20),
        box(0, 0, 50, 40) - box(25, 20, 30, 30),
        box(0, 0, 60, 60) - box(18, 18, 24, 24),
    ],
)
def test_blurred_masks_become_right_angled_outlines(shape):
    turned = [shapely.affinity.rotate(shape, angle) for angle in (0, 7, 23, 45, 61, 80)]
    outlines = outlines_of(np.array([soft_mask(it) for it in turned]), shapely.bounds(turned))
    assert overlap(outlines, np.array(turned)).min() > 0.88
    assert (shapely.get_num_coordinates(outlines) == shapely.get_num_coordinates(shape)).all()
    assert np.concatenate([corner_angles(it) for it in outlines]) == pytest.approx(90)


def test_a_round_house_stays_round():
    ring = shapely.Point(0, 0).buffer(70) - shapely.Point(0, 0).buffer(35)
    (outline,) = outlines_of(soft_mask(ring)[None], shapely.bounds([ring]))
    assert overlap(outline, ring) > 0.93
    assert corner_angles(outline).max() < 70


def test_the_surer_of_two_answers_is_kept_unless_it_is_a_small_part_of_the_other():
    shapes = np.array([box(0, 0, 10, 10), box(1, 1, 10, 10), box(1, 1, 4, 4)])
    assert Buildings(shapes, np.array([0.7, 0.8, 0.9]), np.empty((3, 0))).settled().scores == [0.8]


def test_any_mask_gives_a_valid_polygon_or_none():
    random = np.random.default_rng(0)
    masks = ndimage.gaussian_filter(random.normal(0.5, 2, (300, 28, 28)), (0, 2, 2)).clip(0, 1)
    masks[0], masks[1] = 0, 1
    boxes = np.hstack([np.zeros((300, 2)), np.exp(random.uniform(-1, 6, (300, 2)))])
    boxes[:2, 2:] = 30
    outlines = outlines_of(np.float32(masks), boxes)
    assert outlines[0] is None
    assert outlines[1].area == pytest.approx(900, rel=0.05)
    assert (shapely.is_valid(outlines) | shapely.is_missing(outlines)).all()


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_answers_share_the_ground(seed):
    random = np.random.default_rng(seed)
    shapes = np.array(
        [box(*it) for it in random.uniform((0, 0, 5, 5, 0), (120, 120, 20, 20, 90), (150, 5))]
    )
    scores = random.uniform(size=150)
    settled = Buildings(shapes, scores, np.empty((150, 0))).settled()
    assert_apart(settled.polygons)
    assert len(settled) > 50
    assert set(settled.settled().polygons) == set(settled.polygons)
