"""Noticing two maps that are not what the caller takes them for."""

from collections.abc import Iterator

import numpy as np

from scalewright.errors import InputError
from scalewright.lineage import DISPLACED_BY_MM, ENLARGED_BY
from scalewright.matching.applied import shifts_of_targets
from scalewright.matching.scene import Links, Scene

# Fewer links say nothing of a map as a whole.
_FEWEST = 8
# Maps are swapped if this share of the buildings has shrunk, and so many times as many as grew.
_SHRUNK_SHARE = 0.25
_SHRUNK_RATIO = 3
# The scale is in doubt if most targets are under this share of the least area.
_TINY = 0.4


def check_overlap(links: Links) -> None:
    if not len(links.sources):
        raise InputError(
            "The source and the target do not overlap: no building of one lies near a building "
            "of the other. Check that they show the same area, and that each has the right CRS."
        )


def check_direction(scene: Scene, originals: Links) -> None:
    """A smaller map has fewer and larger buildings, so refuse one with more and smaller ones."""
    growth = scene.targets.areas[originals.targets] / scene.sources.areas[originals.sources]
    grown, shrunk = int((growth > ENLARGED_BY).sum()), int((growth < 1 / ENLARGED_BY).sum())
    before, after = (
        np.count_nonzero(np.bincount(it)) for it in (scene.pairs.firsts, scene.pairs.seconds)
    )
    if after >= before and shrunk >= max(
        _FEWEST, _SHRUNK_SHARE * len(growth), _SHRUNK_RATIO * grown
    ):
        raise InputError(
            f"The target is more detailed than the source: {shrunk:,} of its buildings are "
            f"smaller, and {grown:,} larger. Give the detailed map first, and then the "
            "generalised one, whose scale is --scale."
        )


def doubts(scene: Scene, links: Links) -> Iterator[str]:
    matched = np.unique(links.targets)
    if len(matched) < _FEWEST:
        return
    if np.median(scene.targets.areas[matched]) < _TINY * scene.limits.area:
        yield (
            f"Most of the target's buildings are far too small for 1:{scene.scale:,}. "
            "Check that --scale is the target's."
        )
    if np.array_equal(scene.sources.flat.edges, scene.targets.flat.edges):
        yield "The target is the same as the source. Check the files, and --target-layer."
    shifts = shifts_of_targets(scene, links)[matched]
    offset = np.hypot(np.median(shifts.real), np.median(shifts.imag))
    if offset > DISPLACED_BY_MM:
        yield (
            f"The target as a whole lies {offset * scene.scale / 1000:.1f} m off the source, "
            "which counts as displacement. Check that each has the right CRS."
        )
