"""Parcels: the least that can be drawn alone, and give what the whole map would.

A parcel is usually one unit of work. Units that share a source, or its duplicate, are one parcel,
because what is reported of a source depends on all its parts.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.compiling import kernel
from scalewright.frames import road_range
from scalewright.generalisation.brief import Brief
from scalewright.generalisation.siting import Sited
from scalewright.geometry.index import query
from scalewright.geometry.sets import components
from scalewright.geometry.vectors import Floats, Indices, Records
from scalewright.network import Network
from scalewright.units import Units, linking_distance

Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class Parcels:
    footprints: Sited
    units: Units
    of_rows: Indices  # each row's parcel, which is numbered after its first row

    @property
    def of_units(self) -> Indices:
        return self.of_rows[self.footprints.rows[self.units.members[self.units.starts[:-1]]]]

    def surroundings(self, brief: Brief, steps: int = 1) -> Floats:
        """For each footprint, a box that any other must meet to be linked to it; or a wider one."""
        footprints = self.footprints
        margins = linking_distance(footprints, brief.radius_mm, brief.crs, brief.scale)
        return footprints.bounds.view(np.float64) + steps * margins[:, None] * [-1, -1, 1, 1]

    def road_ranges(self) -> Floats:
        """For each unit, a box that holds every road which may affect it."""
        return _road_ranges(self.units.frames).view(np.float64)

    def fingerprints(self, digests: Hashes, network: Network) -> Hashes:
        """For each row, a hash of all that the drawing of its parcel depends on but the brief.

        The digests are those of the rows' ids, outlines and attributes.
        """
        footprints, units = self.footprints, self.units
        roads = _combined(*network.segments.view(np.float64).T, network.clearances)
        sites = _combined(footprints.hashes, footprints.anchors.real, footprints.anchors.imag)
        of_units = _combined(
            np.add.reduceat(sites[units.members], units.starts[:-1]),
            units.block_areas,
            _sums_in_range(units.frames, network, roads),
        )
        sums = np.zeros(len(digests), np.uint64)
        np.add.at(sums, self.of_rows, digests)
        np.add.at(sums, self.of_units, of_units)
        return sums[self.of_rows]


def parcels_of(footprints: Sited, rows: int, brief: Brief) -> Parcels:
    """Of so many rows, those without a footprint are each a parcel."""
    units = footprints.units(brief)
    leaders = np.repeat(units.members[units.starts[:-1]], np.diff(units.starts))
    _, first, twins = np.unique(footprints.wholes, return_index=True, return_inverse=True)
    these = np.append(footprints.rows[units.members], footprints.rows)
    those = np.append(footprints.rows[leaders], footprints.rows[first[twins]])
    return Parcels(footprints, units, components(rows, these, those))


def _combined(*columns: np.ndarray) -> Hashes:
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes = pd.util.hash_array(hashes + np.ascontiguousarray(column).view(np.uint64))
    return hashes


@kernel
def _road_ranges(frames: Records) -> NDArray[np.complex128]:
    ranges = np.empty((len(frames), 2), np.complex128)
    for unit in range(len(frames)):
        ranges[unit, 0], ranges[unit, 1] = road_range(frames[unit])
    return ranges


@kernel
def _sums_in_range(frames: Records, network: Network, values: Hashes) -> Hashes:
    sums, found = np.zeros(len(frames), np.uint64), np.empty(len(values) + 1, np.int64)
    for unit in range(len(frames)):
        for road in found[: query(network.segment_index, road_range(frames[unit]), found)]:
            sums[unit] += values[road]
    return sums
