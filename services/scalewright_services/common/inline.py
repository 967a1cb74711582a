"""GeoJSON in a request, as the library takes it."""

from typing import Any

import geopandas as gpd
import orjson

import scalewright
from scalewright.geojson import frame_from
from scalewright_services.common.data import MapRequest
from scalewright_services.common.effort import is_slight

Frames = dict[str, gpd.GeoDataFrame]


def inline_frames(asked: MapRequest) -> Frames:
    return {
        name: frame_from(features, name, asked.crs, orjson.dumps)
        for name, features in asked.features().items()
        if isinstance(features, dict)
    }


def is_immediate(asked: MapRequest, frames: Frames) -> bool:
    """Whether all the features are inline, and few enough to be answered at once."""
    if len(frames) < len(asked.features()):
        return False
    buildings, *lines = frames.values()
    return is_slight(buildings, lines)


def arguments_of(asked: MapRequest, frames: Frames) -> dict[str, Any]:
    lines = [frame for name, frame in frames.items() if name.startswith("barriers")]
    return {
        "buildings": frames["buildings"],
        "roads": frames.get("roads"),
        "barriers": list(
            map(scalewright.Barrier, lines, (it.width_mm for it in asked.barriers), strict=True)
        ),
        "scale": asked.scale,
        "specification": asked.full_specification(),
        "id_column": asked.id_column,
    }
