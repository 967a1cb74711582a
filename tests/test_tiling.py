import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely

from scalewright import grid
from scalewright.blocks import OUTSIDE, blocks_at, street_blocks
from scalewright.threads import thread_pool
from scalewright.tiling import tiles_of, vertices_by_cell
from tests import support

CRS = pyproj.CRS(support.CRS)


def random_network(seed):
    """Winding roads, dead ends, islands inside blocks, and a ring that leaves whole tiles empty."""
    random = np.random.default_rng(seed)
    starts = random.uniform(-12_000, 12_000, (30, 1, 2))
    roads = shapely.linestrings(starts + random.normal(0, 1500, (30, 12, 2)).cumsum(axis=1))
    islands = shapely.buffer(
        shapely.points(random.uniform(-9_000, 9_000, (10, 2))), 900, quad_segs=2
    )
    ring = shapely.box(-40_000, -30_000, 30_000, 35_000)
    return np.concatenate([roads, shapely.boundary([*islands, *[ring] * (seed % 2)])])


@pytest.mark.parametrize("seed", range(8))
def test_tiles_give_the_blocks_of_the_whole_network(seed):
    lines = random_network(seed)
    places = np.random.default_rng(seed).normal(0, 12_000, (5000, 2)) @ [1, 1j]
    assert len(tiles_of(*vertices_by_cell(lines, CRS), CRS, most=20)) > 20
    with thread_pool(2) as pool:
        names, areas = blocks_at(street_blocks(lines, CRS, pool, 20), places, CRS, pool)

    faces = shapely.get_parts(shapely.polygonize([shapely.union_all(lines)]))
    place, face = shapely.STRtree(faces).query(shapely.points(places.real, places.imag), "within")
    true_names, true_areas = np.full(len(places), OUTSIDE), np.full(len(places), np.inf)
    true_names[place], true_areas[place] = face, shapely.area(faces)[face]
    assert len(set(true_names)) > 20
    assert (pd.factorize(names)[0] == pd.factorize(true_names)[0]).all()
    assert ((names == OUTSIDE) == (true_names == OUTSIDE)).all()
    assert areas == pytest.approx(np.where(true_areas > 1e8, np.inf, true_areas), rel=1e-6)


def test_a_blocks_area_does_not_depend_on_the_tiles():
    lines = random_network(1)
    places = np.random.default_rng(0).normal(0, 8_000, (3000, 2)) @ [1, 1j]
    with thread_pool(1) as pool:
        areas = [
            blocks_at(street_blocks(lines, CRS, pool, most), places, CRS, pool)[1]
            for most in (10, 100, 10**6)
        ]
    assert areas[0].tolist() == areas[1].tolist() == areas[2].tolist()


def test_a_wild_coordinate_adds_few_tiles():
    lines = np.append(random_network(0), shapely.LineString([(0, 0), (4e10, -3e10)]))
    assert len(tiles_of(*vertices_by_cell(lines, CRS), CRS, most=100)) < 200


def test_each_place_lies_in_its_cell():
    places = np.random.default_rng(0).normal(0, 3e6, (1000, 2))
    boxes = grid.boxes_of(grid.cells_at(places @ [1, 1j], CRS), 0, CRS)
    assert ((boxes[:, :2] <= places) & (places <= boxes[:, 2:])).all()
    assert boxes[:, 2:] - boxes[:, :2] == pytest.approx(512, abs=1e-3)


def test_stored_cell_numbers_never_change():
    assert grid.cells_at(np.array([500_000 + 6_672_000j]), CRS).tolist() == [864691128623823146]
