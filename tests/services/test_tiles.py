import math

import numpy as np
import pyogrio
import shapely

from scalewright_services.common import limits
from tests import support
from tests.services.calling import problem


def tile_at(project, collection, place, z, folder):
    """The tile over a GeoSeries' middle, as GDAL reads it: its layer's name and its features."""
    middle = shapely.box(*place.to_crs(3857).total_bounds).centroid
    x, y = (int((0.5 + it / (2 * math.pi * 6_378_137)) * 2**z) for it in (middle.x, -middle.y))
    [template] = project.json(f"/collections/{collection}/tiles/WebMercatorQuad")["tiles"]
    answer = project.get(template.format(z=z, x=x, y=y))
    assert answer.headers["Content-Type"] == "application/vnd.mapbox-vector-tile"
    (path := folder / f"{z}-{x}-{y}.pbf").write_bytes(answer.content)
    [(name, _)] = pyogrio.list_layers(path)
    return name, pyogrio.read_dataframe(path, CLIP="NO")


def test_a_tile_shows_buildings_where_they_are(town, tmp_path):
    expected = town.result.buildings.set_index("building_id").to_crs(3857)
    name, found = tile_at(town.project, f"{town.job}.buildings", expected, 15, tmp_path)
    found = found.set_index("building_id")
    assert name == "buildings"
    assert (found["operators"] == expected["operators"][found.index]).all()
    inside = expected[expected.within(shapely.box(*found.total_bounds).buffer(-1))]
    assert len(inside) > 5
    assert inside.hausdorff_distance(found.geometry[inside.index]).max() < 0.5


def test_nothing_vanishes_when_far_away(town, tmp_path):
    for z in (0, 7):
        _, found = tile_at(town.project, "town", town.buildings, z, tmp_path)
        assert len(found) == town.buildings.geometry.count()


def test_a_crowded_tile_shows_density_and_a_closer_one_features(project, tmp_path):
    side = math.isqrt(limits.TILE_FEATURES) + 1
    x, y = np.indices((side, side)).reshape(2, -1) * 30 + 2_000
    houses = support.houses(*shapely.box(x, y, x + 9, y + 9)).assign(note="a\0b", height=np.inf)
    project.store(houses.to_crs(25832), "grid")
    for z in (0, 9):
        name, found = tile_at(project, "grid", houses, z, tmp_path)
        assert (name, found["sources"].sum()) == ("density", len(houses))
    name, found = tile_at(project, "grid", houses, 17, tmp_path)
    assert (name, set(found["note"])) == ("buildings", {"a\ufffdb"})


def test_tiles_that_hold_nothing(town):
    path = "/collections/town/tiles/WebMercatorQuad"
    assert town.project.get(f"{path}/3/0/7").status_code == 204
    problem(town.project.get(f"{path}/3/8/0"), 404)
    problem(town.project.get(f"/collections/{town.job}.lineage/tiles/WebMercatorQuad"), 404)
