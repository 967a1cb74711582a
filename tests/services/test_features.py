import datetime

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
import shapely
from owslib.ogcapi.features import Features
from owslib.util import Authentication

from tests import support
from tests.services.calling import assert_same_map, problem, village

EPSG = "http://www.opengis.net/def/crs/EPSG/0/"


def with_gdal(project, layer, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GDAL_HTTP_USERPWD", f"key:{project.key}")
        return pyogrio.read_dataframe(f"OAPIF:{project.url}", layer=layer, **options)


def pages(project, path, **parameters):
    page = project.json(path, **parameters)
    yield from page["features"]
    for link in page["links"]:
        if link["rel"] == "next":
            yield from pages(project, link["href"])


def ids_in(project, collection, box, **parameters):
    path, bbox = f"/collections/{collection}/items", ",".join(map(str, box))
    return sorted(it["id"] for it in pages(project, path, bbox=bbox, limit=40, **parameters))


def test_gdal_reads_a_result_exactly(town):
    found = with_gdal(town.project, f"{town.job}.buildings", PAGE_SIZE="50")
    assert found.crs == town.buildings.crs
    assert_same_map(found, town.result.buildings)
    assert len(with_gdal(town.project, f"{town.job}.lineage")) == len(town.result.lineage)


def test_gdal_gets_types_that_the_first_page_does_not_show(project):
    houses, _ = village(30)
    late = {
        "height": pd.array([3.0] * 29 + [7.25]),
        "register": pd.array([None] * 29 + [2**40], "Int64"),
        "listed": pd.array([None] * 29 + [True], "boolean"),
        "built": pd.array([None] * 29 + [datetime.date(1901, 2, 3)], "date32[pyarrow]"),
        "note <&> 1": pd.array([None] * 29 + ["Öd"], "str"),
    }
    dataset = project.store(houses.assign(**late), "village")
    last = with_gdal(project, dataset, PAGE_SIZE="5", INITIAL_REQUEST_PAGE_SIZE="5").iloc[-1]
    assert list(last.index) == [*houses.columns.drop("geometry"), *late, "geometry"]
    assert list(last[list(late)]) == [7.25, 2**40, True, pd.Timestamp(1901, 2, 3), "Öd"]


def test_owslib_lists_filters_and_fetches(town):
    client = Features(town.project.url, auth=Authentication("key", town.project.key))
    assert {town.dataset, f"{town.job}.conflicts"} < set(client.feature_collections())
    in_degrees = town.buildings.to_crs(4326)
    [extent] = client.collection(town.dataset)["extent"]["spatial"]["bbox"]
    assert extent == pytest.approx(in_degrees.total_bounds, abs=1e-3)
    box = list(in_degrees.geometry.iloc[0].buffer(0.001).bounds)
    page = client.collection_items(town.dataset, bbox=box, limit=10**6)
    matches = in_degrees.intersects(shapely.box(*box)) | in_degrees.geometry.isna()
    assert page["numberMatched"] == matches.sum()
    first = page["features"][0]
    assert client.collection_item(town.dataset, first["id"])["geometry"] == first["geometry"]


@pytest.mark.parametrize("layer", ["buildings", "lineage", "eliminated", "conflicts"])
def test_pages_hold_each_feature_once_and_each_has_an_address(town, layer):
    path = f"/collections/{town.job}.{layer}/items"
    features = list(pages(town.project, path, limit=37))
    assert len({it["id"] for it in features}) == len(features) == len(getattr(town.result, layer))
    for feature in features[-1:]:
        assert town.project.json(f"{path}/{feature['id']}")["properties"] == feature["properties"]
    problem(town.project.get(f"{path}/none%00"), 404)


@pytest.mark.parametrize("code", [None, 4326, 3857, 3067])
def test_a_box_selects_exactly_what_it_meets(town, code):
    shapes = town.result.buildings.set_index("building_id").to_crs(code or 4326).geometry
    west, south, east, north = shapes.total_bounds
    box = (west + (east - west) / 3, south + (north - south) / 3, east - (east - west) / 4, north)
    expected = sorted(shapes.index[shapes.intersects(shapely.box(*box))])
    given = [box[k] for k in (1, 0, 3, 2)] if code == 4326 else box
    parameters = {"bbox-crs": f"{EPSG}{code}"} if code else {}
    assert ids_in(town.project, f"{town.job}.buildings", given, **parameters) == expected


def test_axes_come_in_the_order_of_the_crs(project):
    houses, _ = village(1, crs=31467)  # northing first
    project.store(houses, "village")
    assert project.json("/collections/village")["storageCrs"] == f"{EPSG}31467"
    for code, order in ((31467, -1), (4326, -1), (3857, 1)):
        answer = project.get("/collections/village/items/0", params={"crs": f"{EPSG}{code}"})
        assert answer.headers["Content-Crs"] == f"<{EPSG}{code}>"
        corner = houses.to_crs(code).geometry[0].exterior.coords[0][::order]
        assert answer.json()["geometry"]["coordinates"][0][0] == pytest.approx(corner, rel=1e-6)
    x, y = houses.geometry[0].centroid.coords[0]
    assert ids_in(project, "village", (y, x, y, x), **{"bbox-crs": f"{EPSG}31467"}) == [0]


def test_a_box_may_cross_the_antimeridian(project):
    shapes = [shapely.box(x, -16.8, x + 1e-4, -16.7999) for x in (179.5, 179.99, -179.99, -179.5)]
    fiji = gpd.GeoDataFrame({"id": range(5)}, geometry=[*shapes, None], crs=4326).to_crs(3460)
    project.store(fiji, "fiji")
    assert ids_in(project, "fiji", (179.9, -17, -179.9, -16)) == [1, 2, 4]
    assert ids_in(project, "fiji", (-180, -90, 180, 90)) == [0, 1, 2, 3, 4]
    assert ids_in(project, "fiji", (0, 0, 1, 1)) == [4]


def test_a_crs_without_a_code_is_served_in_degrees(project):
    project.store(support.houses(support.box(0, 0, 9, 9)), "own")
    assert "storageCrs" not in project.json("/collections/own")
    assert ids_in(project, "own", (8.999, 49.999, 9.001, 50.001)) == [0]


def test_a_site_plan_is_listed_but_not_placed(project):
    site = 'LOCAL_CS["Site",UNIT["metre",1],AXIS["X",EAST],AXIS["Y",NORTH]]'
    project.store(village()[0].set_crs(site, allow_override=True), "site")
    assert project.json("/collections")["collections"][0]["crs"] == []
    for path in ("items", "tiles/WebMercatorQuad/0/0/0"):
        assert "cannot be placed" in problem(project.get(f"/collections/site/{path}"), 409)


@pytest.mark.parametrize(
    "query",
    [
        "bbox=1,2,3",
        "bbox=0,5,1,4",
        "bbox=nan,0,1,1",
        "crs=EPSG:2154",
        "limit=0",
        "name=x",
        "after=x",
    ],
)
def test_a_bad_query_is_refused(town, query):
    problem(town.project.get(f"/collections/town/items?{query}"), 400)
