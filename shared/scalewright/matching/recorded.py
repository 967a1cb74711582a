"""The matching that a result of ours has recorded in its lineage."""

import numpy as np
import pandas as pd
import shapely

from scalewright.footprints import Footprints
from scalewright.geometry.flat import measures
from scalewright.geometry.parts import single_parts
from scalewright.identity import hex_ids
from scalewright.lineage import LABELS
from scalewright.matching.keys import rows_named
from scalewright.matching.matcher import Matching
from scalewright.matching.shapes import Mask, marked
from scalewright.result import Result

# The lineage is this source's if it puts this share of the buildings within reach of their own.
_TRUSTED = 0.98


def operators_recorded(lineage: pd.DataFrame, rows: np.ndarray, count: int) -> dict[str, Mask]:
    """A source has the operators of every building that stands for it. `rows` may hold -1."""
    listed, rows = lineage["operators"].astype("str")[rows >= 0], rows[rows >= 0]
    applied = {
        name: marked(rows[listed.str.contains(name).to_numpy(bool)], count) for name in LABELS
    }
    return applied | {"elimination": ~marked(rows, count)}


def is_edited(result: Result) -> bool:
    """Whether a building has been added, removed or changed. An id is a hash of its outline."""
    names = result.buildings["building_id"].astype("str")
    polygons, owners = single_parts(result.buildings.geometry.to_numpy())
    is_whole = np.array_equal(owners, np.arange(len(names))) and (shapely.area(polygons) > 0).all()
    if not (is_whole and names.is_unique and result.lineage["building_id"].isin(names).all()):
        return True
    rings, of_rings = shapely.get_rings(polygons, return_index=True)
    corners, of_corners = shapely.get_coordinates(rings, return_index=True)
    points, tails = corners.view(np.complex128).ravel(), np.flatnonzero(np.diff(of_corners) == 0)
    starts = np.searchsorted(of_rings[of_corners[tails]], np.arange(len(polygons) + 1))
    hashes = measures(np.stack([points[tails], points[tails + 1]], axis=1), starts)[3]
    has_changed = hex_ids("b", hashes).array != names.str.split("-").str[0].array
    # An outline in conflict may have been mended after it was named.
    return bool((has_changed & ~names.isin(result.conflicts["building_id"])).any())


def recorded_matching(footprints: Footprints, ids: pd.Series, result: Result) -> Matching | None:
    """None if the result was not made from these buildings. Both must be in one CRS."""
    lineage = result.lineage
    sources = rows_named(lineage["source_id"], ids)
    targets = rows_named(lineage["building_id"], result.buildings["building_id"])
    sources = np.where(targets >= 0, sources, -1)
    links = pd.DataFrame({"source": sources, "target": targets})[sources >= 0]
    if _share_within_reach(footprints, links, result) < _TRUSTED:
        return None
    eliminated = rows_named(result.eliminated["source_id"], ids)
    is_known = marked(np.append(links["source"], eliminated[eliminated >= 0]), len(ids))
    operators = operators_recorded(lineage, sources, len(ids))
    return Matching(links, operators, np.full(len(ids), "engine"), ~is_known)


def _share_within_reach(footprints: Footprints, links: pd.DataFrame, result: Result) -> float:
    parts = links.reset_index(names="link").merge(
        pd.DataFrame({"source": footprints.rows}).reset_index(names="part")
    )
    polygons, metres = footprints.polygons[parts["part"]], footprints.metres[parts["part"]]
    # With room for a symbol that was pushed off a road.
    reach_m = 3 * result.specification.legibility.reach * result.scale / 1000
    shapes = result.buildings.geometry.to_numpy()[parts["target"]]
    is_near = shapely.dwithin(polygons, shapes, reach_m / metres)
    return parts["link"][is_near].nunique() / max(len(links), 1)
