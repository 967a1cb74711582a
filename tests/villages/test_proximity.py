"""Clusters, links, the layout, GEXF and the Voronoi map."""

import io
import tracemalloc
from dataclasses import replace
from xml.etree import ElementTree

import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from pyproj import Geod
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import KNeighborsClassifier

from scalewright.errors import InputError
from scalewright.villages.proximity import layout, proximity, similarity
from scalewright.villages.proximity.cells import LONE_REACH_M, MOST_REACH_M, cells_of
from scalewright.villages.proximity.similarity import clusters_of, directions, links_of
from scalewright.villages.styles.classifying import classify
from scalewright.villages.styles.fitting import fit
from tests.browsing import HOSTILE
from tests.villages.made_up import CRS, made_up_features, made_up_labels

CORNER = np.array([400_000.0, 5_000_000.0])


@pytest.fixture(scope="module")
def features():
    return made_up_features(120, empty=0.05)


@pytest.fixture(scope="module")
def model(features):
    return fit(features, made_up_labels(features), resamples=5)


@pytest.fixture(scope="module")
def near(features, model):
    return related(features, model)


def related(features, model, **parameters):
    return proximity(features, model, classify(features, model), **parameters)


def placed(places):
    return gpd.GeoSeries(shapely.points(np.add(places, CORNER)), crs=CRS)


def assert_partition(cells):
    assert cells.is_valid.all()
    assert set(cells.geom_type) <= {"Polygon", "MultiPolygon"}
    assert cells.area.sum() == pytest.approx(cells.union_all().area, rel=1e-4)


def test_clusters_find_the_styles_and_leave_out_empty_villages(features, near):
    truth = features.villages["truth"]
    assert adjusted_rand_score(truth.dropna(), near.clusters[truth.notna()]) > 0.9
    is_empty = features.villages["buildings"].eq(0).to_numpy(bool)
    assert is_empty.any()
    assert ((near.clusters == -1) == is_empty).all()
    assert (np.isnan(near.layout).all(axis=1) == is_empty).all()
    sizes = near.mix().sum(axis=1)
    assert sizes.to_dict() == pd.Series(near.clusters[~is_empty]).value_counts().to_dict()
    assert sizes.is_monotonic_decreasing


def test_everything_agrees_with_the_full_similarity_matrix(features, model, near):
    villages = near.villages.iloc[near.members]
    ids, styles = villages["village_id"].to_numpy(), villages["style"].to_numpy()
    full = pd.DataFrame(cosine_similarity(model.semantics(features)[near.members]), ids, ids)
    expected = {frozenset((a, b)) for a in ids for b in full[a].drop(a).nlargest(8).index}
    links = list(near.edges.itertuples(index=False))
    assert {frozenset(it[:2]) for it in links} == expected
    assert len(links) == len(expected)
    assert [it.similarity for it in links] == pytest.approx([full.at[it[:2]] for it in links])
    between = full.groupby(styles).mean().T.groupby(styles).mean()
    np.testing.assert_allclose(near.between_styles(), between)
    for number, rows in enumerate(near.typical_of_clusters(), 1):
        own = ids[villages["cluster"] == number]
        most_alike = full.loc[own, own].mean().nlargest(3).index
        assert list(near.villages["village_id"][rows]) == list(most_alike)


def test_a_seed_fixes_the_result(features, model, near):
    assert related(features, model).gexf() == near.gexf()


def test_parameters_are_used_and_checked(features, model, near):
    other = related(features, model, clusters=7, neighbours=2)
    assert other.clusters.max() == 7
    assert len(other.edges) <= 2 * len(other.members) < len(near.edges)
    with pytest.raises(InputError, match="clusters"):
        related(features, model, clusters=1)
    with pytest.raises(InputError, match="other villages"):
        proximity(features.select(np.arange(9)), model, classify(features, model))


@pytest.mark.parametrize("count", [0, 1, 2, 3, 4])
def test_very_few_villages(features, model, near, count):
    few = related(features.select(near.members[:count]), model)
    assert (few.clusters > 0).sum() == len(few.regions()) == count
    assert np.isfinite(few.layout).all()
    assert len(nx.read_gexf(io.BytesIO(few.gexf()))) == count


