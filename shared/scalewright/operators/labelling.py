"""From two maps of one area to labels."""

from collections.abc import Iterable

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scalewright.barriers import Barrier
from scalewright.identity import as_text, given_ids
from scalewright.lineage import LABELS
from scalewright.matching import Matching, relations_of
from scalewright.matching.maps import matched
from scalewright.operators.labels import Labels, roads_table
from scalewright.operators.parameters import LabelParameters
from scalewright.result import Result
from scalewright.specification import Specification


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
    parameters = LabelParameters.parse(scale=scale, id_column=id_column, key=key, use_keys=use_keys)
    ids, found, target, drawn, _, notes = matched(
        source,
        target,
        **dict(parameters),
        roads=roads,
        barriers=barriers,
        specification=specification,
        workers=workers,
    )
    table = gpd.GeoDataFrame(_table(ids, found, target), geometry=source.geometry.array)
    lines = roads_table(drawn, source.crs)
    return Labels(table, lines, parameters.scale, (*notes, *_gaps_note(found)))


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
