"""From two maps as a user gives them to their matching."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import geopandas as gpd
import pandas as pd
from pyproj.exceptions import ProjError

from scalewright.barriers import Barrier, DrawnBarriers, drawn_barriers
from scalewright.errors import InputError
from scalewright.footprints import read_footprints
from scalewright.geometry.flat import points_of
from scalewright.ground import require_crs
from scalewright.identity import given_ids, identify
from scalewright.matching.matcher import Matching, match
from scalewright.matching.recorded import is_edited, recorded_matching
from scalewright.matching.scene import Scene
from scalewright.network import far_apart, network_of
from scalewright.result import Result
from scalewright.rules import limits_of
from scalewright.specification import Specification
from scalewright.threads import thread_pool

_FOREIGN_LINEAGE = (
    "The result's lineage is not of this source, so the maps were matched by geometry. If it "
    "was made from this source, give the --id-column that it was made with."
)
_EDITED = "The map has changed since the engine drew it, so it was matched by geometry."


class Matched(NamedTuple):
    ids: pd.Series  # of the source
    matching: Matching
    target: gpd.GeoDataFrame  # in the source's CRS
    drawn: DrawnBarriers
    specification: Specification
    notes: tuple[str, ...]


def matched(
    source: gpd.GeoDataFrame,
    target: gpd.GeoDataFrame | Result,
    *,
    scale: int,
    roads: gpd.GeoDataFrame | None = None,
    barriers: Iterable[Barrier] = (),
    specification: Specification | None = None,
    id_column: str | None = None,
    key: str | None = None,
    use_keys: bool = True,
    workers: int = 1,
) -> Matched:
    """The arguments are those of `scalewright.operators.label`."""
    result, target = (target, target.buildings) if isinstance(target, Result) else (None, target)
    _check_arguments(result, scale, key, use_keys)
    specification = specification or (result.specification if result else Specification.default())
    crs = require_crs(source, "source's buildings")
    require_crs(target, "target's buildings")
    target = _reprojected(target, source)
    drawn = drawn_barriers(roads, barriers, crs=crs, scale=scale, specification=specification)
    with thread_pool(workers) as pool:
        footprints, _ = read_footprints(source.geometry.to_numpy(), crs, pool)
        ids, id_notes = identify(source, footprints, id_column)
        notes = [
            *drawn.notes,
            *far_apart(footprints.anchors, points_of(drawn.lines), crs),
            *id_notes,
        ]
        found = None
        if result and use_keys and not key:
            if is_edited(result):
                # A copied building would carry its original's id, so that is no key either.
                notes, use_keys = [*notes, _EDITED], False
            elif not (
                found := recorded_matching(footprints, ids, replace(result, buildings=target))
            ):
                notes.append(_FOREIGN_LINEAGE)
        if found is None:
            network = network_of(drawn, crs, specification.legibility)
            limits = limits_of(specification.legibility)
            scene = Scene.of(footprints, target, network, limits, scale, pool)
            own_ids = given_ids(source, id_column)
            found = match(scene, own_ids, target, key=key, use_keys=use_keys)
    return Matched(ids, found, target, drawn, specification, (*notes, *found.notes))


def _check_arguments(result: Result | None, scale: int, key: str | None, use_keys: bool) -> None:
    if key and not use_keys:
        raise InputError("--key names a key, and --no-keys forbids any. Leave one of them out.")
    if result and result.scale != scale:
        raise InputError(
            f"The target was made for 1:{result.scale:,}, not 1:{scale:,}. "
            f"Give --scale {result.scale}."
        )


def _reprojected(target: gpd.GeoDataFrame, source: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    try:
        return target if target.crs == source.crs else target.to_crs(source.crs)
    except ProjError:
        raise InputError(
            f"The target's CRS ({target.crs.name}) cannot be transformed to the source's "
            f"({source.crs.name}). Give both maps in one CRS."
        ) from None