def test_equal_and_opposite_villages():
    units = directions(np.repeat([[2.0], [-3.0]], 5, axis=0))
    assert clusters_of(units, 4, 0).tolist() in ([1] * 5 + [2] * 5, [2] * 5 + [1] * 5)
    pairs, cosines = links_of(units, 8)
    assert len(pairs) == 20
    assert (cosines == 1).all()
    assert len(np.unique(layout.layout_of(units, 0), axis=0)) == 10


def test_villages_beyond_the_sample_are_drawn_among_their_like(monkeypatch):
    monkeypatch.setattr(layout, "MOST_LANDMARKS", 100)
    random = np.random.default_rng(0)
    groups = random.integers(5, size=2_000)
    places = layout.layout_of(directions(np.eye(5)[groups] + random.normal(0, 0.1, (2_000, 5))), 0)
    assert abs(places).max() <= 1
    assert KNeighborsClassifier().fit(places[::2], groups[::2]).score(places, groups) > 0.99


def test_a_search_of_many_villages_finds_nearly_all_links(monkeypatch):
    random = np.random.default_rng(0)
    units = directions(
        np.eye(8)[random.integers(8, size=3_000)] + random.normal(0, 0.3, (3_000, 8))
    )
    exact = set(map(tuple, links_of(units, 8)[0]))
    monkeypatch.setattr(similarity, "MOST_SEARCHED", 600)
    monkeypatch.setattr(similarity, "_GROUP", 30)
    pairs, _ = links_of(units, 8)
    assert len(exact & set(map(tuple, pairs))) > 0.98 * len(exact)
    assert (pairs[:, 0] < pairs[:, 1]).all()
    assert np.bincount(links_of(np.ones((700, 1)), 8)[0].ravel()).min() >= 8


