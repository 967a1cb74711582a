from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
from shapely import affinity

import scalewright
from benchmarks import matching, reference
from scalewright.errors import InputError
from scalewright.files import read_result, write_result
from scalewright.geometry.flat import flattened
from scalewright.lineage import LABELS
from scalewright.matching.measuring import overlap
from scalewright.operators import label
from scalewright.operators.scores import matthews_by_label
from tests.support import box, helsinki, houses, random_scene, row, streets


def drawn(*geometries, **columns):
    columns = {"id": [f"t{k}" for k in range(len(geometries))]} | columns
    return houses(*geometries, **columns)


def applied(labels):
    return [{name for name in LABELS if it[name]} for _, it in labels.buildings.iterrows()]


def of_shapes(sources, targets, **given):
    return label(houses(*sources), drawn(*targets), scale=25_000, **given)


def attributes(labels):
    return pd.DataFrame(labels.buildings).drop(columns="geometry")


def village(columns=12, rows=6):
    return [box(50 * i, 50 * j, 6, 7) for i in range(columns) for j in range(rows)]


def enlarged(shapes):
    return [affinity.scale(it, 1.5, 1.5) for it in shapes]


@pytest.fixture(scope="module")
def town():
    buildings, roads = helsinki()
    return buildings, roads, scalewright.generalise(buildings, roads=roads, scale=25_000)


HOUSE = box(0, 0, 20, 10)
CASES = {
    "unchanged": ([HOUSE], [HOUSE], [set()], ["1:1"]),
    "a little larger": ([HOUSE], [box(0, 0, 20, 11.9)], [set()], ["1:1"]),
    "enlarged": ([HOUSE], [box(0, 0, 20, 12.1)], [{"enlargement"}], ["1:1"]),
    "a little moved": ([HOUSE], [box(2.4, 0, 20, 10)], [set()], ["1:1"]),
    "displaced": ([HOUSE], [box(2.6, 0, 20, 10)], [{"displacement"}], ["1:1"]),
    "moved clear of its place": ([HOUSE], [box(0, 12, 20, 10)], [{"displacement"}], ["1:1"]),
    "a shed dropped": (
        [HOUSE, box(23, 0, 3, 3)],
        [HOUSE],
        [set(), {"elimination"}],
        ["1:1", "1:0"],
    ),
    "a house dropped": (
        [HOUSE, box(23, 0, 20, 10)],
        [HOUSE],
        [set(), {"elimination"}],
        ["1:1", "1:0"],
    ),
    "merged": (
        [HOUSE, box(23, 0, 20, 10)],
        [box(0, 0, 43, 10)],
        [{"aggregation"}] * 2,
        ["n:1"] * 2,
    ),
    "two as one between them": (
        [box(0, 0, 10, 10), box(14, 0, 10, 10)],
        [box(7, 0, 10, 10)],
        [{"typification"}] * 2,
        ["n:1"] * 2,
    ),
    "split": ([box(0, 0, 46, 10)], [HOUSE, box(26, 0, 20, 10)], [{"displacement"}], ["1:n"]),
    "a point": ([box(0, 0, 7, 7)], [shapely.Point(3, 3)], [{"enlargement"}], ["1:1"]),
    "a point for a legible house": ([box(0, 0, 9, 9)], [shapely.Point(4, 4)], [set()], ["1:1"]),
}


@pytest.mark.parametrize("case", CASES)
def test_each_operator_follows_its_definition(case):
    sources, targets, operators, relations = CASES[case]
    labels = of_shapes(sources, targets)
    assert applied(labels) == operators
    assert labels.buildings["relation"].tolist() == relations
    assert (labels.buildings[list(LABELS)].dtypes == "bool").all()


def test_a_row_redrawn_as_fewer_is_typified():
    table = of_shapes(row(6, 10), row(4, 16, width=9)).buildings
    assert table["typification"].all()
    assert not table[["aggregation", "elimination"]].any(axis=None)
    assert "n:m" in set(table["relation"])


