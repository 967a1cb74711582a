"""Stored imagery, villages, footprints and detectors, as the library takes them.

PyTorch is loaded only with a detector.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import UUID

import geopandas as gpd
import numpy as np
import sqlalchemy as sa
from pyproj import CRS

from scalewright.api import ModelUsed
from scalewright.errors import InputError
from scalewright.ground import metres_per_unit
from scalewright.villages.features import Recipe
from scalewright.villages.imagery.mosaic import transformer
from scalewright.villages.imagery.opening import Imagery, open_imagery
from scalewright.villages.parameters import ExtractParameters, ImageryParameters
from scalewright_db import bulk, datasets
from scalewright_db.datasets import Dataset
from scalewright_db.features import Features, Reader
from scalewright_workers.inputs import Extraction
from scalewright_workers.models import loading
from scalewright_workers.villages import mirroring
from scalewright_workers.villages.networks import require_fetched

# For the difference between two ways of projecting a village's reach.
_MARGIN = 1.1


@contextmanager
def imagery_of(dataset_id: UUID, parameters: ImageryParameters) -> Iterator[Imagery]:
    with (
        mirroring.mirrored(dataset_id) as folder,
        hiding(folder),
        _opened(folder, parameters.bands, parameters.chip_pixel_m) as imagery,
    ):
        yield imagery


@contextmanager
def hiding(folder: Path) -> Iterator[None]:
    """Messages do not tell where the server keeps a file."""
    try:
        yield
    except InputError as error:
        raise type(error)(str(error).replace(f"{folder}/", "")) from None


def detector_of(project_id: int, used: ModelUsed) -> Any:
    detector = loading.kept(project_id, "detector", used)
    require_fetched(detector.card.backbone)
    return detector


def data_for(
    connection: sa.Connection, villages: Dataset, given: Extraction, first: int, end: int
) -> dict[str, Any]:
    """For the library's `extract`: those rows of the villages, and all that bears on them."""
    own = _frame(_reader(connection, villages).in_rows(first, end), villages)
    radius_m = given.parameters.radius_m
    if villages.role == "imagery":
        return {"chips": list(own["image"])}
    data = {"villages": own, "neighbours": near(connection, villages, own, 2 * radius_m)}
    if given.footprints:
        footprints = datasets.get(connection, villages.project_id, given.footprints)
        data["footprints"] = near(connection, footprints, own, radius_m)
    return data


def options_for(
    project_id: int,
    detector: ModelUsed,
    parameters: ExtractParameters,
    recipe: Recipe | None,
) -> dict[str, Any]:
    """For the library's `extract`, beside the data."""
    require_fetched((recipe or parameters).backbone)
    return dict(parameters) | {"detector": detector_of(project_id, detector), "recipe": recipe}


def near(
    connection: sa.Connection, dataset: Dataset, villages: gpd.GeoDataFrame, metres: float
) -> gpd.GeoDataFrame:
    """At least those features that lie so near to any of the villages."""
    move, boxes = transformer(villages.crs, CRS(dataset.crs)).transform_bounds, []
    for west, south, east, north in villages.bounds.dropna().to_numpy():
        x, y = (_MARGIN * metres / it for it in metres_per_unit(villages.crs, west, south))
        boxes.append(move(west - x, south - y, east + x, north + y))
    known, reader = [it for it in boxes if np.isfinite(it).all()], _reader(connection, dataset)
    is_near = bulk.meets_any(reader.table.c.geom, np.array(known)) if known else sa.false()
    return _frame(reader.where(is_near), dataset)


def _reader(connection: sa.Connection, dataset: Dataset) -> Reader:
    return Reader(connection, datasets.table_of(dataset.id), dataset.contents.arrow_schema())


def _frame(found: Features, dataset: Dataset) -> gpd.GeoDataFrame:
    """In the file's order."""
    return found.take(np.argsort(found.rows)).frame(CRS(dataset.crs))


@lru_cache(maxsize=4)
def _opened(folder: Path, bands: tuple[int, int, int] | None, chip_pixel_m: float) -> Imagery:
    """Reading the headers of thousands of files takes longer than extracting a village."""
    return open_imagery(folder, bands=bands, chip_pixel_m=chip_pixel_m)
