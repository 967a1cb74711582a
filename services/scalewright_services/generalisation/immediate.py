"""Answers that the library gives while the caller waits. Nothing is stored."""

import logging
import threading
from typing import Any

import geopandas as gpd
import orjson

import scalewright
from scalewright.api import RESULT_TABLES
from scalewright.geojson import collection_of, frame_from
from scalewright_services.common import limits
from scalewright_services.common.lanes import Lane
from scalewright_services.common.problems import TooLargeError, UnavailableError
from scalewright_services.generalisation.declaration import CheckRequest, GeneraliseRequest
from scalewright_services.generalisation.effort import is_slight
from scalewright_services.generalisation.examples import INLINE
from scalewright_workers import garbage

Frames = dict[str, gpd.GeoDataFrame]

log = logging.getLogger(__name__)
_warm = threading.Event()


def inline_frames(asked: CheckRequest | GeneraliseRequest) -> Frames:
    return {
        name: frame_from(features, name, asked.crs, orjson.dumps)
        for name, features in asked.features().items()
        if isinstance(features, dict)
    }


def is_possible(asked: CheckRequest | GeneraliseRequest, frames: Frames) -> bool:
    if len(frames) < len(asked.features()):
        return False
    buildings, *lines = frames.values()
    return is_slight(buildings, lines)


def generalise(asked: GeneraliseRequest, frames: Frames) -> dict[str, bytes]:
    """Each output as JSON."""
    result = scalewright.generalise(**_arguments(asked, frames), operators=asked.operators)
    tables = {name: collection_of(getattr(result, name), orjson.dumps) for name in RESULT_TABLES}
    return tables | {"summary": orjson.dumps(result.summary())}


def check(asked: CheckRequest) -> dict[str, bytes]:
    frames = inline_frames(asked)
    if not is_possible(asked, frames):
        raise TooLargeError(
            f"This checks inline GeoJSON of up to {limits.IMMEDIATE_BUILDINGS:,} buildings "
            f"and {limits.IMMEDIATE_VERTICES:,} vertices. For more, use `scalewright check`."
        )
    faults = scalewright.check(**_arguments(asked, frames))
    notes = faults.attrs["notes"]
    return {"faults": collection_of(faults, orjson.dumps), "notes": orjson.dumps(notes)}


def require_warm() -> None:
    if not _warm.is_set():
        raise UnavailableError("The engine is loading. Try again shortly.")


def warm_up(lane: Lane) -> None:
    """Compiling can take a minute, so it is done on a thread that does not hold up an exit."""

    def exercise() -> None:
        asked = GeneraliseRequest.model_validate(INLINE)
        generalise(asked, inline_frames(asked))
        check(CheckRequest.model_validate(INLINE))

    def load() -> None:
        try:
            exercise()
            lane.thread.submit(exercise).result()
        except Exception:
            log.exception("The engine cannot be loaded")
        else:
            garbage.settle_down()
            _warm.set()

    threading.Thread(target=load, daemon=True).start()


def _arguments(asked: CheckRequest | GeneraliseRequest, frames: Frames) -> dict[str, Any]:
    lines = [frame for name, frame in frames.items() if name.startswith("barriers")]
    return {
        "buildings": frames["buildings"],
        "roads": frames.get("roads"),
        "barriers": list(map(scalewright.Barrier, lines, (it.width_mm for it in asked.barriers))),
        "scale": asked.scale,
        "specification": asked.full_specification(),
        "id_column": asked.id_column,
    }
