import json

import pandas as pd

from scalewright.files import read_buildings
from scalewright.geojson import collection_of, frame_from

POINT = {"type": "Point", "coordinates": [9.123456789012345, 0.1 + 0.2]}
COLUMNS = {
    "text": ["a", None],
    "whole": [1, 2**62],
    "gappy": [None, 2**62 + 1],
    "real": [1, 2.5],
    "flag": [True, False],
    "maybe": [None, True],
    "mixed": [1, "a"],
    "nested": [{"b": [1]}, None],
}


def collection(ids):
    records = [{name: values[row] for name, values in COLUMNS.items()} for row in range(2)]
    features = [
        {"type": "Feature", "id": it, "properties": record, "geometry": POINT}
        for it, record in zip(ids, records, strict=True)
    ]
    return {"type": "FeatureCollection", "features": features}


def test_a_collection_is_read_as_its_file_would_be(tmp_path):
    for ids in (["way/1", "way/2"], [7, 2**40], [0, 1]):
        (path := tmp_path / "a.geojson").write_text(json.dumps(collection(ids)))
        expected = read_buildings(path).reset_index(drop=True)
        pd.testing.assert_frame_equal(frame_from(collection(ids), "buildings"), expected)


def test_a_frame_survives_the_round_trip():
    frame = frame_from(collection([7, 9]), "buildings").to_crs(2056)
    returned = frame_from(json.loads(collection_of(frame)), "buildings")
    pd.testing.assert_frame_equal(returned, frame, check_exact=True)
    assert returned.crs == frame.crs
