"""The operators that links imply, by the definitions in `scalewright.lineage`."""

import numpy as np

from scalewright.geometry.vectors import Points
from scalewright.lineage import DISPLACED_BY_MM, ENLARGED_BY
from scalewright.matching.scene import Links, Scene
from scalewright.matching.shapes import Mask, marked


def operators_of_sources(scene: Scene, links: Links, is_typified: Mask) -> dict[str, Mask]:
    """A source has the operators of every target that stands for it."""
    count = len(scene.targets)
    members = np.bincount(links.targets, minlength=count)
    sums = np.bincount(links.targets, scene.sources.areas[links.sources], count)
    # A typified symbol shows one house of its group, so it is measured against their mean.
    before = sums / np.where(is_typified, np.maximum(members, 1), 1)
    of_targets = {
        "enlargement": scene.targets.areas > ENLARGED_BY * before,
        "aggregation": _has_several(scene, links) & ~is_typified,
        "typification": is_typified,
        "displacement": abs(shifts_of_targets(scene, links)) > DISPLACED_BY_MM,
    }
    return {
        name: marked(links.sources[is_applied[links.targets]], len(scene.sources))
        for name, is_applied in of_targets.items()
    }


def _has_several(scene: Scene, links: Links) -> Mask:
    """For each target, whether it has several sources. The parts of one building are one."""
    rows = scene.sources.owners.groupby("shape")["row"].min().to_numpy()
    any_row = np.empty(len(scene.targets), np.int64)
    any_row[links.targets] = rows[links.sources]
    return marked(links.targets[rows[links.sources] != any_row[links.targets]], len(any_row))


def shifts_of_targets(scene: Scene, links: Links) -> Points:
    """From the centroid of each target's sources to its own, in millimetres, or zero."""
    sources, targets, count = scene.sources, scene.targets, len(scene.targets)
    areas = sources.areas[links.sources]
    steps = targets.centroids[links.targets] - sources.centroids[links.sources]
    shares = areas / np.bincount(links.targets, areas, count)[links.targets]
    shifts = np.zeros(count, complex)
    np.add.at(shifts, links.targets, targets.on_map(steps, links.targets) * shares)
    return shifts
