import pytest

from scalewright import Barrier, Specification, generalise
from scalewright.barriers import drawn_barriers
from scalewright.errors import InputError
from tests.support import CRS, box, houses, streets

LINE = [(0, 0), (100, 0)]


def drawn(roads, barriers=(), scale=25_000, **rules):
    specification = Specification.default(roads=rules)
    return drawn_barriers(roads, barriers, crs=CRS, scale=scale, specification=specification)


@pytest.mark.parametrize(
    ("highway", "scale", "widths"),
    [
        (" Primary ", 25_000, [0.9]),
        ("residential", 50_000, [0.5]),
        ("residential", 60_000, []),
        ("footway", 10_000, []),
    ],
)
def test_class_and_scale_decide_the_width(highway, scale, widths):
    found = drawn(streets(LINE, highway=highway), scale=scale)
    assert found.widths_mm.tolist() == widths
    assert not found.notes


@pytest.mark.parametrize(
    ("tunnel", "count"), [("yes", 0), (True, 0), ("No", 1), (None, 1), (0, 1), ("F", 1)]
)
def test_tunnels_are_not_drawn(tunnel, count):
    assert len(drawn(streets(LINE, TUNNEL=[tunnel])).lines) == count


def test_numeric_classes_match_however_they_are_stored():
    found = drawn(streets(LINE, rank=[3.0]), class_column="Rank", classes={"3": {"width": 0.7}})
    assert found.widths_mm.tolist() == [0.7]


@pytest.mark.parametrize(
    ("roads", "words"),
    [
        (streets(LINE, highway="Chemin"), "Chemin"),
        (streets(LINE).rename(columns={"highway": "type"}), "no column 'highway'"),
    ],
)
def test_roads_of_unknown_class_are_drawn_and_reported(roads, words):
    found = drawn(roads)
    assert found.widths_mm.tolist() == [0.5]
    assert words in found.notes[0]


def test_a_lake_in_another_crs_counts_by_its_shore():
    (shore,) = drawn(None, [Barrier(houses(box(0, 0, 50, 50)).to_crs(4326), 0.2)]).lines
    assert shore.length == pytest.approx(200)


def test_roads_far_from_every_building_are_reported():
    roads = streets([(0, 90_000), (100, 90_000)])
    assert "right CRS" in generalise(houses(box(0, 0, 9, 9)), roads=roads, scale=25_000).notes[0]


def test_a_width_in_metres_is_refused():
    with pytest.raises(InputError, match="map millimetres"):
        Barrier(streets(LINE), 15)
