import numpy as np
import pytest
import shapely

from scalewright.geometry.index import index_of, query


@pytest.mark.parametrize("count", [0, 10, 2000])
def test_a_query_finds_what_a_scan_finds(count):
    random = np.random.default_rng(count)
    tails = random.uniform(-200, 200, (count, 2)) @ [1, 1j]
    heads = tails + np.exp(random.uniform(-2, 5, count) + 1j * random.uniform(0, 7, count))
    index = index_of(np.stack([tails, heads], axis=1), np.zeros(count), 1.0)
    boxes = shapely.box(tails.real, tails.imag, heads.real, heads.imag)
    found = np.empty(count + 1, np.int64)
    for x, y, size in random.uniform([-200, -200, 0], [200, 200, 25], (100, 3)):
        hits = query(index, (complex(x, y), complex(x + size, y + size)), found)
        expected = np.flatnonzero(shapely.intersects(boxes, shapely.box(x, y, x + size, y + size)))
        assert sorted(found[:hits]) == list(expected)