def test_no_link_crosses_a_drawn_road():
    sources, targets = [box(0, 1, 7, 7), box(0, -11, 7, 7)], [box(-1, 0.5, 9, 9)]
    assert of_shapes(sources, targets).buildings["typification"].all()
    line = [(-50, -2), (50, -2)]
    assert applied(of_shapes(sources, targets, roads=streets(line)))[1] == {"elimination"}
    path = streets(line, highway="footway")
    assert of_shapes(sources, targets, roads=path).buildings["typification"].all()


@pytest.mark.parametrize("keys", [[8, 7], ["8", " 7"], [8.0, 7.0], ["8.0", "7.0"]])
def test_a_key_overrules_geometry_however_it_is_typed(keys):
    shapes = [box(0, 0, 10, 10), box(20, 0, 10, 10)]
    source, target = houses(*shapes, id=[7, 8]), drawn(*shapes, SOURCE_ID=keys)
    table = label(source, target, scale=25_000).buildings
    assert table[["origin", "target_ids"]].to_numpy().tolist() == [["key", "t1"], ["key", "t0"]]
    assert table["displacement"].all()
    assert applied(label(source, target, scale=25_000, use_keys=False)) == [set(), set()]


def test_foreign_keys_and_merged_sources_fall_back_to_geometry():
    source = houses(HOUSE, box(20, 0, 20, 10), box(100, 0, 20, 10), box(200, 0, 20, 10))
    target = drawn(box(0, 0, 40, 10), *source.geometry[2:], source_id=[0, 99, None])
    table = label(source, target, scale=25_000).buildings
    assert table["origin"].tolist() == ["key", "geometry", "geometry", "geometry"]
    assert table["target_ids"].tolist() == ["t0", "t0", "t1", "t2"]


@pytest.mark.parametrize("column", ["id", "source_id"])
def test_unrelated_row_numbers_are_no_key(column):
    numbers = np.random.default_rng(0).permutation(len(village()))
    source, target = houses(*village()), drawn(*enlarged(village()), **{column: numbers})
    labels = label(source, target, scale=25_000)
    assert applied(labels) == [{"enlargement"}] * len(source)
    assert "not used as a key" in labels.notes[0]
    with pytest.raises(InputError, match="far apart"):
        label(source, target, scale=25_000, key=column)


def test_row_numbers_that_are_off_by_one_are_no_key():
    shapes = row(12, 16, width=10)
    labels = label(houses(*shapes), houses(*shapes[1:]), scale=25_000)
    assert applied(labels) == [{"elimination"}] + [set()] * 11


def test_one_absurd_key_among_sound_ones_is_passed_over():
    keys = [71, *range(1, 72)]
    labels = label(houses(*village()), drawn(*village(), source_id=keys), scale=25_000)
    assert labels.summary()["origins"] == {"geometry": 1, "key": 71}
    assert "lie far from the source" in labels.notes[0]


def test_awkward_geometries_each_get_a_row():
    bow_tie = shapely.Polygon([(100, 0), (120, 20), (120, 0), (100, 20)])
    parts = [box(200, 0, 20, 10), box(300, 0, 20, 10)]
    raised = shapely.force_3d(box(400, 0, 20, 10), 5)
    nothing = [None, shapely.Polygon(), shapely.LineString([(0, 0), (9, 9)])]
    labels = of_shapes(
        [HOUSE, HOUSE.reverse(), bow_tie, shapely.MultiPolygon(parts), raised, *nothing],
        [
            HOUSE,
            HOUSE,
            bow_tie,
            *parts,
            raised,
            *nothing,
            shapely.Point(np.inf, 0),
            shapely.Point(),
        ],
    )
    assert applied(labels) == [set()] * 5 + [{"elimination"}] * 3
    assert labels.buildings["target_ids"].tolist()[:4] == ["t0; t1", "t0; t1", "t2", "t3; t4"]
    assert "3 sources have no usable polygon" in labels.notes[0]


