"""Reading all that one task must draw: the parcels whose lowest cell is in its range.

So each parcel has exactly one task, and no task needs more than the buildings of its own cells
and those next to its parcels, which it reads outwards until every one is whole.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from scalewright import grid
from scalewright.files import frame_of
from scalewright.footprints import footprints_of
from scalewright.generalisation.brief import Source
from scalewright.generalisation.guidance import Guided
from scalewright.generalisation.parcels import Parcels, parcels_of
from scalewright.generalisation.siting import Sited, site
from scalewright.generalisation.survey import Survey
from scalewright.generalisation.traits import traits_of
from scalewright.geometry.vectors import Floats, Indices
from scalewright.network import Network, network_of
from scalewright.threads import gathered, thread_pool
from scalewright_db import streets
from scalewright_db.features import Features, Reader
from scalewright_workers.generalising.salvaging import FAILED, salvaged
from scalewright_workers.generalising.starting import Order, reader_of
from scalewright_workers.stages import Work

# After so many rounds each looks twice as far, or a roadless city would take hundreds. But not
# ever further, or a long ribbon of houses would bring in every town beside it.
_PLAIN_ROUNDS, _MOST_STEPS = 3, 16


@dataclass(frozen=True)
class Gathered:
    features: Features
    reasons: dict[int, str]  # for the rows without a footprint
    parcels: Parcels
    is_mine: NDArray[np.bool_]  # for each row
    network: Network  # all that is in range of my parcels
    ground: Floats  # boxes, outside which nothing was looked at

    def survey(self, order: Order, rows: Indices) -> Survey:
        """Of some rows, which are whole parcels."""
        features, brief = self.features.take(rows), order.brief
        position = np.full(len(self.features), -1)
        position[rows] = np.arange(len(rows))
        footprints = replace(self.parcels.footprints, rows=position[self.parcels.footprints.rows])
        return Survey(
            Source.of(features.frame(brief.crs), brief.specification),
            features.typed_ids(order.buildings.id_field.arrow().type),
            footprints.select(footprints.rows >= 0),
            {position[row]: why for row, why in self.reasons.items() if position[row] >= 0},
            Guided.none(len(rows)),
            self.network,
            brief,
        )


def gather(work: Work, order: Order, first: int, end: int) -> Gathered:
    reader = _reader(work, order)
    own = reader.in_cells(first, end)

    def which(features: Features, parcel_of: Indices) -> NDArray[np.bool_]:
        lowest = np.full(len(features), grid.CELLS)
        np.minimum.at(lowest, parcel_of, features.cells)
        return ((first <= lowest) & (lowest < end))[parcel_of]

    def beyond(features: Features, boxes: Floats) -> Features:
        return reader.beyond_cells(first, end, boxes, but=features.rows[len(own) :])

    return _read_outwards(work, order, own, which, beyond)


def gather_around(work: Work, order: Order, ids: Sequence[str]) -> Gathered:
    """The parcels that hold the buildings of those ids."""
    reader = _reader(work, order)
    asked = reader.with_ids(ids)
    return _read_outwards(
        work,
        order,
        asked,
        lambda _, parcel_of: np.isin(parcel_of, parcel_of[: len(asked)]),
        lambda features, boxes: reader.beyond_cells(0, 0, boxes, but=features.rows),
    )


def _reader(work: Work, order: Order) -> Reader:
    # Every query here has an index, but the planner overrates what a list of boxes will find.
    work.connection.execute(sa.text("SET LOCAL enable_seqscan = off"))
    return reader_of(work, order.buildings)


def _read_outwards(
    work: Work,
    order: Order,
    features: Features,
    which: Callable[[Features, Indices], NDArray[np.bool_]],
    beyond: Callable[[Features, Floats], Features],
) -> Gathered:
    """Until the parcels of the rows that `which` picks are whole. `beyond` reads further rows."""
    sited, reasons, looked_at = _sited(work, order, features)
    brief, ground = order.brief, [looked_at]
    is_surrounded, rounds = np.zeros(0, bool), 0
    while True:
        parcels = parcels_of(sited, len(features), brief)
        is_mine = which(features, parcels.of_rows)

        is_surrounded = np.append(is_surrounded, np.zeros(len(sited) - len(is_surrounded), bool))
        is_open = is_mine[sited.rows] & ~is_surrounded
        if not is_open.any():
            break
        is_surrounded |= is_open
        rounds += 1
        steps = min(2 ** max(rounds - _PLAIN_ROUNDS, 0), _MOST_STEPS)
        boxes = parcels.surroundings(brief, steps)[is_open]
        ground.append(grid.covering(boxes, 0, brief.crs))
        more = beyond(features, ground[-1])
        if not len(more):
            break
        more_sited, more_reasons, looked_at = _sited(work, order, more)
        sited = gathered([sited, replace(more_sited, rows=more_sited.rows + len(features))])
        reasons |= {row + len(features): reason for row, reason in more_reasons.items()}
        features, ground = features + more, [*ground, looked_at]

    ground.append(grid.covering(parcels.road_ranges()[is_mine[parcels.of_units]], 1, brief.crs))
    network = _network(work, order, ground[-1])
    return Gathered(features, reasons, parcels, is_mine, network, np.concatenate(ground))


def _sited(work: Work, order: Order, features: Features) -> tuple[Sited, dict[int, str], Floats]:
    """Their footprints, the reasons of the rows that have none, and where these lie."""
    brief = order.brief
    rules = brief.specification.buildings
    is_fixed = np.zeros(len(features), bool)
    if rules.protected:
        is_fixed = traits_of(frame_of(features.attributes), rules).is_protected
    rows = np.arange(len(features))
    (footprints, reasons), bad = salvaged(
        work, lambda some: footprints_of(features.geometries[some], some, brief.crs), rows
    )
    boxes = grid.covering(footprints.bounds.view(np.float64), 1, brief.crs)
    network = _network(work, order, boxes)
    blocks = streets.blocks_near(work.connection, order.network_id, boxes)

    def site_rows(some: Indices) -> Sited:
        with thread_pool(1) as pool:
            chosen = footprints.select(np.isin(footprints.rows, some, kind="table"))
            return site(chosen, is_fixed, network, blocks, brief, pool)

    sited, also_bad = salvaged(work, site_rows, rows)
    return sited, reasons | dict.fromkeys([*bad, *also_bad], FAILED), boxes


def _network(work: Work, order: Order, boxes: Floats) -> Network:
    lines = streets.lines_near(work.connection, order.network_id, boxes)
    return network_of(lines, order.brief.crs, order.brief.specification.legibility)
