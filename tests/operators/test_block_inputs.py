import numpy as np
import pytest
import shapely
from shapely import affinity

from scalewright.generalisation.survey import survey_of
from scalewright.operators.block.describing import describe
from scalewright.parameters import GeneraliseParameters
from scalewright.threads import thread_pool
from tests.support import box, houses, random_scene, row, streets

OWN, OTHERS, ROADS = range(3)
# Of a window's pixel at 1:25,000, in square metres; its value counts quarters.
PIXEL_M2 = (0.15 * 25) ** 2


def described(buildings, roads=None, use_roads=True):
    """The scene, and the building that each of its rows is of."""
    with thread_pool(1) as pool:
        survey = survey_of(buildings, GeneraliseParameters(scale=25_000), pool, roads=roads)
    scene, footprints, *_ = describe(survey, 0, len(survey.plan.units.frames), use_roads)
    return scene, survey.footprints.rows[footprints]


def test_a_window_shows_true_areas_in_its_three_channels():
    ring = box(0, 10, 24, 20) - box(6, 16, 9, 9)
    scene, rows = described(houses(ring, box(28, 12, 9, 15, 20)), streets([(-900, 0), (900, 0)]))
    areas = scene.windows[rows == 0][0].sum(axis=(0, 1)) * PIXEL_M2 / 4
    assert areas[OWN] == pytest.approx(ring.area, rel=0.12)
    assert areas[OTHERS] == pytest.approx(9 * 15, rel=0.12)
    assert areas[ROADS] == pytest.approx(12.5 * 60, rel=0.12)


def test_a_wider_road_shows_in_raster_and_graph_unless_roads_are_hidden():
    def beside(highway, use_roads):
        roads = streets([(-90, 0), (90, 0)], highway=highway)
        return described(houses(box(0, 14, 12, 10)), roads, use_roads)[0]

    lane, main = beside("residential", True), beside("primary", True)
    assert main.windows[..., ROADS].sum() > 1.3 * lane.windows[..., ROADS].sum()
    assert not np.allclose(lane.nodes, main.nodes)
    for hidden, absent in zip(
        beside("primary", False), described(houses(box(0, 14, 12, 10)))[0], strict=True
    ):
        assert np.allclose(hidden, absent)


def test_neighbours_are_the_nearest_by_their_edges():
    hall = box(0, 0, 200, 30)
    huts = [box(20 + 5 * k, 36 + k, 4, 4) for k in range(12)]
    scene, rows = described(houses(box(0, 31, 4, 4), hall, *huts))
    assert rows[scene.neighbours[rows == 0][0, 0]] == 1


@pytest.mark.parametrize("seed", range(12))
def test_any_scene_gives_finite_inputs_and_edges_only_to_other_buildings(seed):
    scene, _ = described(*random_scene(seed))
    assert np.isfinite(scene.nodes).all()
    assert np.isfinite(scene.edges).all()
    assert scene.windows.max() <= 4
    is_other = scene.neighbours != np.arange(len(scene.nodes))[:, None]
    assert (scene.edges[..., 0] == is_other).all()


@pytest.mark.parametrize("seed", range(4))
def test_turning_or_mirroring_a_map_changes_no_measure(seed):
    random = np.random.default_rng(seed)
    corners = random.uniform(0, 150, (40, 2))
    buildings = houses(*(box(*it, *random.uniform(4, 18, 2), it[0]) for it in corners))
    roads = streets([(-50, -30), (220, -22)])
    (before, rows), sign = described(buildings, roads), (-1) ** seed

    def moved(layer):
        turned = layer.rotate(37 + 50 * seed, (0, 0)).scale(sign, 1, origin=(0, 0))
        return layer.set_geometry(turned)

    after, rows_after = described(moved(buildings), moved(roads))
    before, after = before.nodes[rows.argsort()], after.nodes[rows_after.argsort()]
    assert np.allclose(before, after, atol=1e-3)


def test_a_block_far_larger_than_a_tile_has_a_window_for_every_building():
    line = shapely.MultiPolygon(row(400, 30, width=12, depth=12))
    scene, _ = described(houses(*shapely.get_parts(affinity.rotate(line, 30))))
    own = scene.windows[..., OWN].sum(axis=(1, 2)) * PIXEL_M2 / 4
    assert own == pytest.approx(144, rel=0.4)
