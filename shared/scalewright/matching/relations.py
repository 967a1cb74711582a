"""How many sources became how many targets."""

import numpy as np
from numpy.typing import NDArray

from scalewright.geometry.sets import components
from scalewright.geometry.vectors import Indices

RELATIONS = ("1:0", "1:1", "n:1", "1:n", "n:m")


def relations_of(sources: Indices, targets: Indices, count: int) -> NDArray[np.str_]:
    """For each of so many sources, the relation of all that the links connect it with.

    >>> relations_of(np.array([0, 1, 2]), np.array([0, 1, 1]), 4).tolist()
    ['1:1', 'n:1', 'n:1', '1:0']
    """
    total = count + int(targets.max(initial=-1)) + 1
    groups = components(total, sources.astype(np.int64), targets.astype(np.int64) + count)
    before, after = (
        np.bincount(members, minlength=total)[groups[:count]]
        for members in (groups[:count], groups[count:])
    )
    return np.array(RELATIONS)[np.where(after == 0, 0, 1 + (before > 1) + 2 * (after > 1))]
