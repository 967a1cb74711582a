"""Buildings as they come from the windows, and how those that overlap share the ground."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import shapely

from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Floats
from scalewright.villages.features import Vectors
from scalewright.villages.survey.outlines import largest_parts

# Two that share this much of the smaller one are the same building.
_SAME = 0.5
# A whole roof beats one of its slopes, of which the detector is a little surer.
_FOR_SIZE = 0.15
# As shares of a building: an overlap that is only rounding, and the width of a mere sliver.
_TOUCHING, _SLIVER = 1e-6, 0.12


@dataclass(frozen=True)
class Buildings:
    polygons: Geometries
    scores: Floats
    vectors: Vectors  # with no columns if nothing is pooled

    def __len__(self) -> int:
        return len(self.scores)

    def select(self, which: np.ndarray) -> Self:
        return type(self)(*(column[which] for column in vars(self).values()))

    def settled(self) -> Self:
        """Each building once, and none over another. The surer keeps what two claim."""
        claims = self.scores * shapely.area(self.polygons) ** _FOR_SIZE
        ranked = self.select(np.argsort(-claims, kind="stable"))
        polygons = ranked.polygons.copy()
        later, earlier = shapely.STRtree(polygons).query(polygons, "intersects")
        later, earlier = later[earlier < later], earlier[earlier < later]
        for k, start, count in zip(*np.unique(later, True, return_counts=True), strict=True):
            polygons[k] = _beside(polygons[k], polygons[np.sort(earlier[start : start + count])])
        return replace(ranked, polygons=polygons).select(~shapely.is_missing(polygons))


def _beside(polygon: shapely.Polygon, others: Geometries) -> shapely.Polygon | None:
    shared = shapely.area(shapely.intersection(polygon, others))
    if (shared > _SAME * np.minimum(shapely.area(others), polygon.area)).any():
        return None
    if not (is_over := shared > _TOUCHING * polygon.area).any():
        return polygon
    rest = polygon.difference(shapely.union_all(others[is_over]))
    half = _SLIVER / 2 * min(polygon.area**0.5, 4 * polygon.area / polygon.length)
    stout = rest.buffer(-half, join_style="mitre").buffer(half * 0.999, join_style="mitre")
    (kept,) = largest_parts(np.array([stout & rest]))
    return kept if kept and kept.area > _SAME * polygon.area else None