def test_memory_is_far_below_that_of_a_similarity_matrix():
    units = directions(np.random.default_rng(0).normal(size=(10_000, 4)))
    tracemalloc.start()
    links_of(units, 8), clusters_of(units, 3, 0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000**2 / 4


def test_gexf_has_what_gephi_draws(near):
    content = near.gexf()
    graph = nx.read_gexf(io.BytesIO(content))
    members = near.villages.iloc[near.members].set_index("village_id")
    assert list(graph) == list(members.index)
    for (name, node), place in zip(graph.nodes.items(), near.layout[near.members], strict=True):
        own = members.loc[name]
        assert (node["label"], node["style"], node["cluster"]) == (name, own.style, own.cluster)
        assert node["confidence"] == pytest.approx(own.confidence)
        assert "#{r:02x}{g:02x}{b:02x}".format(**node["viz"]["color"]) == near.colours[own.style]
        x, y, _ = node["viz"]["position"].values()
        assert np.allclose(directions(np.array([(x, y)])), directions(place[None]), atol=0.01)
    weights = [graph.edges[it[:2]]["weight"] for it in near.edges.itertuples(index=False)]
    assert weights == pytest.approx(list(near.edges["similarity"]), abs=1e-4)
    parts = [it.tag.partition("}")[2] for it in ElementTree.fromstring(content)[1]]
    assert parts == ["attributes", "nodes", "edges"]


def test_names_stay_text_in_gexf(features, model, near):
    names = [HOSTILE, "a&amp;b ]]>", "two\nlines\t", "bell\x07", "bell\u2407", "\uffff\x00"]
    few = features.select(near.members[:6])
    few = replace(few, villages=few.villages.assign(village_id=names))
    graph = nx.read_gexf(io.BytesIO(related(few, model).gexf()))
    assert list(graph) == [*names[:3], "bell\u2407", "bell\u2407_", "\ufffd\u2400"]


def test_regions_leave_blank_the_villages_with_no_style(near):
    regions, villages = near.regions(), near.villages
    assert_partition(regions)
    found = villages.sjoin(regions, how="left", predicate="within")
    assert found["village_id_right"].equals(villages["village_id"].where(villages["style"].notna()))
    assert found["style_right"].equals(villages["style"])


def test_the_surest_of_villages_in_one_place_has_the_region(features, model):
    together = features.villages.set_geometry(placed([(0, 0)] * len(features)))
    near = related(replace(features, villages=together), model)
    assert near.regions()["confidence"].tolist() == [near.villages["confidence"].max()]


def test_chips_have_no_map(model):
    assert related(made_up_features(20, chips=True), model).regions() is None


@pytest.mark.parametrize(
    ("crs", "longitude", "latitude"),
    [(4326, 20, 70), (3857, 20, 70), (2263, -74, 40.7), (4807, 2, 47), (6933, 113, 60)],
)
def test_a_cell_is_the_ground_nearest_to_its_village(crs, longitude, latitude):
    random = np.random.default_rng(crs)
    sites, probes = (random.random((it, 2)) * 0.2 + (longitude, latitude) for it in (40, 300))
    cells = cells_of(gpd.GeoSeries(shapely.points(sites), crs=4326).to_crs(crs))
    assert cells.crs == crs
    probe, cell = cells.sindex.query(
        gpd.GeoSeries(shapely.points(probes), crs=4326).to_crs(crs), "within"
    )
    assert len(set(probe)) == len(probe) > 270
    ends = np.broadcast_arrays(*probes[probe].T[:, :, None], *sites.T)
    metres = Geod(ellps="WGS84").inv(*ends)[2]
    assert (metres[np.arange(len(cell)), cell] - metres.min(axis=1)).max() < 1


@pytest.mark.parametrize("crs", [4326, 3857])
def test_no_cell_wraps_round_the_world(crs):
    places = shapely.points([(179.98, -17), (179.999, -17.01), (-179.99, -17), (-179.97, -17.02)])
    villages = gpd.GeoSeries(places, crs=4326).to_crs(crs)
    cells = cells_of(villages)
    assert cells.contains(villages).all()
    assert np.ptp(cells.bounds[["minx", "maxx"]], axis=1).max() < np.ptp(villages.x) / 1_000


@pytest.mark.parametrize(
    "places",
    [
        [(0, 0)],
        [(0, 0), (300, 0)],
        [(0, 0), (300, 300), (600, 600)],
        [(0, 100 * it) for it in range(20)],
        100 * np.indices((12, 12)).reshape(2, -1).T,
        [(900 * np.cos(it), 900 * np.sin(it)) for it in np.arange(24) * np.pi / 12],
    ],
    ids=["one", "two", "three", "line", "grid", "ring"],
)
def test_awkward_places(places):
    villages = placed(places)
    cells = cells_of(villages)
    assert_partition(cells)
    assert cells.contains(villages).all()


def test_a_remote_village_paints_no_country():
    places = np.random.default_rng(0).random((30, 2)) * 3_000
    alone, with_remote = (cells_of(placed(it)) for it in (places, [*places, (200_000, 900_000)]))
    assert with_remote.area.sum() < 1.3 * alone.area.sum()
    assert cells_of(placed([(0, 0)])).area[0] == pytest.approx(np.pi * LONE_REACH_M**2, rel=0.02)
    assert cells_of(placed([(0, 0), (0, 500_000)])).area.max() < np.pi * MOST_REACH_M**2


def test_a_local_grid_in_feet():
    crs = (
        'LOCAL_CS["site",LOCAL_DATUM["site",0],UNIT["foot",0.3048],AXIS["X",EAST],AXIS["Y",NORTH]]'
    )
    cell = cells_of(gpd.GeoSeries([shapely.Point(10, 10)], crs=crs))
    assert cell.bounds["maxx"][0] == pytest.approx(10 + LONE_REACH_M / 0.3048)


@pytest.mark.parametrize("seed", range(8))
def test_a_polygon_keeps_its_own_ground(seed):
    random = np.random.default_rng(seed)
    # Some touch and some overlap.
    low = CORNER + 50 * random.choice(40, (2, 25)).T + np.arange(25)[:, None] * [50, 0]
    boxes = shapely.box(*low.T, *(low + 50 * random.integers(1, 14, (25, 2))).T)
    cells = cells_of(gpd.GeoSeries(boxes, crs=CRS))
    assert_partition(cells)
    for row, cell in cells.items():
        own = boxes[row].difference(shapely.union_all(np.delete(boxes, row)))
        assert own.difference(cell).area <= 0.011 * boxes[row].area
