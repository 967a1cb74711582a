"""Starting from a model's outlines in place of the footprints, to make those legible."""

from concurrent.futures import Executor
from dataclasses import replace
from typing import Protocol

import numpy as np
import shapely

from scalewright.errors import InputError
from scalewright.footprints import Footprints
from scalewright.generalisation.guidance import changes, is_within
from scalewright.generalisation.scheduling import Drawing, Plan, Progress
from scalewright.generalisation.survey import Survey
from scalewright.geometry.flat import flattened, measures
from scalewright.geometry.parts import Geometries
from scalewright.lineage import DISPLACEMENT, ENLARGEMENT, SIMPLIFICATION, TYPIFICATION


class Shaper(Protocol):
    """All that the engine knows of a model of shapes."""

    def outlines(self, survey: Survey, pool: Executor, progress: Progress | None) -> Geometries:
        """For each of the survey's footprints a valid polygon, or None to leave it as it is."""


def require_simplification(may_simplify: bool) -> None:
    if not may_simplify:
        raise InputError("A shape model simplifies buildings. Add simplification to the operators.")


def reshaped(survey: Survey, shaper: Shaper, pool: Executor, progress: Progress | None) -> Plan:
    """The survey's plan, with each outline that keeps to the reach and the permitted operators."""
    footprints, brief, settings = survey.footprints, survey.brief, survey.brief.settings
    require_simplification(settings.simplification)
    outlines = shaper.outlines(survey, pool, progress)
    new = np.flatnonzero(~shapely.is_missing(outlines))
    before, after, metres = footprints.polygons[new], outlines[new], footprints.metres[new]
    barred = ENLARGEMENT * (not settings.enlargement) + DISPLACEMENT * (not settings.displacement)
    is_allowed = changes(before, after, metres, brief.scale) & barred == 0
    new = new[is_allowed & is_within(before, after, brief.reach_m / metres)]

    polygons, anchors = footprints.polygons.copy(), footprints.anchors.copy()
    polygons[new] = outlines[new]
    # An anchor says which side of a road a building is on, so it moves only if it must.
    lost = new[~shapely.contains_xy(polygons[new], anchors[new].real, anchors[new].imag)]
    anchors[lost] = measures(*flattened(polygons[lost]))[1]
    return replace(survey.plan, footprints=replace(footprints, polygons=polygons, anchors=anchors))


def credit_shaper(drawing: Drawing, sources: Footprints, proposed: Footprints, scale: int) -> None:
    """Add to the shapes' operators what the model did before the engine began."""
    pairs = zip(sources.polygons, proposed.polygons, strict=True)
    is_new = np.array([old is not new for old, new in pairs], bool)
    shapes = np.unique(drawing.link_shapes[is_new[drawing.link_footprints]])
    shapes = shapes[drawing.operators[shapes] & TYPIFICATION == 0]
    drawing.operators[shapes] |= SIMPLIFICATION
    # A building's share of a merged shape grows into the gaps, which enlarges nothing.
    lone = shapes[np.bincount(drawing.link_shapes)[shapes] == 1]
    mains = drawing.mains[lone]
    drawing.operators[lone] |= changes(
        sources.polygons[mains], proposed.polygons[mains], sources.metres[mains], scale
    )
