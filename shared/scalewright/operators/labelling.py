"""From two maps of one area to labels."""

from collections.abc import Iterable
from dataclasses import replace

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyproj.exceptions import ProjError

from scalewright.barriers import Barrier, drawn_barriers
from scalewright.errors import InputError
from scalewright.footprints import read_footprints
from scalewright.geometry.flat import points_of
from scalewright.ground import require_crs
from scalewright.identity import as_text, given_ids, identify
from scalewright.lineage import LABELS
from scalewright.matching import Matching, Scene, match, relations_of
from scalewright.matching.recorded import is_edited, recorded_matching
from scalewright.network import far_apart, network_of
from scalewright.operators.labels import Labels, roads_table
from scalewright.operators.parameters import LabelParameters
from scalewright.result import Result
from scalewright.rules import limits_of
from scalewright.specification import Specification
from scalewright.threads import thread_pool

_FOREIGN_LINEAGE = (
    "The result's lineage is not of this source, so the maps were matched by geometry. If it "
    "was made from this source, give the --id-column that it was made with."
)
_EDITED = "The map has changed since the engine drew it, so it was matched by geometry."


def label(
    source: gpd.GeoDataFrame,
    target: gpd.GeoDataFrame | Result,
    *,
    scale: int | str,
    roads: gpd.GeoDataFrame | None = None,
    barriers: Iterable[Barrier] = (),
    specification: Specification | None = None,
    id_column: str | None = None,
    key: str | None = None,
    use_keys: bool = True,
    workers: int = 1,
) -> Labels:
    """Say which operators each source building underwent on its way to the target map.

    Args:
        source: The detailed footprints, in any CRS.
        target: Polygons or point symbols, in any CRS; or a result, whose lineage is then used.
        scale: The denominator of the target's scale.
        roads: Centre lines. No link crosses one that is drawn, and the labels keep them.
        barriers: Other lines that the target draws.
        specification: The target's rules; by default a result's own, or else the default ones.
        id_column: The column that identifies a source; by default `id`, or the like.
        key: The target's column of source ids; by default `source_id`, or one like `id_column`.
        use_keys: If false, neither a key nor a lineage is used.
        workers: The number of threads. The labels do not depend on it.

    Examples:
        >>> import geopandas, shapely
        >>> hut = geopandas.GeoDataFrame({"id": [7]}, geometry=[shapely.box(0, 0, 4, 5)], crs=3857)
        >>> symbol = geopandas.GeoDataFrame(geometry=[shapely.Point(2, 3)], crs=3857)
        >>> label(hut, symbol, scale=25_000).buildings[["enlargement", "relation"]].values.tolist()
        [[True, '1:1']]
    """
    scale = LabelParameters.parse(
        scale=scale, id_column=id_column, key=key, use_keys=use_keys
    ).scale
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
    table = gpd.GeoDataFrame(_table(ids, found, target), geometry=source.geometry.array)
    return Labels(table, roads_table(drawn, crs), scale, (*notes, *found.notes, *_gaps_note(found)))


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


def _table(ids: pd.Series, found: Matching, target: gpd.GeoDataFrame) -> pd.DataFrame:
    sources, targets = (found.links[side].to_numpy() for side in ("source", "target"))
    table = pd.DataFrame({"source_id": ids.array})
    for name in LABELS:
        values = pd.arrays.BooleanArray(found.operators[name], found.is_unknown, copy=True)
        table[name] = values if found.is_unknown.any() else found.operators[name]
    table["origin"] = found.origins
    table["relation"] = pd.Series(relations_of(sources, targets, len(ids))).mask(found.is_unknown)
    table["target_ids"] = _listed(_names(target).take(targets), sources, len(ids))
    return table


def _names(target: gpd.GeoDataFrame) -> pd.Series:
    """Each target's id, or else the number of its row."""
    numbers = pd.Series(np.arange(1, len(target) + 1)).astype("str")
    return as_text(given_ids(target, None)).fillna("row " + numbers)


def _listed(names: pd.Series, owners: np.ndarray, count: int) -> pd.Series:
    """Each owner's names in one text, or null."""
    table = pa.table({"owner": owners, "name": pa.array(names.array).cast(pa.string())})
    ordered = table.sort_by([("owner", "ascending"), ("name", "ascending")])["name"]
    sizes = np.bincount(owners, minlength=count)
    lists = pa.ListArray.from_arrays(np.append(0, sizes.cumsum()), ordered.combine_chunks())
    return pc.binary_join(lists, "; ").to_pandas().mask(sizes == 0)


def _gaps_note(found: Matching) -> list[str]:
    count = found.is_unknown.sum()
    note = (
        f"{count:,} sources lie outside the area that the target covers. "
        "Their labels are empty, and nothing is learnt from them."
    )
    return [note] if count else []
