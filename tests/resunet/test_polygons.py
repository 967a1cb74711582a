import numpy as np
import pytest
import shapely
from scipy import ndimage

from scalewright.resunet.polygons import polygons_of
from scalewright.resunet.scores import boundary, boundary_iou, iou
from scalewright.resunet.views import Ground
from tests.resunet.outlines import SLIM, placed, survey, view_of, winged
from tests.support import box, corner_angles, random_scene


def traced(view, field):
    return polygons_of([view], [(field * view.in_reach).astype(np.float32)])[0]


@pytest.mark.parametrize("seed", range(20))
def test_a_building_that_the_network_leaves_alone_is_not_redrawn(seed):
    random = np.random.default_rng(seed)
    view = view_of(placed(winged(random), random))
    assert traced(view, view.inputs[0]) is None


@pytest.mark.parametrize("seed", range(20))
def test_a_blurred_noisy_mask_gives_straight_walls_and_right_angles(seed):
    random = np.random.default_rng(seed)
    target = placed(winged(random), random)
    view = view_of(target.buffer(-random.uniform(0.4, 0.9), join_style="mitre"))
    field = ndimage.gaussian_filter(view.grid.cover(target), 0.6)
    polygon = traced(view, (field + random.normal(0, 0.04, field.shape)).clip(0, 1))
    assert shapely.get_num_coordinates(polygon) == shapely.get_num_coordinates(target)
    assert corner_angles(polygon) == pytest.approx(90, abs=0.01)
    assert shapely.hausdorff_distance(polygon, target) < 0.1


def test_a_slanting_wall_that_the_network_draws_is_kept():
    target = shapely.Polygon([(0, 0), (20, 0), (20, 8), (0, 12)])
    view = view_of(box(0, 0, 20, 10))
    assert shapely.hausdorff_distance(traced(view, view.grid.cover(target)), target) < 0.15


@pytest.mark.parametrize("radius", [4, 12, 60])
def test_a_round_building_that_the_network_keeps_stays_round(radius):
    tank = shapely.Point(0, 0).buffer(radius, quad_segs=8)
    view = view_of(tank)
    assert shapely.hausdorff_distance(traced(view, view.inputs[0]) or tank, tank) < 0.15


def test_a_new_wall_that_nearly_keeps_the_area_keeps_it_exactly():
    stepped = box(0, 0, 20, 10).union(box(0, 0, 10, 12))
    view = view_of(stepped)
    assert traced(view, view.grid.cover(box(0, 0, 20, 11.15))).area == pytest.approx(220)
    assert traced(view, view.grid.cover(box(0, 0, 20, 11.6))).area == pytest.approx(232, abs=0.1)


@pytest.mark.parametrize("gap", [0, 0.2, 0.7, 1.9])
def test_the_shares_of_a_merged_building_meet_and_make_it_whole(gap):
    pair, whole = [box(0, 0, 10, 10), box(10 + gap, 0, 8, 10)], box(0, 0, 18 + gap, 10)
    views = view_of(*pair), view_of(*pair[::-1])
    shares = [traced(it, it.grid.cover(whole)) or own for it, own in zip(views, pair, strict=True)]
    assert shapely.distance(*shares) < 1e-6
    assert shapely.intersection(*shares).difference(box(10, 0, gap, 10)).area < 0.01
    assert shapely.union(*shares).symmetric_difference(whole).area < 0.01


@pytest.mark.parametrize("seed", range(30))
def test_any_field_gives_a_valid_polygon_or_none(seed):
    random = np.random.default_rng(seed)
    view = view_of(winged(random), box(-9, 0, 8, 30))
    noise = ndimage.gaussian_filter(random.normal(size=view.grid.shape), random.uniform(0, 3))
    polygon = traced(view, (view.inputs[0] + 0.4 * noise / noise.std()).clip(0, 1))
    assert polygon is None or (polygon.geom_type == "Polygon" and polygon.is_valid)


@pytest.mark.parametrize("seed", range(6))
def test_noise_among_overlapping_neighbours_gives_valid_polygons_or_none(seed):
    ground, random = Ground(survey(random_scene(seed)[0]), SLIM), np.random.default_rng(seed)
    for view in map(ground.view, ground.drawable):
        noise = ndimage.gaussian_filter(random.normal(size=view.grid.shape), random.uniform(0, 3))
        field = view.inputs.sum(0) + random.uniform(0, 0.5) * noise / noise.std()
        polygon = traced(view, field.clip(0, 1))
        assert polygon is None or (polygon.geom_type == "Polygon" and polygon.is_valid)


def test_jagged_party_walls_leave_no_slit():
    joint = shapely.Polygon(
        [(0, 0), (10, 0), (10, 4), (10.6, 4), (10.6, 5.5), (10, 5.5), (10, 12), (0, 12)]
    )
    whole = box(0, 0, 20, 12)
    pair = [joint, whole.difference(joint)]
    views = view_of(*pair), view_of(*pair[::-1])
    shares = [traced(it, it.grid.cover(whole)) or own for it, own in zip(views, pair, strict=True)]
    assert shapely.union(*shares).symmetric_difference(whole).area < 0.05


@pytest.mark.parametrize("value", [0, np.nan])
def test_an_empty_prediction_leaves_the_building_to_the_engine(value):
    view = view_of(box(0, 0, 10, 10))
    assert traced(view, np.full(view.grid.shape, value)) is None


def test_boundary_iou_sees_a_filled_hole_that_iou_hardly_does():
    filled = np.ones((20, 20), bool)
    holed = filled.copy()
    holed[8:12, 8:12] = False
    assert iou(filled, holed) == 384 / 400
    assert boundary_iou(filled, holed) == 76 / (76 + 20)
    assert boundary(holed, 2).sum() == (400 - 256) + (64 - 16)
    assert boundary_iou(filled, holed, d=10) == iou(filled, holed)
