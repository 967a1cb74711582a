"""Pictures of villages, and of a channel's activation over them."""

from collections.abc import Iterable
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from scalewright.errors import InputError
from scalewright.geometry.vectors import Floats
from scalewright.villages.detector.model import Detector
from scalewright.villages.features import Features
from scalewright.villages.imagery.opening import Imagery
from scalewright.villages.imagery.pictures import Box, Picture, Rgb, clipped, grown, moved
from scalewright.villages.parameters import RADIUS_M
from scalewright.villages.pooling import SIDES
from scalewright.villages.recipes import viewer_for
from scalewright.villages.sites import Sites
from scalewright.villages.survey.windows import MARGIN, Given, Site, widened, window_on

_NO_DATA = 235
# A building's picture is so many times as wide as its box.
_SURROUNDINGS = 1.5


@dataclass(frozen=True)
class Activation:
    """
    Attributes:
        rgb: The village, at the network's pixel size.
        values: The channel's map, at the same size. NaN where there is no imagery.
        boxes: The left, top, right and bottom of each building, in those pixels.
        means: The channel's mean over each box.
    """

    rgb: Rgb
    values: NDArray[np.float32]
    boxes: Floats
    means: NDArray[np.float32]


def activation(
    imagery: Imagery,
    features: Features,
    village_id: str,
    channel: int,
    *,
    detector: Detector | None = None,
    footprints: gpd.GeoDataFrame | None = None,
    longest_side: int = 768,
    workers: int = 1,
) -> Activation:
    """Of a village wider than `longest_side` pixels, the part round its most exciting building."""
    exciting = _exciting(features, channel)
    (site,) = _sites(imagery, features, [village_id])
    was_counted = pd.notna(features.villages["buildings"].iloc[site.number])
    is_finding = was_counted and footprints is None
    viewer = viewer_for(features.recipe, detector, is_finding, workers=workers)
    own = _boxes(imagery, features, exciting[exciting["village_id"] == village_id].head(1))
    box = _part(site, _shown(site, village_id), own, longest_side * viewer.pixel_m)
    window = window_on(site, widened(site, box, MARGIN, viewer.pixel_m), viewer.pixel_m)
    if window and footprints is not None and imagery.crs is not None:
        given = Given.of(footprints, imagery.crs)
        window = window._replace(boxes=given.boxes[given.within(window.ground)])
    look = next(viewer.looks([window])) if window else None
    if look is None or look.maps is None:
        raise InputError(f"The imagery does not show the village {village_id}.")
    picture = site.mosaic.read(look.window.grid)
    values = np.where(picture.valid, look.enlarged(channel), np.float32("nan"))
    buildings = look.buildings.settled() if is_finding else look.buildings
    middles = shapely.point_on_surface(buildings.polygons)
    buildings = buildings.select(shapely.intersects(site.area & shapely.box(*box), middles))
    in_pixels = shapely.bounds(moved(np.array([shapely.box(*box)]), ~picture.transform))
    left, top, right, bottom = np.rint(in_pixels[0]).clip(0).astype(int)
    boxes = shapely.bounds(moved(buildings.polygons, ~picture.transform)) - [left, top] * 2
    part = np.s_[top:bottom, left:right]
    return Activation(_plain(picture)[part], values[part], boxes, buildings.vectors[:, channel])


def exciting_pictures(
    imagery: Imagery, features: Features, channel: int, count: int = 6, *, side: int = 128
) -> list[Rgb]:
    """The buildings that excite the channel most, the first most of all."""
    exciting = _exciting(features, channel).head(count)
    sites = _sites(imagery, features, exciting["village_id"])
    pictures = []
    for site, box in zip(sites, _boxes(imagery, features, exciting), strict=True):
        side_m = _SURROUNDINGS * _longest_m(site, box)
        picture = site.mosaic.picture(_square(site, box, side_m), side_m / side)
        pictures.append(_plain(picture)[:side, :side])
    return pictures


def village_picture(
    imagery: Imagery,
    villages: Features | gpd.GeoDataFrame,
    village_id: str,
    longest_side: int = 512,
) -> Rgb:
    """A frame of villages has the columns of those in features."""
    (site,) = _sites(imagery, villages, [village_id])
    box = _shown(site, village_id)
    picture = site.mosaic.picture(box, _longest_m(site, box) / longest_side)
    return _plain(picture)[:longest_side, :longest_side]


