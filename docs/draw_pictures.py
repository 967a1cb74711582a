"""Draws the manual's pictures. From the checkout: .venv/bin/python -m docs.draw_pictures"""

import io
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont
from shapely import affinity

import scalewright
from benchmarks.styles import STYLES, model_of
from scalewright import resunet
from scalewright.attribution import explain
from scalewright.generalisation.survey import survey_of
from scalewright.geometry.flat import coordinates
from scalewright.operators.labels import drawn_roads
from scalewright.operators.paper.graphs import graph_of
from scalewright.operators.paper.rasters import BlockRaster
from scalewright.operators.paper.scenes import Scenes
from scalewright.parameters import GeneraliseParameters
from scalewright.picture import BUILDING, CONFLICT, before_and_after, save_picture
from scalewright.threads import thread_pool
from tests.support import box, helsinki, houses, kotka, streets

FOLDER = Path(__file__).parent / "pictures"
WINDOW = (-15.0, -15.0, 215.0, 75.0)
HELSINKI = (385_560.0, 6_671_560.0, 386_260.0, 6_672_060.0)
CITY_BLOCKS = (385_640.0, 6_671_620.0, 385_900.0, 6_671_880.0)
KOTKA = (497_550.0, 6_709_550.0, 498_250.0, 6_710_050.0)
EXPLAINED = "w424089361"
CREDIT = "© OpenStreetMap contributors"

Scene = tuple[gpd.GeoDataFrame, gpd.GeoDataFrame | None]


def scenes() -> dict[str, Scene]:
    random = np.random.default_rng(1)
    bays = [box(x, 40, 4, 3) for x in (5, 16, 27)] + [box(-2, 5, 2, 9), box(45, 0, 2, 25)]
    hall = shapely.union_all([box(0, 0, 45, 40), *bays]) - box(12, 12, 18, 15) - box(36, 30, 3, 3)
    wings = [box(70, 5, 40, 14), box(70, 5, 14, 42), box(92, 19, 7, 3), box(84, 38, 2, 9)]
    pixels = np.mgrid[115:170:1.5, 0:60:1.5].reshape(2, -1)
    x, y = pixels[:, shapely.contains_xy(box(125, 15, 34, 20, 30), *(pixels + 0.75))]
    outlines = [
        hall,
        shapely.union_all(wings),
        shapely.union_all(shapely.box(x, y, x + 1.5, y + 1.5)),
    ]
    farm = [
        box(0, 20, 28, 14, 10),
        box(36, 40, 16, 12, 10),
        box(10, 4, 5, 4, 10),
        box(40, 22, 4, 6, 10),
    ]
    terrace = [box(9 * k, 10, 9, 12 + 3 * (k % 3)) for k in range(8)]
    bend = [affinity.rotate(box(96.5, 28, 7, 12), a, (100, -260)) for a in np.arange(-19, 20, 2)]
    street = shapely.Point(100, -260).buffer(276, quad_segs=32).exterior & box(-30, -40, 260, 90)
    along = [box(x, 30 + side * 10 - 6, 13, 12) for x in range(5, 190, 32) for side in (-1, 1)]
    return {
        "simplification": (houses(*outlines, shapely.Point(188, 25).buffer(16)), None),
        "elimination": (houses(*farm, box(60, 36, 4, 4, 10), box(180, 30, 6, 5, 40)), None),
        "enlargement": (
            houses(*(box(x, 25, *random.uniform(3, 13, 2), x) for x in range(5, 200, 27))),
            None,
        ),
        "aggregation": (
            houses(*terrace, box(110, 10, 30, 14), box(140.5, 10, 14, 36), box(170, 10, 20, 14)),
            None,
        ),
        "typification": (houses(*bend), streets(*(it.coords for it in shapely.get_parts(street)))),
        "displacement": (
            houses(*along, box(20, 38, 11, 12), box(116, 10, 11, 12)),
            streets([(-30, 30), (230, 30)]),
        ),
    }


