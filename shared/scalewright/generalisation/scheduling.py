"""Dealing the units out to workers, and gathering what they draw."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray

from scalewright.footprints import Footprints
from scalewright.generalisation.batch import Batch, draw_units
from scalewright.generalisation.workspace import LEANINGS, PIECE, Settings
from scalewright.geometry.flat import Flat, as_polygons, flattened, measures
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Indices, Points, Records
from scalewright.network import Network
from scalewright.rules import Limits
from scalewright.threads import CHUNK, gathered
from scalewright.units import Units

Progress = Callable[[int, int], None]


@dataclass(frozen=True)
class Plan:
    """All that the workers need."""

    footprints: Footprints
    traits: dict[str, np.ndarray]  # a field of PIECE for each source row
    units: Units
    network: Network
    limits: Limits
    settings: Settings


@dataclass(frozen=True)
class Drawing:
    """Shapes, the links to them from footprints, and their conflicts, as columns."""

    polygons: Geometries
    hashes: NDArray[np.uint64]
    mains: Indices  # the footprint that lends its attributes
    operators: Indices
    is_built_up: NDArray[np.bool_]
    link_footprints: Indices
    link_shapes: Indices
    faults: Indices
    faulty_shapes: Indices
    other_shapes: Indices
    places: Points


def draw(plan: Plan, pool: Executor, progress: Progress | None) -> Drawing:
    total = len(plan.units.members)
    cuts = np.unique(
        [0, *np.searchsorted(plan.units.starts, np.arange(0, total, CHUNK)), len(plan.units.frames)]
    )
    spans = list(pairwise(cuts)) or [(0, 0)]
    parts, shapes = [], 0
    for (_, last), part in zip(spans, pool.map(partial(_draw_batch, plan), spans), strict=True):
        for column in (part.link_shapes, part.faulty_shapes, part.other_shapes):
            column[column >= 0] += shapes
        parts.append(part)
        shapes += len(part.polygons)
        if progress:
            progress(int(plan.units.starts[last]), total)
    return gathered(parts)


def _draw_batch(plan: Plan, span: tuple[int, int]) -> Drawing:
    first, last = span
    starts = plan.units.starts[first : last + 1]
    members, pieces = _pieces(plan, plan.units.members[starts[0] : starts[-1]], np.diff(starts))
    batch = Batch(
        plan.units.frames[first:last],
        plan.units.block_areas[first:last],
        starts - starts[0],
        pieces,
        flattened(plan.footprints.polygons[members]),
    )
    drawn = draw_units(batch, plan.network, plan.limits, plan.settings)
    ends, mains, operators, is_built_up = drawn.shapes.T
    flat = Flat(drawn.edges, np.concatenate([[0], ends]))
    polygons = as_polygons(flat)
    faults, faulty_shapes, other_shapes = drawn.conflicts.T
    _mend(polygons, faulty_shapes)
    return Drawing(
        polygons,
        measures(*flat)[3],
        members[mains],
        operators,
        is_built_up > 0,
        members[drawn.links[:, 0]],
        drawn.links[:, 1],
        faults,
        faulty_shapes,
        other_shapes,
        drawn.places,
    )


def _mend(polygons: Geometries, suspects: Indices) -> None:
    """A pinch that stays as a conflict may be a ring that touches itself, which GEOS forbids."""
    for number in np.unique(suspects[~shapely.is_valid(polygons[suspects])]):
        parts = shapely.get_parts(shapely.make_valid(polygons[number], method="structure"))
        polygons[number] = parts[shapely.area(parts).argmax()]


def _pieces(plan: Plan, members: Indices, sizes: Indices) -> tuple[Indices, Records]:
    """The footprints in order of rank within each unit, and the engine's table of them."""
    footprints, traits = plan.footprints, plan.traits
    unit = np.repeat(np.arange(len(sizes)), sizes)
    importance = traits["importance"][footprints.rows[members]]
    members = members[
        np.lexsort((footprints.hashes[members], -footprints.areas[members], -importance, unit))
    ]
    pieces, rows = np.zeros(len(members), PIECE), footprints.rows[members]
    pieces["anchor"] = footprints.anchors[members]
    for name in ("importance", "family", "is_protected", "is_pinned", *LEANINGS):
        if name in traits:
            pieces[name] = traits[name][rows]
    return members, pieces
