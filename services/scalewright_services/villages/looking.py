"""One village's features and its picture. This needs an extra, and PyTorch only for a network."""

import io
from base64 import b64decode
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID

import geopandas as gpd
import numpy as np
import orjson
from PIL import Image

from scalewright.api import ModelUsed
from scalewright.cores import usable_cores
from scalewright.errors import InputError
from scalewright.extras import needing_models
from scalewright.geojson import frame_from
from scalewright.villages.features import Features, Recipe
from scalewright.villages.imagery.mosaic import Mosaic
from scalewright.villages.imagery.opening import Imagery, open_imagery
from scalewright.villages.imagery.pictures import Box
from scalewright.villages.parameters import ExtractParameters
from scalewright.villages.sites import Sites
from scalewright_db import datasets
from scalewright_services.common import limits
from scalewright_services.common.database import transaction
from scalewright_services.common.effort import is_slight
from scalewright_services.common.problems import MalformedError, TooLargeError, UnavailableError
from scalewright_services.villages import queued
from scalewright_services.villages.declaration import ClassifyRequest
from scalewright_services.villages.lookup import require_village
from scalewright_workers import reserving
from scalewright_workers.inputs import Extraction
from scalewright_workers.villages import mirroring, sources, storing
from scalewright_workers.villages.networks import require_fetched

_AS_A_JOB = "Import it, and have it classified by a job, at /villages/report."
_FETCHER, _FETCH_SECONDS = ThreadPoolExecutor(2), 3
_OVERLAID_PIXELS = 1_024


def features_for(
    asked: ClassifyRequest, project_id: int, model: ModelUsed, recipe: Recipe
) -> Features:
    if asked.features:
        return _extracted(project_id, asked.features, str(asked.village))[0]
    parameters = queued.part_of(asked, ExtractParameters)
    source = _posted(asked) if asked.image is not None else _stored(asked, project_id, model)
    with source as (imagery, data):
        if not imagery.crs and asked.footprints:
            raise InputError("The image has no georeferencing, so footprints cannot be placed.")
        if isinstance(asked.footprints, dict):
            data["footprints"] = _inline(asked.footprints)
        elif asked.footprints and "footprints" not in data:
            data["footprints"] = _stored_footprints(asked, project_id, data["villages"])
        _check_size(imagery, data, parameters.radius_m, recipe.pixel_m)
        detector = queued.detector_for(project_id, asked.detector, model)
        return needing_models("scalewright.villages.extracting").extract(
            imagery,
            find_buildings=asked.find_buildings,
            workers=usable_cores(),
            **data,
            **sources.options_for(project_id, detector, parameters, recipe),
        )


def picture(project_id: int, job_id: UUID, village: str, channel: int | None, size: int) -> bytes:
    features, given = _extracted(project_id, job_id, village)
    with _imagery_of(given) as imagery:
        if channel is None:
            image = _plain(imagery, features, size)
        else:
            require_fetched(features.recipe.backbone)
            shown = needing_models("scalewright.villages.activations").activation(
                imagery,
                features,
                village,
                channel,
                detector=sources.detector_of(project_id, given.detector),
                footprints=features.villages[:0],  # none are drawn, so none need be found
                longest_side=_OVERLAID_PIXELS,
                workers=usable_cores(),
            )
            image = _overlaid(shown.rgb, shown.values, size)
    image.save(content := io.BytesIO(), "JPEG", quality=85)
    return content.getvalue()


def _plain(imagery: Imagery, features: Features, size: int) -> Image.Image:
    """Not by the library's `activations`, which would load PyTorch."""
    villages = features.villages
    data = {"villages": villages, "chips": villages["image"]}
    if not (shown := _shown(imagery, data, features.radius_m)):
        raise InputError("The imagery does not show that village.")
    mosaic, box, sides_m = shown
    return Image.fromarray(mosaic.picture(box, max(sides_m) / size).rgb[:size, :size])


def _overlaid(rgb: np.ndarray, values: np.ndarray, size: int) -> Image.Image:
    from matplotlib import colormaps, colors

    scale = colors.Normalize(*np.nanpercentile(values, (2, 99.8)))
    heat = Image.fromarray(colormaps["inferno"](scale(values), bytes=True)[..., :3])
    image = Image.blend(Image.fromarray(rgb), heat, 0.5)
    return image.resize([max(round(it * size / max(image.size)), 1) for it in image.size])


