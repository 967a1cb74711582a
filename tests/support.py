"""Small scenes to generalise, and a test of legibility that uses only GEOS."""

from functools import cache
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from shapely import affinity

import scalewright_cli
from scalewright.files import read_buildings, read_roads

# On the central meridian of this CRS its metre is the ground's.
CRS = "+proj=tmerc +lon_0=9 +lat_0=50 +k=1 +ellps=GRS80 +units=m"
DATA = Path(__file__).parent / "data"


def houses(*geometries, **columns):
    columns = {"id": range(len(geometries))} | columns
    return gpd.GeoDataFrame(columns, geometry=list(geometries), crs=CRS)


def streets(*lines, highway="residential", **columns):
    geometry = [shapely.LineString(line) for line in lines]
    return gpd.GeoDataFrame(
        {"highway": [highway] * len(lines), **columns}, geometry=geometry, crs=CRS
    )


def box(x, y, width, depth, angle=0):
    return affinity.rotate(shapely.box(x, y, x + width, y + depth), angle)


def row(count, pitch, width=7, depth=12, y=12):
    return [box(k * pitch, y, width, depth) for k in range(count)]


def closed_block(size=120, depth=14, front=4):
    """Terraced houses round a courtyard, and the four streets round them."""
    starts = np.arange(front, size - front - depth, depth)
    side = [box(x, front, depth, depth) for x in starts]
    turned = [affinity.rotate(it, k * 90, (size / 2, size / 2)) for it in side for k in range(4)]
    return houses(*turned), streets([(0, 0), (size, 0), (size, size), (0, size), (0, 0)])


def helsinki():
    return tuple(gpd.read_parquet(DATA / f"helsinki_{it}.parquet") for it in ("buildings", "roads"))


@cache
def kotka():
    """The demo's town, which no shipped model has learnt from."""
    sample = Path(scalewright_cli.__file__).parent / "sample" / "kotka.osm.pbf"
    return read_buildings(sample), read_roads(sample)


def random_scene(seed):
    """Overlapping boxes, wings, rings, stars, tangles and terraces, with roads through them."""
    random = np.random.default_rng(seed)
    shapes = []
    for kind in random.integers(6, size=random.integers(5, 60)):
        size = np.exp(random.uniform(1, 4))
        corners = random.uniform(0, size, (8, 2))
        angles = np.sort(random.uniform(0, 2 * np.pi, 20))
        star = size * random.uniform(0.4, 1, 20) * np.exp(1j * angles)
        shape = [
            [box(0, 0, size, size * random.uniform(0.1, 1))],
            [shapely.union_all(shapely.box(*corners.T, *(corners + size / 2).T))],
            [shapely.Point(0, 0).buffer(size).difference(shapely.Point(0, 0).buffer(size / 3))],
            [shapely.Polygon(np.c_[star.real, star.imag])],
            [shapely.Polygon(corners)],
            row(6, 8, width=8),
        ][kind]
        angle, offset = random.uniform(0, 90), random.uniform(0, 300, 2)
        shapes += [affinity.translate(affinity.rotate(it, angle, (0, 0)), *offset) for it in shape]
    return houses(*shapes), streets(*random.uniform(-50, 350, (3, 3, 2)))


def corner_angles(polygon):
    walls = np.diff(shapely.get_coordinates(polygon.exterior) @ [1, 1j])
    return np.degrees(np.abs(np.angle(np.roll(walls, -1) / walls)))


def wall_lengths(polygon):
    return np.abs(np.diff(shapely.get_coordinates(polygon.exterior) @ [1, 1j]))


def assert_legible(result, residential=None):
    """Sizes, necks, slits and gaps of the default specification, with 1 % of slack."""
    shapes, mm = result.buildings.geometry.to_numpy(), 0.99 * result.scale / 1000
    assert shapely.is_valid(shapes).all()
    assert (shapely.area(shapes) >= (0.35 * mm) ** 2).all()
    assert all(wall_lengths(it).min() >= 0.35 * mm for it in shapely.oriented_envelope(shapes))
    for step in (0.1 * mm, -0.1 * mm):
        moved = shapely.buffer(shapes, step)
        assert (shapely.get_type_id(moved) == shapely.GeometryType.POLYGON).all()
        assert (
            shapely.get_num_interior_rings(moved) == shapely.get_num_interior_rings(shapes)
        ).all()
    near = shapely.STRtree(shapes).query(shapes, "dwithin", 0.2 * mm)
    assert (near[0] == near[1]).all()
    if residential is not None:
        assert not shapely.dwithin(shapes, residential.union_all(), 0.35 * mm).any()
    assert result.conflicts.empty


def assert_accounted_for(result, count):
    shown, eliminated = set(result.lineage["source_id"]), result.eliminated["source_id"]
    assert eliminated.is_unique
    assert shown.isdisjoint(eliminated)
    assert len(shown) + len(eliminated) == count
    assert result.buildings["building_id"].is_unique
    counts = result.lineage.groupby("building_id").size()
    assert counts.to_dict() == result.buildings.set_index("building_id")["source_count"].to_dict()
