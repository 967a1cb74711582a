"""Dividing the ground into tasks. An update leaves out the parts that no change has touched."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray

from scalewright import grid
from scalewright.geometry.parts import Geometries
from scalewright_db import features, parts, results, streets
from scalewright_db.parts import Part
from scalewright_db.settings import settings
from scalewright_db.tasks import Payload
from scalewright_workers.generalising.starting import Order
from scalewright_workers.models.costs import cost_of
from scalewright_workers.stages import Work

MOST_SECONDS = 600  # for one task
# A part is divided again only when it has grown by so much, which an update seldom does.
_GROWTH = 2
# Each task also reads a margin of its neighbours', so small ones are worth it only to share out.
_FEWEST_TASKS, _SMALLEST = 12, 10_000
# With the slim ResU-Net a task has so many times fewer buildings, and with a larger, fewer still.
_SHAPING = 16
_EVERYWHERE = shapely.box(-1e300, -1e300, 1e300, 1e300)


def plan(work: Work) -> list[Payload]:
    order = Order.of(work)
    size = _task_size(order)

    def split(first: int, end: int, most: int, before: Part | None) -> Iterator[Payload]:
        cuts = features.cuts(work.connection, order.buildings.id, first, end, most)
        for run in pairwise(cuts):
            yield {"cells": run, "before": before and before.id}

    before = (
        parts.drawn_for(work.connection, order.inputs.previous) if order.inputs.previous else []
    )
    if not any(part.recipe == order.recipe for part in before):
        return list(split(features.NOWHERE, grid.CELLS, size, None))
    is_stale = _is_stale(work, order, before)
    kept = [part.id for part, stale in zip(before, is_stale, strict=True) if not stale]
    parts.share(work.connection, work.job.id, kept)
    return [
        payload
        for part in (before[number] for number in np.flatnonzero(is_stale))
        for payload in split(part.first_cell, part.end_cell, _GROWTH * size, part)
    ]


def runs(work: Work) -> list[Payload]:
    return work.output_of("plan")


def _task_size(order: Order) -> int:
    shaper = order.load_model("resunet")
    slowness = _SHAPING * cost_of(shaper.card.architecture) if shaper else 1
    shared_out = max(order.buildings.contents.count // _FEWEST_TASKS, _SMALLEST / slowness)
    return math.ceil(min(shared_out, settings().task_size / slowness))


def _is_stale(work: Work, order: Order, before: list[Part]) -> NDArray[np.bool_]:
    """Whether anything has changed in each part's cells, or on the ground that it looked at."""
    assert order.inputs.previous
    connection, old = work.connection, results.get(work.connection, order.inputs.previous)
    is_stale = np.array(
        [part.recipe != order.recipe or part.summary["blocks"]["failed"] > 0 for part in before]
    )
    patches, owners = shapely.get_parts([part.ground for part in before], return_index=True)
    tree = shapely.STRtree(patches)

    def spoil(extents: Geometries) -> None:
        bounds = shapely.bounds(extents[~shapely.is_missing(extents)])
        boxes = np.where(np.isfinite(bounds).all(axis=1), shapely.box(*bounds.T), _EVERYWHERE)
        is_stale[owners[tree.query(boxes, "intersects")[1]]] = True

    for cells, extents in features.changed_cells(connection, old.dataset_id, order.buildings.id):
        is_stale[np.searchsorted([part.end_cell for part in before], cells, "right")] = True
        spoil(extents)
    if old.network_id == order.network_id:
        return is_stale
    if old.network_id is None or order.network_id is None:
        return np.ones_like(is_stale)
    for extents in streets.differences(connection, old.network_id, order.network_id):
        spoil(extents)
    return is_stale
