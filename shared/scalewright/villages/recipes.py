"""Which networks give the channels, and at which level."""

import math

import numpy as np

from scalewright.errors import InputError
from scalewright.geometry.vectors import Floats
from scalewright.villages.detector.backbone import Backbone, backbone_named
from scalewright.villages.detector.card import PIXEL_M
from scalewright.villages.detector.model import Detector
from scalewright.villages.detector.network import LEVELS
from scalewright.villages.features import Recipe
from scalewright.villages.parameters import ExtractParameters
from scalewright.villages.survey.viewer import Viewer

_PAPERS_LEVEL = 3
# Not the very largest, which may be one factory among thousands of houses.
_LARGEST = 0.99


def level_of(sizes_m: Floats, pixel_m: float) -> int:
    """The paper's Eq. 1 on the largest buildings. A size is the root of a box's area.

    >>> [level_of(np.array([8, metres]), 0.3) for metres in (12, 40, 90, 900)]
    [2, 3, 4, 5]
    """
    if not len(sizes_m):
        return _PAPERS_LEVEL
    pixels = np.quantile(sizes_m, _LARGEST, method="higher") / pixel_m
    return min(max(math.floor(4 + math.log2(pixels / 224)), LEVELS[0]), LEVELS[-1])


def viewer_for(
    wanted: Recipe | ExtractParameters,
    detector: Detector | None,
    is_finding: bool,
    least_score: float = 0.5,
    workers: int = 1,
) -> Viewer:
    """The level `auto` is left for the caller to settle."""
    if is_finding or wanted.backbone is None:
        detector = detector or Detector.load()
    mapper = backbone_named(wanted.backbone) if wanted.backbone else detector
    pixel_m = PIXEL_M if detector is None else detector.card.pixel_m
    if isinstance(wanted, Recipe) and not is_finding:
        pixel_m = wanted.pixel_m
    level = _PAPERS_LEVEL if wanted.level == "auto" else wanted.level
    viewer = Viewer(pixel_m, workers, detector if is_finding else None, least_score, mapper, level)
    if isinstance(wanted, Recipe) and (own := recipe_of(viewer)) != wanted:
        kind = f"backbone {wanted.backbone}" if wanted.backbone else "detector"
        raise InputError(
            f"The channels are those of the {kind} with the digest {wanted.network}, at "
            f"{wanted.pixel_m:g} m a pixel. This one has {own.network}, at {own.pixel_m:g} m. "
            "Give the one that they were extracted with, or extract and fit again."
        )
    return viewer


def recipe_of(viewer: Viewer) -> Recipe:
    assert viewer.mapper is not None
    return Recipe(
        network=viewer.mapper.digest,
        backbone=viewer.mapper.name if isinstance(viewer.mapper, Backbone) else None,
        level=viewer.level,
        channels=viewer.channels,
        pixel_m=viewer.pixel_m,
    )