def channel_figure(
    imagery: Imagery,
    features: Features,
    channel: int,
    *,
    name: str | None = None,
    village_ids: Iterable[str] | None = None,
    detector: Detector | None = None,
    footprints: gpd.GeoDataFrame | None = None,
    workers: int = 1,
) -> bytes:
    """A JPEG after the paper's Fig. 5. By default of the two highest villages and the lowest."""
    from scalewright.villages.activation_figure import drawn

    pictures = exciting_pictures(imagery, features, channel, 8)
    rows = {
        it: activation(
            imagery, features, it, channel, detector=detector, footprints=footprints,
            longest_side=384, workers=workers,
        )
        for it in village_ids or _telling(features, channel)
    }  # fmt: skip
    return drawn(
        f"M{channel}" + (f": {name}" if name and name != f"M{channel}" else ""), rows, pictures
    )


def _telling(features: Features, channel: int) -> list[str]:
    has_buildings = np.isfinite(features.over_buildings[:, channel]).any()
    values = features.pooled("buildings" if has_buildings else "image")[:, channel]
    ranked = (
        pd.Series(values, features.villages["village_id"]).dropna().sort_values(ascending=False)
    )
    if ranked.empty:
        raise InputError("No village has both imagery and buildings, so there is nothing to show.")
    return [*ranked.index[:2], ranked.index[-1]]


def _exciting(features: Features, channel: int) -> pd.DataFrame:
    if not 0 <= channel < features.recipe.channels:
        raise InputError(
            f"There is no channel {channel}: the last is {features.recipe.channels - 1}."
        )
    own = features.exciting[features.exciting["channel"] == channel]
    return own.sort_values("value", ascending=False, kind="stable")


def _sites(imagery: Imagery, source: Features | gpd.GeoDataFrame, ids: Iterable[str]) -> list[Site]:
    villages = source.villages if isinstance(source, Features) else source
    rows = pd.Index(villages["village_id"]).get_indexer(ids := list(ids))
    if (rows < 0).any():
        raise InputError(f"There is no village {ids[rows.argmin()]!r}.")
    if villages.crs is None:
        return list(Sites(imagery, villages, None).at(rows))
    radius_m = source.radius_m if isinstance(source, Features) else RADIUS_M
    return list(Sites.of(imagery, villages[["village_id", "geometry"]], radius_m).at(rows))


def _boxes(imagery: Imagery, features: Features, exciting: pd.DataFrame) -> list[Box]:
    boxes = gpd.GeoSeries(
        shapely.box(*exciting[SIDES].to_numpy(float).T), crs=features.villages.crs
    )
    return [it.bounds for it in (boxes.to_crs(imagery.crs) if imagery.crs else boxes)]


def _shown(site: Site, village_id: str) -> Box:
    if site.area.is_empty or (box := site.mosaic.shown(site.area.bounds)) is None:
        raise InputError(f"The imagery does not show the village {village_id}.")
    return box


def _part(site: Site, box: Box, buildings: list[Box], side_m: float) -> Box:
    """A square that lies as far within the box as it can."""
    middle = (
        buildings[0] if buildings else (site.area & shapely.box(*box)).point_on_surface().bounds
    )
    square = np.array(_square(site, middle, side_m))
    shift = np.maximum(box[:2] - square[:2], 0) - np.maximum(square[2:] - box[2:], 0)
    is_narrower = square[2:] - square[:2] >= np.subtract(box[2:], box[:2])
    return clipped(tuple(np.where(np.tile(is_narrower, 2), box, square + np.tile(shift, 2))), box)


def _square(site: Site, box: Box, side_m: float) -> Box:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return grown((x, y, x, y), *(side_m / 2 / it for it in site.mosaic.metres_at(box)))


def _longest_m(site: Site, box: Box) -> float:
    return max(np.subtract(box[2:], box[:2]) * site.mosaic.metres_at(box))


def _plain(picture: Picture) -> Rgb:
    return np.where(picture.valid[..., None], picture.rgb, np.uint8(_NO_DATA))
