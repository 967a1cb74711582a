"""A building that was captured twice must be drawn, and counted, once."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.generalisation.siting import Sited
from scalewright.geometry.vectors import Floats
from scalewright.identity import is_repeated


def without_duplicates(
    footprints: Sited, ids: pd.Series, importance: Floats, is_fixed: NDArray[np.bool_]
) -> tuple[Sited, dict[int, str]]:
    """Keep the most important of identical footprints. Also return the rows left with none."""
    twins = np.flatnonzero(is_repeated(footprints.wholes))
    if not len(twins):
        return footprints, {}
    rows = footprints.rows[twins]
    names = ids.take(rows).astype("str").to_numpy(str)
    order = np.lexsort((names, -importance[rows], ~is_fixed[rows]))
    twins, rows = twins[order], rows[order]
    _, first, whole = np.unique(footprints.wholes[twins], return_index=True, return_inverse=True)
    is_again = pd.Index(footprints.wholes[twins] + footprints.hashes[twins]).duplicated()
    is_kept = ((rows == rows[first][whole]) & ~is_again) | is_fixed[rows]
    # Twins that are both kept stay in this order, which owes nothing to that of the rows.
    kept = np.append(np.delete(np.arange(len(footprints)), twins), twins[is_kept])
    emptied = rows[~np.isin(rows, footprints.rows[kept], kind="table")]
    return footprints.select(kept), dict.fromkeys(emptied.tolist(), "duplicate")