def paper_inputs() -> Figure:
    """The raster and the graph of a building in Helsinki's fullest street block."""
    (buildings, roads), road_colour = helsinki(), "#1f78b4"
    with thread_pool(1) as pool:
        survey = survey_of(buildings, GeneraliseParameters.parse(scale=25_000), pool, roads=roads)
        blocks = Scenes(survey, pool, use_roads=True)
    enclosed = survey.footprints.rows[np.isfinite(survey.footprints.block_areas)]
    scene = blocks[np.bincount(blocks.numbers[enclosed]).argmax()]
    graph, (low, high) = graph_of(scene), scene.bounds
    focal = np.bincount(graph.road_owners).argmax()

    figure = Figure(figsize=(8, 4.3), dpi=100, layout="constrained")
    left, right = figure.subplots(1, 2)
    channels, colours = BlockRaster(scene).around(focal), (CONFLICT, BUILDING, road_colour)
    image = np.ones((*channels.shape[1:], 3))
    for k in (1, 0, 2):
        image[channels[k]] = to_rgb(colours[k])
    left.imshow(image)

    size = coordinates(np.array([high - low]))
    nodes, road_nodes = (
        (it[:, :2] - 0.5) * size / size.max() for it in (graph.buildings, graph.roads)
    )
    right.plot(*nodes[graph.links].T, c="0.6", lw=0.8)
    right.plot(*np.stack([nodes[graph.road_owners], road_nodes], axis=1).T, c=road_colour, lw=0.8)
    for name, places, colour in zip(
        ("focal", "context", "road"),
        (nodes[[focal]], np.delete(nodes, focal, axis=0), road_nodes),
        colours,
        strict=True,
    ):
        right.scatter(*places.T, s=20, c=colour, zorder=3, label=name)
    right.set(xlim=(-0.52, 0.52), ylim=(-0.52, 0.52), aspect="equal")
    for axes, title in ((left, "Raster"), (right, "Graph")):
        axes.set(xticks=[], yticks=[], title=title)
    figure.legend(loc="outside lower left", ncols=3, frameon=False)
    figure.text(0.995, 0.015, CREDIT, ha="right", fontsize=8, color="0.4")
    return figure


def styles() -> Figure:
    """Two places, steered by models that have each seen two maps of other towns."""
    figure = Figure(figsize=(12, 5.1), dpi=100, layout="constrained")
    places = ((kotka(), 50_000, KOTKA), (helsinki(), 25_000, HELSINKI))
    for row, ((buildings, roads), scale, window) in zip(figure.subplots(2, 4), places, strict=True):
        given, maps = {"roads": roads, "scale": scale}, {"Source": buildings}
        for style in (None, *STYLES):
            model = model_of(style, scale) if style else None
            result = scalewright.generalise(buildings, operator_model=model, **given)
            maps[f"{style or 'default'}, 1:{scale:,}".capitalize()] = result.buildings
        lines, _ = drawn_roads(buildings, roads, (), scale, result.specification)
        symbols = lines.to_crs(3067).buffer(lines["width_mm"] * scale / 2000)
        for axes, (title, drawn) in zip(row, maps.items(), strict=True):
            symbols.plot(ax=axes, color="0.85")
            drawn.to_crs(3067).plot(ax=axes, color=BUILDING)
            axes.set(xlim=window[::2], ylim=window[1::2], xticks=[], yticks=[], title=title)
            axes.set(xlabel="", ylabel="")
    figure.text(0.995, 0.005, CREDIT, ha="right", fontsize=8, color="0.4")
    return figure


def learned_shapes() -> Figure:
    buildings, roads = helsinki()
    model, figure = resunet.ShapeModel.load(), Figure((12, 4.6), layout="constrained")
    final = scalewright.generalise(buildings, roads=roads, scale=10_000, shape_model=model)
    maps = {
        "Source": buildings,
        "The network's own polygons": resunet.predict(buildings, roads=roads, model=model),
        "The map at 1:10,000": final.buildings,
    }
    for axes, (title, drawn) in zip(figure.subplots(1, 3), maps.items(), strict=True):
        drawn.plot(ax=axes, color=BUILDING, edgecolor="white", linewidth=0.4)
        axes.set(xlim=CITY_BLOCKS[::2], ylim=CITY_BLOCKS[1::2], xticks=[], yticks=[], title=title)
        axes.set(xlabel="", ylabel="")
    figure.supxlabel(CREDIT, x=0.995, ha="right", fontsize=8, color="0.4")
    return figure


def explanation() -> Image.Image:
    """The figure that `scalewright explain` makes of a house in Kotka."""
    buildings, roads = kotka()
    (explained,) = explain(buildings, [EXPLAINED], roads=roads, layers=())
    picture = Image.open(io.BytesIO(explained.files()["figure.png"])).convert("RGB")
    corner, font = (picture.width - 12, 20), findfont("DejaVu Sans")
    ImageDraw.Draw(picture).text(corner, CREDIT, "#666", ImageFont.truetype(font, 12), "ra")
    return picture


def main() -> None:
    save_picture(learned_shapes(), FOLDER / "resunet.png", overwrite=True)
    explanation().save(FOLDER / "explanation.png", optimize=True)
    save_picture(styles(), FOLDER / "styles.png", overwrite=True)
    save_picture(paper_inputs(), FOLDER / "paper-inputs.png", overwrite=True)
    for operator, (buildings, roads) in scenes().items():
        result = scalewright.generalise(buildings, roads=roads, scale=25_000, operators=operator)
        figure = before_and_after(buildings, result, roads=roads, window=WINDOW)
        save_picture(figure, FOLDER / f"{operator}.png", overwrite=True)
    buildings, roads = helsinki()
    result = scalewright.generalise(buildings, roads=roads, scale=25_000)
    figure = before_and_after(buildings, result, roads=roads, window=HELSINKI, credit=CREDIT)
    save_picture(figure, FOLDER / "helsinki.png", overwrite=True)


if __name__ == "__main__":
    main()
