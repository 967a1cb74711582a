import numpy as np
import pytest
import shapely

from scalewright import Specification
from scalewright.geometry.flat import flattened
from scalewright.resunet.architecture import PATCH, RIM, STRIDE, Architecture, tiles_of
from scalewright.resunet.rasters import coverage, distances
from scalewright.resunet.views import Ground
from tests.resunet.outlines import SLIM, placed, survey, view_of, winged
from tests.support import box, houses, streets


def star(random):
    points = random.uniform(3, 14, 12) * np.exp(1j * np.sort(random.uniform(0, 2 * np.pi, 12)))
    shape = shapely.make_valid(shapely.Polygon(np.c_[points.real, points.imag] + 7)).buffer(0)
    return max(shapely.get_parts(shape.difference(shapely.box(6, 6, 8.3, 8))), key=shapely.area)


@pytest.mark.parametrize("seed", range(10))
def test_rasters_agree_with_geos_even_where_the_shape_leaves_the_window(seed):
    shape = star(np.random.default_rng(seed))
    outline, (y, x) = flattened(np.array([shape])).edges, np.mgrid[:12, :16]
    covered = coverage(outline, 12, 16)
    exact = shapely.area(shapely.intersection(shapely.box(x, y, x + 1, y + 1), shape))
    assert covered == pytest.approx(exact, abs=1e-5)
    away = shapely.distance(shapely.points(x + 0.5, y + 0.5), shape.boundary).clip(max=3)
    assert distances(outline, covered, 3.0) == pytest.approx(
        away * (1 - 2 * (exact > 0.5)), abs=1e-4
    )


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:25832", "EPSG:2263"])
def test_a_pixel_is_half_a_metre_and_square_to_the_walls_in_any_crs(crs):
    buildings = houses(box(0, 0, 20, 10, angle=33)).to_crs(crs)
    view = Ground(survey(buildings), SLIM).view(0)
    assert [np.ptp(view.own.real), np.ptp(view.own.imag)] == pytest.approx([40, 20], rel=2e-3)
    assert view.inputs[0].sum() == pytest.approx(800, rel=2e-3)
    assert view.grid.cover(buildings.geometry[0]) == pytest.approx(view.inputs[0], abs=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_all_that_is_in_reach_is_answered_for(seed):
    random = np.random.default_rng(seed)
    view = view_of(placed(winged(random), random))
    assert view.in_reach[RIM:-RIM, RIM:-RIM].sum() == view.in_reach.sum() > view.inputs[0].sum()


def test_a_view_shows_only_neighbours_that_may_merge():
    pair = box(0, 0, 10, 10), box(11, 0, 10, 10)
    assert view_of(*pair).inputs[1].sum() == pytest.approx(400, rel=1e-3)
    assert not view_of(*pair, operators="simplification").inputs[1].any()
    around = streets([(10.5, -30), (10.5, 40), (-30, 40), (-30, -30), (10.5, -30)])
    assert not view_of(*pair, roads=around).inputs[1].any()
    for rule in ({"protected": {"use": ["church"]}}, {"keep_apart": {"use": [["church"]]}}):
        rules = Specification.default(buildings=rule)
        ground = Ground(survey(houses(*pair, use=["home", "church"]), specification=rules), SLIM)
        assert not any(ground.view(it).inputs[1].any() for it in range(2))


@pytest.mark.parametrize("preset", ["slim", "paper"])
@pytest.mark.parametrize("extent", [1, 171, 173, 500.5])
def test_tiles_answer_for_each_pixel_once(preset, extent):
    architecture = Architecture.of(preset)
    counts = np.zeros((architecture.side_for(extent), architecture.side_for(30)), int)
    for tile in tiles_of(counts.shape):
        counts[tile.answered][tile.kept] += 1
        assert all(it.start % STRIDE == 0 for it in tile.seen)
        assert max(counts[tile.seen].shape) <= PATCH
        assert preset == "slim" or counts[tile.seen].shape == (PATCH, PATCH)
    assert (counts[RIM:-RIM, RIM:-RIM] == 1).all()
