"""Finding the legibility faults in anyone's map, as it would print."""

from collections import Counter
from collections.abc import Iterable

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from scalewright.barriers import Barrier, drawn_barriers
from scalewright.faults import FAULTS
from scalewright.footprints import read_footprints
from scalewright.geometry.flat import coordinates, flattened
from scalewright.ground import require_crs
from scalewright.identity import identify
from scalewright.network import far_apart, network_of
from scalewright.parameters import CheckParameters
from scalewright.printing import find_faults
from scalewright.rules import limits_of
from scalewright.specification import Specification
from scalewright.threads import thread_pool
from scalewright.units import units_of


def check(
    buildings: gpd.GeoDataFrame,
    *,
    scale: int | str,
    roads: gpd.GeoDataFrame | None = None,
    barriers: Iterable[Barrier] = (),
    specification: Specification | None = None,
    id_column: str | None = None,
) -> gpd.GeoDataFrame:
    """A point for each fault, with the building, the other building if there is one, and its kind.

    Buildings that touch print as one, and are checked as one. The table's `attrs["notes"]` holds
    any warnings. The arguments are those of `generalise`.
    """
    scale = CheckParameters.parse(scale=scale, id_column=id_column).scale
    specification = specification or Specification.default()
    crs, limits = require_crs(buildings, "buildings"), limits_of(specification.legibility)
    drawn = drawn_barriers(roads, barriers, crs=crs, scale=scale, specification=specification)
    network, geometries = (
        network_of(drawn, crs, specification.legibility),
        buildings.geometry.to_numpy(),
    )
    with thread_pool(1) as pool:
        footprints, reasons = read_footprints(geometries, crs, pool)
    ids, id_notes = identify(buildings, footprints, id_column)
    # Another's map may have buildings too close across a road, so there is one block for all.
    one_block = np.zeros(len(footprints), np.int64), np.zeros(len(footprints))
    units = units_of(footprints, *one_block, limits.gap, crs, scale)
    listed = footprints.select(units.members)
    found, places = find_faults(
        flattened(listed.polygons), units.starts, units.frames, network, limits
    )

    rows, first = np.unique(footprints.rows, return_index=True)
    is_invalid = ~shapely.is_valid(geometries[rows])
    invalid, none = rows[is_invalid], np.full(is_invalid.sum(), -1)
    row_of = np.append(listed.rows, -1)
    faults = gpd.GeoDataFrame(
        {
            "building_id": ids.array.take(np.append(row_of[found[:, 1]], invalid)),
            "other_id": ids.convert_dtypes().array.take(
                np.append(row_of[found[:, 2]], none), allow_fill=True
            ),
            "fault": pd.array([*FAULTS, "invalid"], "str").take(np.append(found[:, 0], none)),
        },
        geometry=shapely.points(
            coordinates(np.append(places, footprints.anchors[first[is_invalid]]))
        ),
        crs=crs,
    )
    unchecked = [
        f"{count:,} rows could not be checked: {reason}."
        for reason, count in Counter(reasons.values()).items()
    ]
    apart = far_apart(footprints.anchors, network.segments, crs)
    faults.attrs["notes"] = [*drawn.notes, *apart, *id_notes, *unchecked]
    return faults
