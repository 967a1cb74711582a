from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb

from scalewright import picture
from scalewright.errors import InputError, OutputError
from scalewright.picture import before_and_after, densest_window, save_picture
from scalewright.result import Result
from scalewright.specification import Specification

X, Y = 500_000, 6_672_000
COURTYARD_BLOCK = shapely.box(0, 0, 60, 60).difference(shapely.box(15, 15, 45, 45))


def in_helsinki(shapes, crs=3067, **columns):
    placed = gpd.GeoSeries(shapes, crs=3067).translate(X, Y)
    return gpd.GeoDataFrame(columns, geometry=placed).to_crs(crs)


def town(crs=3067):
    shapes = [COURTYARD_BLOCK, shapely.box(100, 0, 140, 40)]
    buildings = in_helsinki(shapes, crs, kind=["building", "built_up"])
    conflicts = in_helsinki([shapely.Point(80, 50)], crs)
    return Result(
        buildings, pd.DataFrame(), buildings[:0], conflicts, 25_000, Specification.default()
    )


def pixels_of(figure, panel, colour):
    """Which pixels of the left (0) or right (1) panel have the colour."""
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    left, bottom, right, top = figure.axes[panel].bbox.extents.astype(int)
    image = np.asarray(canvas.buffer_rgba())[::-1][bottom:top, left:right, :3]
    return (np.abs(image / 255 - to_rgb(colour)) < 0.01).all(axis=2)


@pytest.mark.parametrize("crs", [3067, 4326, 3857])
def test_shapes_and_road_widths_are_true_in_any_crs(crs):
    result = town(crs)
    road = shapely.LineString([(-500, -20), (500, -20)])
    roads = in_helsinki([road], 4326, highway=["primary"])
    figure = before_and_after(result.buildings, result, roads=roads)

    block = pixels_of(figure, 1, picture.BUILDING)
    width, height = block.any(axis=0).sum(), block.any(axis=1).sum()
    assert width == pytest.approx(height, rel=0.02)
    assert block.sum() == pytest.approx(0.75 * width * height, rel=0.03)
    symbol = pixels_of(figure, 1, picture.ROAD).any(axis=1).sum()
    assert symbol / height * 60 == pytest.approx(0.9 * 25, rel=0.03)


@pytest.mark.parametrize("colour", [picture.BUILT_UP, picture.CONFLICT])
def test_built_up_areas_and_conflicts_show_only_afterwards(colour):
    figure = before_and_after(town().buildings, town())
    assert [pixels_of(figure, panel, colour).any() for panel in (0, 1)] == [False, True]


def test_the_default_window_holds_the_densest_part():
    village = [shapely.box(x, 9000, x + 10, 9010) for x in range(5000, 5300, 20)]
    farms = [shapely.box(x, 0, x + 10, 10) for x in range(0, 20_000, 1000)]
    footprints = in_helsinki([*farms, *village, None])
    window = shapely.box(*densest_window(footprints.geometry.to_numpy(), footprints.crs, 25_000))
    assert footprints.within(window).sum() == len(village)
    assert window.area == pytest.approx(750**2, rel=0.01)


def test_an_explicit_window_is_used():
    figure = before_and_after(town().buildings, town(), window=(X + 90, Y, X + 150, Y + 60))
    assert not pixels_of(figure, 1, picture.BUILDING).any()
    assert pixels_of(figure, 1, picture.BUILT_UP).mean() == pytest.approx(4 / 9, rel=0.03)
    with pytest.raises(InputError, match="window"):
        before_and_after(town().buildings, town(), window=(X, Y, X, Y))


def test_sources_of_any_kind_can_be_drawn():
    bow_tie = shapely.Polygon([(0, 0), (40, 40), (40, 0), (0, 40)])
    nested = shapely.GeometryCollection([shapely.MultiPolygon([shapely.force_3d(bow_tie)])])
    sources = in_helsinki([nested, None, shapely.Polygon(), shapely.Point(5, 5)])
    assert pixels_of(before_and_after(sources, town()), 0, picture.BUILDING).any()


def test_an_empty_map_is_blank():
    empty = replace(town(), buildings=town().buildings[:0], conflicts=town().conflicts[:0])
    assert not pixels_of(before_and_after(empty.buildings, empty), 1, picture.BUILDING).any()


def test_saves_a_png_and_replaces_it_only_on_request(tmp_path):
    figure = before_and_after(town().buildings, town())
    save_picture(figure, tmp_path / "map.png")
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(OutputError, match="--overwrite"):
        save_picture(figure, tmp_path / "map.png")
    with pytest.raises(OutputError, match=r"end in \.png"):
        save_picture(figure, tmp_path / "map.jpg")
