"""A building that was captured twice must be drawn, and counted, once."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.footprints import Footprints
from scalewright.geometry.vectors import Floats
from scalewright.identity import is_repeated


def without_duplicates(
    footprints: Footprints, ids: pd.Series, importance: Floats, is_fixed: NDArray[np.bool_]
) -> tuple[Footprints, dict[int, str]]:
    """Keep the most important of identical footprints. Also return the rows left with none."""
    twins = np.flatnonzero(is_repeated(footprints.hashes))
    if not len(twins):
        return footprints, {}
    rows = footprints.rows[twins]
    names = ids.take(rows).astype("str").to_numpy(str)
    order = np.lexsort((names, -importance[rows], ~is_fixed[rows]))
    twins, rows = twins[order], rows[order]
    is_kept = np.ones(len(footprints), bool)
    is_kept[twins] = ~pd.Index(footprints.hashes[twins]).duplicated() | is_fixed[rows]
    emptied = rows[~np.isin(rows, footprints.rows[is_kept], kind="table")]
    return footprints.select(is_kept), dict.fromkeys(emptied.tolist(), "duplicate")
