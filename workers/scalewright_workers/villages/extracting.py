"""Extracting a region a few villages at a time, with the features that one call would give."""

from typing import Any

from scalewright.villages.extracting import extract as extract_features
from scalewright.villages.extracting import level_for
from scalewright.villages.features import Recipe
from scalewright_db import datasets, layers, models, storage
from scalewright_workers.stages import Work
from scalewright_workers.villages import sources
from scalewright_workers.villages.ordering import LEVEL, Order, following, outcome_of, threads
from scalewright_workers.villages.storing import put_features


def level(work: Work) -> int:
    """That which suits the whole region, for all its parts."""
    connection, order = work.connection, Order.of(work)
    given, options = order.inputs.extraction, _options(work, order)
    work.report(0, "Choosing the level")
    del options["recipe"]
    if order.villages.role == "villages":
        options["villages"] = layers.of_dataset(order.villages).whole(connection)
    if given.footprints:
        footprints = datasets.get(connection, work.job.project_id, given.footprints)
        options["footprints"] = layers.of_dataset(footprints).whole(connection)
    with sources.imagery_of(given.imagery, given.parameters) as imagery:
        return level_for(imagery, workers=threads(), **options)


def extract(work: Work) -> str:
    """Return where the part's features are, until all are joined."""
    order, (first, end) = Order.of(work), work.task.payload["rows"]
    progress = following(work, "Extracting", (end - first) / order.villages.contents.count)
    given, options = order.inputs.extraction, _options(work, order)
    options |= sources.data_for(work.connection, order.villages, given, first, end)
    options["level"] = outcome_of(work, LEVEL) or options["level"]
    with sources.imagery_of(given.imagery, given.parameters) as imagery:
        features = extract_features(
            imagery,
            find_buildings=given.find_buildings,
            workers=threads(),
            progress=progress,
            **options,
        )
    put_features(features, key := f"{storage.uploads_of(work.job.id)}/features-{first}")
    return key


def _options(work: Work, order: Order) -> dict[str, Any]:
    project_id, given, recipe = work.job.project_id, order.inputs.extraction, None
    if (used := order.inputs.model) and used.id:
        recipe = Recipe(**models.get(work.connection, project_id, used.id).card["recipe"])
    return sources.options_for(project_id, given.detector, given.parameters, recipe)
