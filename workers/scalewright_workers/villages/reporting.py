"""Classifying and relating a whole region, and storing its tables and its report."""

from tempfile import TemporaryDirectory
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from scalewright.api import EDGE_TABLE, REGION_TABLE, VILLAGE_TABLE
from scalewright.errors import OutputError
from scalewright.villages.proximity.relating import Proximity
from scalewright.villages.report import reporting
from scalewright_db import datasets, layers, storage
from scalewright_workers.inputs import Extraction, ReportInputs
from scalewright_workers.models import loading
from scalewright_workers.stages import Work
from scalewright_workers.villages import sources, storing
from scalewright_workers.villages.networks import require_fetched
from scalewright_workers.villages.ordering import JOIN, Order, following, outcome_of, threads

# More are not worth holding for a few photographs, which then outline what the detector finds.
_MOST_OUTLINES = 500_000


def report(work: Work) -> dict[str, Any]:
    order, inputs, project_id = Order.of(work), ReportInputs(**work.job.inputs), work.job.project_id
    progress, used, given = following(work, "Classifying"), order.model(work), inputs.extraction
    assert used
    features = storing.all_features(order.features)
    require_fetched(features.recipe.backbone)
    with sources.imagery_of(given.imagery, given.parameters) as imagery:
        made = reporting.make_report(
            features,
            loading.read(project_id, "styles", used),
            imagery=imagery,
            detector=sources.detector_of(project_id, given.detector),
            footprints=_outlines(work, given),
            workers=threads(),
            progress=progress,
            **dict(inputs.parameters),
        )
    files = _stored_files(work, made)
    near = made.proximity
    tables = {
        VILLAGE_TABLE: near.villages.assign(x=near.layout[:, 0], y=near.layout[:, 1]),
        **({} if made.regions is None else {REGION_TABLE: made.regions}),
        EDGE_TABLE: _edges(near),
    }
    storing.add_layers(work, order.villages, tables)
    extracted = outcome_of(work, JOIN) or {"tables": [], "files": []}
    return (extracted | order.outputs()) | {
        "summary": made.summary(),
        "model": used.model_dump(),
        "tables": [*tables, *extracted["tables"]],
        "files": [*files, *extracted["files"]],
    }


def _outlines(work: Work, given: Extraction) -> gpd.GeoDataFrame | None:
    if not given.footprints:
        return None
    layer = layers.of_dataset(datasets.get(work.connection, work.job.project_id, given.footprints))
    return layer.whole(work.connection) if layer.contents.count <= _MOST_OUTLINES else None


def _stored_files(work: Work, made: reporting.Report) -> list[str]:
    with TemporaryDirectory(prefix="scalewright-") as scratch:
        try:
            paths = made.save(scratch)
        except OutputError as error:
            # Not the caller's to remedy, and it names a folder of the server's.
            raise OSError(error) from error
        for path in paths:
            storage.put(path, storing.file_key(work.job.id, path.name))
    return [path.name for path in paths]


def _edges(near: Proximity) -> gpd.GeoDataFrame:
    """Each as a line between its villages, if they have a place."""
    edges, villages = near.edges, near.classified
    if villages.crs is None:
        return gpd.GeoDataFrame(edges, geometry=[None] * len(edges))
    middles = shapely.centroid(villages.geometry.to_numpy())
    rows = pd.Index(villages["village_id"]).get_indexer
    lines = shapely.shortest_line(*(middles[rows(edges[it])] for it in ("source", "target")))
    return gpd.GeoDataFrame(edges, geometry=lines, crs=villages.crs)
