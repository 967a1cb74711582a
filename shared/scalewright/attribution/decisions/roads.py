"""From a network's segments back to roads that a reader would point at."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from scalewright.geometry.vectors import Floats, Indices, Outline

_SHARPEST_BEND = np.radians(50)


def strokes_of(segments: Outline, widths: Floats) -> list[Indices]:
    """Runs of segments of one width. At a junction, the straightest two go on as one road."""
    ends, outwards = segments.ravel(), (segments[:, ::-1] - segments).ravel()
    places = pd.DataFrame({"x": ends.real, "y": ends.imag, "width": widths.repeat(2)})
    bends = sorted(
        (abs(np.angle(-outwards[this] / outwards[that])), this, that)
        for meeting in places.groupby(list(places)).indices.values()
        for this, that in combinations(meeting, 2)
    )
    strokes, joined = DisjointSet(range(len(segments))), set[int]()
    for bend, this, that in bends:
        if bend < _SHARPEST_BEND and not {this, that} & joined:
            joined |= {this, that}
            strokes.merge(this // 2, that // 2)
    return [np.array(sorted(it)) for it in strokes.subsets()]