@pytest.mark.parametrize(
    "is_shown",
    [lambda x, y: x < 300, lambda x, y: not (120 < x < 680 and 120 < y < 680)],
    ids=["a sheet's edge", "a missing sheet"],
)
def test_sources_that_the_target_does_not_cover_are_unknown(is_shown):
    shapes = village(16, 16)
    shown = [it for it in shapes if is_shown(*it.bounds[:2])]
    labels = of_shapes(shapes, enlarged(shown[:5] + shown[6:]))
    summary = labels.summary()
    assert summary["unknown"] == len(shapes) - len(shown)
    assert summary["operators"]["elimination"] == 1
    assert np.isnan(labels.truth()).sum() == len(LABELS) * summary["unknown"]
    assert "outside the area" in labels.notes[-1]


@pytest.mark.parametrize(
    ("source", "target", "given", "message"),
    [
        (houses(HOUSE), drawn(box(900, 0, 9, 9)), {}, "do not overlap"),
        (houses(*enlarged(village())), drawn(*village()), {}, "more detailed than the source"),
        (houses(HOUSE), drawn(), {}, "no usable polygons or points"),
        (houses(), drawn(HOUSE), {}, "source has no polygons"),
        (houses(HOUSE), drawn(HOUSE).set_crs(None, allow_override=True), {}, "--crs"),
        (houses(HOUSE), drawn(HOUSE), {"key": "ref"}, "no column 'ref'"),
        (houses(HOUSE), drawn(HOUSE), {"key": "id"}, "holds no source's id"),
        (houses(HOUSE), drawn(HOUSE), {"key": "id", "use_keys": False}, "Leave one"),
    ],
)
def test_unusable_input_is_explained(source, target, given, message):
    with pytest.raises(InputError, match=message):
        label(source, target, scale=25_000, **given)


def test_a_wrong_scale_and_a_shifted_map_are_noted():
    source, target = houses(*village()), drawn(*enlarged(village()))
    assert "too small for 1:100,000" in label(source, target, scale=100_000).notes[0]
    target.geometry = target.translate(4, 0)
    assert "4.0 m off" in label(source, target, scale=25_000).notes[0]


@pytest.mark.parametrize(("source_crs", "target_crs"), [(4326, 3857), (3857, 3067), (3067, 4326)])
def test_labels_are_alike_in_any_crs(town, source_crs, target_crs):
    buildings, roads, result = town
    target = result.buildings[["geometry"]].copy()
    target.loc[target.area < 100, "geometry"] = target.centroid
    usual = label(buildings, target, roads=roads, scale=25_000)
    other = label(
        buildings.to_crs(source_crs), target.to_crs(target_crs), roads=roads, scale=25_000
    )
    assert (usual.truth() == other.truth()).mean() > 0.998
    assert other.buildings.crs == other.roads.crs == source_crs


def test_a_result_gives_its_own_lineage(town):
    buildings, roads, result = town
    labels = label(buildings, result, roads=roads, scale=25_000)
    table = labels.buildings.set_index("source_id")
    assert set(table["origin"]) == {"engine"}
    assert set(table.index[table["elimination"]]) == set(result.eliminated["source_id"])
    merged = result.lineage["source_id"][result.lineage["operators"].str.contains("aggregation")]
    assert set(table.index[table["aggregation"]]) == set(merged)
    own = scalewright.operators.Labels.of_result(buildings, buildings["id"], result, labels.roads)
    np.testing.assert_array_equal(own.truth(), labels.truth())
    with pytest.raises(InputError, match="--scale 25000"):
        label(buildings, result, scale=50_000)


@pytest.mark.parametrize("suffix", ["gpkg", "parquet", "fgb", "geojson"])
def test_a_stored_result_keeps_its_lineage_until_it_is_edited(town, tmp_path, suffix):
    buildings, roads, result = town
    write_result(result, path := tmp_path / f"map.{suffix}")
    stored = read_result(path)
    assert set(label(buildings, stored, scale=25_000).buildings["origin"]) == {"engine"}

    drawn = stored.buildings
    is_plain = (drawn["source_count"] == 1) & ~drawn["operators"].str.contains("displacement")
    one = drawn[is_plain].geometry.area.idxmax()
    moved = drawn.geometry.mask(drawn.index == one, drawn.translate(4, 0))
    for edited, operator in ((drawn.set_geometry(moved), "displacement"), (drawn.drop(one), None)):
        labels = label(buildings, replace(stored, buildings=edited), roads=roads, scale=25_000)
        source = labels.buildings.set_index("source_id").loc[drawn["id"][one]]
        assert source[operator] if operator else drawn["building_id"][one] != source["target_ids"]
        assert source["origin"] == "geometry"
        assert any("has changed since" in note for note in labels.notes)


