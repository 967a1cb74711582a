"""The paper's raster and graph, on plain and awkward blocks."""

import numpy as np
import pytest
import shapely

from scalewright.generalisation.survey import survey_of
from scalewright.operators.paper.graphs import FEATURES, graph_of
from scalewright.operators.paper.inputs import Inputs
from scalewright.operators.paper.rasters import BlockRaster
from scalewright.operators.paper.scenes import MOST_BUILDINGS, Scenes
from scalewright.parameters import GeneraliseParameters
from scalewright.threads import thread_pool
from tests.support import box, helsinki, houses, random_scene, row, streets

RING = [(0, 0), (128, 0), (128, 64), (0, 64), (0, 0)]
COURT = box(20, 12, 40, 40) - box(30, 22, 20, 20)
# With the number of pairs of neighbours.
AWKWARD = {
    "one": ([box(20, 20, 10, 8)], 0),
    "two": ([box(20, 20, 10, 8), box(40, 30, 10, 8)], 1),
    "collinear": ([box(10 + 12 * k, 10 + 5 * k, 8, 8, 20) for k in range(6)], 5),
    "terrace": ([box(10 + 8 * k, 20, 8, 12) for k in range(5)], 4),
    "overlapping": ([box(20, 20, 20, 20), box(30, 25, 20, 20), box(25, 35, 20, 20)], 3),
    "one centroid": ([COURT, box(36, 28, 8, 8), box(70, 20, 10, 10)], 3),
    "speck": ([box(20, 20, 0.02, 0.02), box(30, 30, 10, 10)], 1),
}


def scenes_of(buildings, roads=None, use_roads=True):
    with thread_pool(1) as pool:
        survey = survey_of(buildings, GeneraliseParameters.parse(scale=25_000), pool, roads=roads)
        return Scenes(survey, pool, use_roads=use_roads)


def inputs_of(scenes, rows):
    inputs = Inputs([scenes])
    rasters, graphs = inputs.of(inputs.samples(0, np.array(rows)), ["raster", "graph"])
    return rasters.numpy(), graphs


def assert_sound(scenes):
    rows = np.flatnonzero(scenes.numbers >= 0)
    rasters, graphs = inputs_of(scenes, rows[scenes.numbers[rows].argsort()])
    assert rasters.shape == (len(rows), 3, 256, 256)
    assert rasters[:, 0].any(axis=(1, 2)).all()
    assert graphs.validate()
    assert graphs["focal"].x.shape == (len(rows), 10)
    for features in graphs.x_dict.values():
        assert ((features >= -0.01) & (features <= 1.2)).all()
    for (tail, _, head), edges in graphs.edge_index_dict.items():
        back = graphs[head, "to", tail].edge_index.flip(0)
        assert sorted(edges.T.tolist()) == sorted(back.T.tolist())


def test_the_raster_fits_the_block_and_parts_its_channels():
    scenes = scenes_of(houses(box(10, 40, 20, 10), box(80, 10, 10, 10)), streets(RING))
    assert BlockRaster(scenes[0]).pixel_m == pytest.approx(0.5)
    (focal, context, roads), other = inputs_of(scenes, [0, 1])[0]

    def extent(channel):
        return [*np.argwhere(channel).min(axis=0), *np.argwhere(channel).max(axis=0)]

    assert extent(roads) == pytest.approx([64, 0, 192, 255], abs=1)
    assert extent(focal) == pytest.approx([92, 20, 112, 60], abs=1)
    assert (other == [context, focal, roads]).all()


def test_a_courtyard_is_empty_and_an_overlap_is_in_both_channels():
    scenes = scenes_of(houses(COURT, box(55, 20, 20, 20)), streets(RING))
    ((focal, context, _),), _ = inputs_of(scenes, [0])
    assert not focal[128, 80]
    assert focal[128, 115]
    assert context[128, 115]


def test_the_features_of_a_known_block():
    ell = box(80, 20, 20, 20) - box(90, 30, 10, 10)
    scenes = scenes_of(houses(box(20, 24, 20, 10, 30), ell), streets(RING))
    features = inputs_of(scenes, [0, 1])[1]["focal"].x.numpy()
    turned, bent = (dict(zip(FEATURES, it, strict=True)) for it in features)
    expected = {"x": 30 / 128, "y": 29 / 64, "area": 2 / 3, "perimeter": 0.75, "convexity": 1}
    expected |= {"rectangular_index": 1, "box_orientation": 1 / 6, "wall_orientation": 1 / 3}
    assert {name: turned[name] for name in expected} == pytest.approx(expected, abs=1e-3)
    assert bent["convexity"] == pytest.approx(300 / 350)
    assert bent["rectangular_index"] == pytest.approx(0.75**0.5)
    assert turned["cell_area"] + bent["cell_area"] == pytest.approx(1)
    assert bent["impact_ratio"] == pytest.approx(300 / (bent["cell_area"] * 128 * 64), rel=1e-3)