def _extracted(project_id: int, job_id: UUID, village: str) -> tuple[Features, Extraction]:
    holder, given = queued.extracted(project_id, job_id)
    with transaction() as connection:
        return storing.features_of(connection, project_id, holder, village), given


@contextmanager
def _stored(
    asked: ClassifyRequest, project_id: int, model: ModelUsed
) -> Iterator[tuple[Imagery, dict[str, Any]]]:
    given = queued.extraction_of(asked, project_id, model)
    with transaction() as connection:
        if not (villages := reserving.villages_of(connection, project_id, given)):
            raise InputError("Name the data set of villages that the village is in.")
        row = require_village(connection, villages, str(asked.village))
        data = sources.data_for(connection, villages, given, row, row + 1)
    with _imagery_of(given) as imagery:
        yield imagery, data


@contextmanager
def _posted(asked: ClassifyRequest) -> Iterator[tuple[Imagery, dict[str, Any]]]:
    """All that the image shows is the village."""
    try:
        content = b64decode("".join((asked.image or "").split()), validate=True)
    except ValueError:
        raise MalformedError("image: give the file's bytes in Base64, and nothing else.") from None
    with TemporaryDirectory(prefix="scalewright-") as scratch, sources.hiding(Path(scratch)):
        (path := Path(scratch, "image")).write_bytes(content)
        with open_imagery(path, bands=asked.bands, chip_pixel_m=asked.chip_pixel_m) as imagery:
            [raster] = (mosaic := next(imagery.mosaics())).rasters
            if raster.width * raster.height > limits.IMAGE_PIXELS:
                raise TooLargeError(
                    f"The image has over {limits.IMAGE_PIXELS:,} pixels. {_AS_A_JOB}"
                )
            whole = gpd.GeoDataFrame({"id": ["image"]}, geometry=mosaic.outlines, crs=imagery.crs)
            yield imagery, {"villages": whole} if imagery.crs else {}


def _imagery_of(given: Extraction) -> Any:
    """From S3 it may take minutes to come, for which no other request should wait."""
    fetching = _FETCHER.submit(mirroring.fetched, given.imagery)
    if wait([fetching], _FETCH_SECONDS).not_done:
        fetching.cancel()
        raise UnavailableError("The imagery is being fetched. Try again shortly.")
    return sources.imagery_of(given.imagery, given.parameters)


def _inline(collection: Any) -> gpd.GeoDataFrame:
    if not is_slight(footprints := frame_from(collection, "footprints", None, orjson.dumps), []):
        raise TooLargeError(f"There are too many footprints for one village. {_AS_A_JOB}")
    return footprints


def _stored_footprints(
    asked: ClassifyRequest, project_id: int, village: gpd.GeoDataFrame
) -> gpd.GeoDataFrame:
    with transaction() as connection:
        found = datasets.get(connection, project_id, str(asked.footprints))
        reserving.in_role(connection, project_id, found.id, "buildings")
        return sources.near(connection, found, village, 0)


def _check_size(imagery: Imagery, data: dict[str, Any], radius_m: float, pixel_m: float) -> None:
    shown, most_m = _shown(imagery, data, radius_m), limits.VILLAGE_SIDE * pixel_m
    width, height = shown[2] if shown else (0, 0)
    if width * height > most_m**2:
        raise TooLargeError(
            f"The village is {width:,.0f} m by {height:,.0f} m, and one that is answered at once "
            f"may be as large as a square of {most_m:,.0f} m. {_AS_A_JOB}"
        )


def _shown(
    imagery: Imagery, data: dict[str, Any], radius_m: float
) -> tuple[Mosaic, Box, np.ndarray] | None:
    """Where the imagery shows the only village, and that box's sides in metres."""
    sites = (
        Sites.of(imagery, data["villages"], radius_m, None, data.get("neighbours"))
        if imagery.crs
        else Sites.of_chips(imagery, data.get("chips"))
    )
    [site] = sites.at([0])
    if site.area.is_empty or not (box := site.mosaic.shown(site.area.bounds)):
        return None
    return site.mosaic, box, np.subtract(box[2:], box[:2]) * site.mosaic.metres_at(box)