def test_the_lineage_of_other_ids_is_not_used(town):
    buildings, roads, result = town
    renamed = buildings.assign(id=np.roll(buildings["id"], 100))
    labels = label(renamed, result, roads=roads, scale=25_000)
    assert labels.summary()["origins"] == {"geometry": len(buildings)}
    assert any("lineage is not of this source" in note for note in labels.notes)


def test_sources_that_a_result_never_saw_are_unknown():
    source = houses(*village())
    labels = label(source, scalewright.generalise(source[:30], scale=25_000), scale=25_000)
    assert labels.summary()["origins"] == {"engine": 30}
    assert labels.summary()["unknown"] == len(source) - 30


@pytest.mark.parametrize("style", matching.STYLES)
def test_geometry_agrees_with_the_lineage_in_each_style(style):
    random = np.random.default_rng(1)
    widths = random.uniform(5, 14, (20, 30))
    gaps = random.choice([0, 2, 4, 9, 20], widths.shape)
    starts = np.cumsum(widths + gaps, axis=1) - widths
    source = houses(
        *(
            box(starts[at], 45 * at[0], widths[at], random.uniform(6, 14))
            for at in np.ndindex(20, 30)
        )
    )
    specification = scalewright.Specification.default(aggregation=matching.STYLES[style])
    result = scalewright.generalise(source, scale=25_000, specification=specification)
    truth = label(source, result, scale=25_000).truth()
    found = label(source, result, scale=25_000, use_keys=False).truth()
    scores = [it for it in matthews_by_label(truth, found == 1).values() if it is not None]
    assert np.mean(scores) > 0.85


@pytest.mark.parametrize("seed", range(6))
def test_random_maps_get_consistent_labels_in_any_order(seed):
    source, roads = random_scene(seed)
    target = scalewright.generalise(source, roads=roads, scale=25_000).buildings
    given = {"roads": roads, "scale": 25_000, "use_keys": False}
    table = attributes(label(source, target, **given))
    shuffled = [it.sample(frac=1, random_state=seed) for it in (source, target)]
    again = attributes(label(*shuffled, workers=2, **given))
    assert again["source_id"].tolist() == shuffled[0]["id"].tolist()
    pd.testing.assert_frame_equal(again.sort_values("source_id", ignore_index=True), table)
    assert (table["elimination"] == table["target_ids"].isna()).all()
    assert (table["elimination"] == (table["relation"] == "1:0")).all()
    assert not table.loc[table["elimination"], list(LABELS[:-1])].any(axis=None)
    assert table["relation"][table["aggregation"]].isin(["n:1", "n:m"]).all()


@pytest.mark.parametrize("seed", range(4))
def test_overlaps_are_those_of_geos(seed):
    shapes = random_scene(seed)[0].geometry.explode()
    shapes = shapes[shapes.is_valid].to_numpy()
    edges, starts = flattened(shapes)
    outlines = np.split(edges, starts[1:-1])
    for i, j in shapely.STRtree(shapes).query(shapes).T:
        expected = shapes[i].intersection(shapes[j]).area
        assert overlap(outlines[i], outlines[j]) == pytest.approx(expected, abs=1e-6)


@pytest.mark.skipif(not (reference.FOLDER / "data").is_dir(), reason="needs the reference data")
def test_agency_links_are_found_with_the_keys_hidden():
    ign, *finland = matching.agency_pairs()
    for figures in (ign, *finland):
        found, keyed = map(int, figures["keyed links found"].split(" of "))
        assert found >= 0.97 * keyed
        assert figures["unknown"] == 0
    assert ign["keyed links found"].endswith("397")
    assert ign["aggregation"] + ign["typification"] <= 6
    assert 36 <= ign["elimination"] <= 42
