import struct
from itertools import pairwise

import pytest

from scalewright.errors import InputError
from scalewright.files import read_buildings, read_roads
from scalewright.specification import Specification
from tests.files.saving import SAMPLE


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def field(number, value):
    """One field of a protocol buffer, holding an integer or bytes."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def packed(numbers):
    return b"".join(map(varint, numbers))


def deltas(numbers):
    return packed((b - a) << 1 ^ (b - a) >> 63 for a, b in pairwise([0, *numbers]))


def blob(kind, content):
    body = field(1, content)
    header = field(1, kind) + field(3, len(body))
    return struct.pack(">I", len(header)) + header + body


@pytest.fixture
def extract(tmp_path):
    """Seven ways round one square, and a relation with the same number as the first."""
    words = [""]

    def tagged(number, tags):
        words.extend([*tags, *tags.values()])
        keys, values = (packed(map(words.index, texts)) for texts in (tags, tags.values()))
        return field(1, number) + field(2, keys) + field(3, values)

    way_tags = [
        {"building": "house", "building:levels": "2", "name": "Mökki"},
        {"building": "no"},
        {"highway": "pedestrian", "area": "yes"},
        {"highway": "primary", "junction": "roundabout", "tunnel": "yes"},
        {"landuse": "forest"},
        {"railway": "rail"},
        {"source": "survey"},
    ]
    ways = b"".join(
        field(3, tagged(number, tags) + field(8, deltas([1, 2, 3, 4, 1])))
        for number, tags in enumerate(way_tags, 1)
    )
    relation = tagged(1, {"type": "multipolygon", "building": "church"})
    words.append("outer")
    relation += field(8, packed([len(words) - 1])) + field(9, deltas([7])) + field(10, packed([1]))
    nodes = field(1, deltas([1, 2, 3, 4]))
    nodes += field(8, deltas([100, 100, 900, 900])) + field(9, deltas([100, 900, 900, 100]))

    strings = field(1, b"".join(field(1, word.encode()) for word in words))
    groups = (field(2, nodes), ways, field(4, relation))
    path = tmp_path / "square.osm.pbf"
    path.write_bytes(
        blob(b"OSMHeader", field(4, b"OsmSchema-V0.6") + field(4, b"DenseNodes"))
        + b"".join(blob(b"OSMData", strings + field(2, group)) for group in groups)
    )
    return path


def test_buildings_are_ways_and_relations_with_distinct_ids(extract):
    buildings = read_buildings(extract)
    assert dict(buildings[["id", "building"]].to_numpy()) == {"w1": "house", "r1": "church"}


def test_a_roundabout_is_a_road_and_a_square_is_not(extract):
    roads = read_roads(extract)
    assert roads[["id", "highway", "tunnel"]].to_numpy().tolist() == [["w4", "primary", "yes"]]


def test_tags_that_the_specification_names_are_read(extract):
    specification = Specification.default(
        buildings={"attributes": {"building:levels": "max"}, "protected": {"Name": ["Mökki"]}},
        roads={"class_column": "junction"},
    )
    house = read_buildings(extract, specification=specification).set_index("id").loc["w1"]
    assert (house["building:levels"], house["name"]) == ("2", "Mökki")
    assert list(read_roads(extract, specification=specification)["junction"]) == ["roundabout"]


def test_reads_a_real_extract():
    buildings, roads = read_buildings(SAMPLE), read_roads(SAMPLE)
    assert (len(buildings), len(roads)) == (2219, 331)
    assert buildings["id"].is_unique
    assert buildings.crs.to_epsg() == roads.crs.to_epsg() == 4326


def test_an_interrupted_download_is_an_error(tmp_path):
    path = tmp_path / "half.osm.pbf"
    path.write_bytes(SAMPLE.read_bytes()[:120_000])
    with pytest.raises(InputError, match="Cannot read"):
        read_buildings(path)
