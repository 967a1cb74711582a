import numpy as np
import pandas as pd
import pytest
import shapely

from scalewright import check, generalise
from scalewright.errors import InputError
from scalewright.parameters import OPERATORS
from tests.support import assert_accounted_for, assert_legible, box, houses, streets

with np.errstate(invalid="ignore"):
    NOT_A_NUMBER = shapely.Polygon([(0, 0), (20, 0), (np.nan, 9), (0, 20)])

DRAWABLE = {
    "bow tie": shapely.Polygon([(0, 0), (40, 30), (40, 0), (0, 30)]),
    "3D": shapely.force_3d(box(0, 0, 20, 20), 7),
    "multi-part": shapely.MultiPolygon([box(0, 0, 20, 20), box(300, 0, 20, 20)]),
    "overlapping parts": shapely.MultiPolygon([box(0, 0, 20, 20), box(10, 10, 20, 20)]),
    "collection": shapely.GeometryCollection(
        [shapely.Point(0, 0), shapely.MultiPolygon([box(0, 0, 20, 20)])]
    ),
    "hole touching the wall": box(0, 0, 50, 50).difference(
        shapely.Polygon([(0, 25), (30, 10), (30, 40)])
    ),
    "hole outside": shapely.Polygon(box(0, 0, 20, 20).exterior, [box(50, 0, 5, 5).exterior]),
    "repeated points": shapely.Polygon([(0, 0), (0, 0), (20, 0), (20, 0), (20, 20), (0, 20)]),
    "needle": shapely.Polygon([(0, 0), (20, 0), (20, 9), (90, 10), (20, 10.1), (20, 20), (0, 20)]),
    "speck": box(0, 0, 0.05, 0.05),
    "sliver": box(0, 0, 60, 0.01),
    "triangle": shapely.Polygon([(0, 0), (60, 0), (0, 12)]),
}
UNUSABLE = {
    "no_geometry": [None, shapely.Polygon(), shapely.GeometryCollection()],
    "not_a_polygon": [shapely.Point(1, 1), shapely.LineString([(0, 0), (9, 9)])],
    "no_area": [shapely.Polygon([(0, 0), (5, 5), (9, 9)])],
    "bad_coordinates": [NOT_A_NUMBER, box(1e12, 1e12, 20, 20)],
    "too_large": [box(0, 0, 50_000, 20)],
}
FAR = box(1000, 0, 20, 20)


@pytest.mark.parametrize("operators", [OPERATORS, *([it] for it in OPERATORS)], ids=",".join)
@pytest.mark.parametrize("name", DRAWABLE)
def test_an_awkward_building_is_drawn(name, operators):
    result = generalise(houses(DRAWABLE[name]), scale=25_000, operators=operators)
    assert result.eliminated.empty
    assert result.buildings.is_valid.all()
    assert_accounted_for(result, 1)
    if operators == OPERATORS:
        assert_legible(result)


@pytest.mark.parametrize(
    ("reason", "geometry"), [(key, it) for key, each in UNUSABLE.items() for it in each]
)
def test_an_unusable_row_is_listed_with_its_reason(reason, geometry):
    source = houses(geometry, FAR, name=["Åsa", "東"])
    result = generalise(source, roads=streets([(0, -30), (50, -30)]), scale=25_000)
    assert result.eliminated[["source_id", "reason", "name"]].to_numpy().tolist() == [
        [0, reason, "Åsa"]
    ]
    assert result.buildings["name"].tolist() == ["東"]
    assert reason in check(source, scale=25_000).attrs["notes"][0]


def test_a_duplicate_is_drawn_and_counted_once():
    result = generalise(houses(FAR, FAR.reverse(), id=["b", "a"]), scale=25_000)
    assert result.lineage["source_id"].tolist() == ["a"]
    assert result.eliminated["reason"].tolist() == ["duplicate"]


@pytest.mark.parametrize(
    "ids", [[1, 1, 2, 3, 4], [1, None, 2, None, None], [None] * 5, ["x", 7, 2, "x", 1.5]]
)
def test_missing_and_shared_ids_are_made_unique_whatever_the_order(ids):
    source = houses(box(0, 0, 20, 20), FAR, box(500, 0, 20, 20), None, None, id=ids)
    results = [generalise(it, scale=25_000) for it in (source, source[::-1])]
    assert_accounted_for(results[0], 5)
    pd.testing.assert_frame_equal(results[0].lineage, results[1].lineage)
    assert ids[2] is None or "2" in set(results[0].lineage["source_id"])
    assert "--id-column" in results[0].notes[0]


def test_the_id_column_is_found_in_any_case_or_named():
    source = houses(FAR, ref=["r1"]).rename(columns={"id": "ID"})
    assert generalise(source, scale=25_000).lineage["source_id"].tolist() == [0]
    assert generalise(source, scale=25_000, id_column="REF").lineage["source_id"].tolist() == ["r1"]
    with pytest.raises(InputError, match="no column 'key'"):
        generalise(source, scale=25_000, id_column="key")


def test_columns_named_like_ours_keep_their_values():
    source = houses(FAR, kind=["barn"], Operators=[1], source_kind=["survey"], fid=[9])
    found = generalise(source.rename_geometry("shape"), scale=25_000).buildings.iloc[0]
    expected = {"kind": "building", "source_source_kind": "barn", "source_kind": "survey"}
    assert (expected | {"source_Operators": 1, "fid": 9}).items() <= found.to_dict().items()