def test_road_nodes_are_where_the_axes_meet_the_buildings_own_stretch_of_road():
    scenes = scenes_of(houses(box(10, 10, 20, 10), box(90, 10, 20, 10)), streets(RING))
    _, graph = inputs_of(scenes, [0])
    own = graph["focal", "to", "road"]
    places = graph["road"].x[own.edge_index[1]].numpy() * [128, 64]
    assert sorted(places.round().tolist()) == [[0, 15], [20, 0], [20, 64]]
    assert sorted(own.edge_attr.ravel().tolist()) == pytest.approx([15, 20, 49], abs=0.01)
    assert graph["focal", "to", "context"].edge_attr.item() == pytest.approx(80, abs=0.01)
    assert len(graph.edge_types) == 7


def test_a_dead_end_is_shown_and_a_road_that_leads_away_is_not():
    roads = streets(RING, [(64, 0), (64, 30)], [(64, 64), (64, 200)])
    scene = scenes_of(houses(box(10, 10, 20, 10)), roads)[0]
    assert abs(np.diff(scene.roads)).sum() == pytest.approx(2 * (128 + 64) + 30, abs=0.1)


@pytest.mark.parametrize("roads", [streets(RING), None], ids=["block", "no roads"])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_blocks(name, roads):
    shapes, pairs = AWKWARD[name]
    scenes = scenes_of(houses(*shapes), roads)
    assert_sound(scenes)
    graph = graph_of(scenes[0])
    assert len(graph.buildings) == len(shapes)
    assert len(graph.links) == 2 * pairs
    assert bool(len(graph.roads)) == (roads is not None)


@pytest.mark.parametrize("seed", range(8))
def test_random_scenes_are_sound_and_their_cells_fill_the_block(seed):
    scenes = scenes_of(*random_scene(seed))
    assert_sound(scenes)
    for number in range(scenes.numbers.max() + 1):
        cells = graph_of(scenes[number]).buildings[:, FEATURES.index("cell_area")]
        assert cells.sum() == pytest.approx(1, abs=1e-3)


def test_in_a_large_block_each_building_keeps_its_neighbours():
    shapes = [it for k in range(15) for it in row(20, 12, width=8, depth=8, y=12 * k)]
    scenes = scenes_of(houses(*shapes))
    for k in range(0, len(shapes), 7):
        shown = scenes[scenes.numbers[k]].buildings
        assert len(shown) == MOST_BUILDINGS
        near = shapely.dwithin(shown, shown[scenes.positions[k]], 6)
        assert near.sum() == shapely.dwithin(shapes, shapes[k], 6).sum()


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_the_crs_and_the_order_of_rows_do_not_matter(crs):
    buildings = houses(box(10, 40, 20, 10, 10), box(80, 10, 14, 10, 70), box(50, 20, 9, 6, 40))
    rasters, graphs = inputs_of(scenes_of(buildings, streets(RING)), [0, 1, 2])
    others, other_graphs = inputs_of(
        scenes_of(buildings[::-1].to_crs(crs), streets(RING)), [2, 1, 0]
    )
    assert other_graphs["focal"].x.numpy() == pytest.approx(graphs["focal"].x.numpy(), abs=0.005)
    assert (rasters != others)[:, :2].sum() < 0.1 * rasters[:, :2].sum()


def test_the_ablation_hides_the_roads_and_nothing_else():
    buildings, roads = helsinki()
    rows = range(0, len(buildings), 40)
    rasters, graphs = inputs_of(scenes_of(buildings, roads), rows)
    bare, bare_graphs = inputs_of(scenes_of(buildings, roads, use_roads=False), rows)
    assert rasters[:, 2].any()
    assert graphs["road"].num_nodes
    assert not bare[:, 2].any()
    assert not bare_graphs["road"].num_nodes
    assert (bare[:, :2] == rasters[:, :2]).all()
    assert bare_graphs["focal"].x.equal(graphs["focal"].x)
