"""From imagery and villages to each village's features."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from scalewright.errors import InputError
from scalewright.geometry.vectors import Floats
from scalewright.villages.detecting import Progress, detect
from scalewright.villages.detector.model import Detector
from scalewright.villages.features import Features, Recipe
from scalewright.villages.grouping import villages_of
from scalewright.villages.imagery.opening import Imagery
from scalewright.villages.parameters import ExtractParameters
from scalewright.villages.pooling import SIDES, Pools, buildings_of
from scalewright.villages.recipes import level_of, recipe_of, viewer_for
from scalewright.villages.sites import Sites
from scalewright.villages.survey.viewer import Look, Viewer
from scalewright.villages.survey.windows import Given, Site, windows_of

# The level `auto` goes by the buildings of so many villages, if they are given or must be found.
_SAMPLE_GIVEN, _SAMPLE_FOUND = 2_000, 16


def extract(
    imagery: Imagery,
    villages: gpd.GeoDataFrame | None = None,
    *,
    footprints: gpd.GeoDataFrame | None = None,
    detector: Detector | None = None,
    find_buildings: bool = True,
    recipe: Recipe | None = None,
    neighbours: gpd.GeoDataFrame | None = None,
    chips: Sequence[str] | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    **parameters: Any,
) -> Features:
    """Pool a level of the feature pyramid over each building, and then over each village.

    Args:
        imagery: From `open_imagery`.
        villages: Points or polygons, in any CRS. By default each chip, or each group of buildings.
        footprints: Buildings in any CRS, which then need not be detected.
        detector: By default the shipped one.
        find_buildings: If not, and there are no footprints, only `over_image` is filled.
        recipe: A style model's, in place of `level` and `backbone`.
        neighbours: If `villages` are part of a larger set: its points, or those near this part.
        chips: If only some chips are wanted: their names.
        workers: The number of threads.
        progress: Called with a stage, how much of it is done, and its total.
        **parameters: Those of `ExtractParameters`.
    """
    asked = ExtractParameters.parse(**parameters)
    is_finding = find_buildings and footprints is None
    viewer = viewer_for(recipe or asked, detector, is_finding, asked.least_score, workers)
    notes = imagery.notes_for(viewer.pixel_m)
    sites, given = _located(
        imagery, villages, footprints, viewer, asked, neighbours, chips, progress
    )
    if given is not None:
        viewer = replace(viewer, finder=None)
    if recipe is None and asked.level == "auto":
        viewer = replace(viewer, level=_suited_level(sites, given, viewer))
    count = len(sites.villages)
    pools = Pools(count, viewer)
    for site, looks in _looks_by_site(sites.at(range(count)), given, viewer):
        if progress:
            progress("extracting", site.number, count)
        pools.add(site, looks)
    if progress:
        progress("extracting", count, count)
    table = sites.villages.copy()
    is_counted = (pools.covered > 0) & (given is not None or is_finding)
    table.insert(1, "buildings", pd.Series(pools.buildings, dtype="Int64").where(is_counted))
    table.insert(2, "covered", pools.covered)
    exciting = pools.exciting(table["village_id"])
    if imagery.crs != table.crs:
        boxes = gpd.GeoSeries(shapely.box(*exciting[SIDES].to_numpy().T), crs=imagery.crs)
        exciting[SIDES] = boxes.to_crs(table.crs).bounds.to_numpy()
    vectors = pools.over_buildings, pools.over_image
    notes += sites.notes + _coverage_notes(pools.covered)
    return Features(table, *vectors, exciting, recipe_of(viewer), notes, asked.radius_m)


def level_for(
    imagery: Imagery,
    villages: gpd.GeoDataFrame | None = None,
    *,
    footprints: gpd.GeoDataFrame | None = None,
    detector: Detector | None = None,
    workers: int = 1,
    **parameters: Any,
) -> int:
    """The level that `extract` would use, so that parts of the villages can all be given it."""
    asked = ExtractParameters.parse(**parameters)
    if asked.level != "auto":
        return asked.level
    viewer = viewer_for(asked, detector, footprints is None, asked.least_score, workers)
    imagery.notes_for(viewer.pixel_m)
    return _suited_level(*_located(imagery, villages, footprints, viewer, asked), viewer)


def _located(
    imagery: Imagery,
    villages: gpd.GeoDataFrame | None,
    footprints: gpd.GeoDataFrame | None,
    viewer: Viewer,
    asked: ExtractParameters,
    neighbours: gpd.GeoDataFrame | None = None,
    chips: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> tuple[Sites, Given | None]:
    if imagery.chips and villages is None and footprints is None:
        return Sites.of_chips(imagery, chips), None
    id_column = asked.id_column
    if villages is None:
        if footprints is None and viewer.finder is None:
            raise InputError("Give villages or footprints, or let the buildings be found.")
        if footprints is None:
            finding: dict[str, Any] = {"least_score": asked.least_score, "workers": viewer.workers}
            footprints = detect(imagery, detector=viewer.finder, progress=progress, **finding)
        id_column = None
        villages = villages_of(footprints, gap_m=asked.gap_m, least_buildings=asked.least_buildings)
        if villages.empty:
            raise InputError(
                f"Of the {len(footprints):,} buildings, no {asked.least_buildings} stand within "
                f"{asked.gap_m:g} m of one another, so there is no village. Give the villages, or "
                "change --least-buildings or --gap-m."
            )
    sites = Sites.of(imagery, villages, asked.radius_m, id_column, neighbours)
    assert imagery.crs is not None
    return sites, None if footprints is None else Given.of(footprints, imagery.crs)


def _coverage_notes(covered: Floats) -> tuple[str, ...]:
    """With no counts, so that they hold for joined parts too."""
    cases = {
        "Some villages lie outside the imagery, or on no-data. Check their CRS.": covered == 0,
        "The imagery shows under half of some villages.": (covered > 0) & (covered < 0.5),
    }
    return tuple(note for note, villages in cases.items() if villages.any())


def _looks_by_site(
    sites: Iterable[Site], given: Given | None, viewer: Viewer
) -> Iterator[tuple[Site, Iterator[Look]]]:
    windows = (it for site in sites for it in windows_of(site, viewer.pixel_m, given))
    return groupby(viewer.looks(windows), lambda look: look.window.site)


def _suited_level(sites: Sites, given: Given | None, viewer: Viewer) -> int:
    if given is None and viewer.finder is None:
        raise InputError("The level auto goes by the buildings. Give footprints, or name a level.")
    # By the ids' hashes, so that the order of the rows does not matter.
    order = pd.util.hash_array(sites.villages["village_id"].to_numpy(object)).argsort()
    found: Iterator[tuple[Site, Floats]]
    if given is not None:
        found = ((it, given.boxes[given.within(it.area)]) for it in sites.at(order))
    else:
        finding = replace(viewer, mapper=None)
        found = (
            (
                site,
                shapely.bounds(
                    np.concatenate([it.polygons for it in buildings_of(looks, finding)])
                ),
            )
            for site, looks in _looks_by_site(sites.at(order), None, finding)
        )
    sizes = (
        np.sqrt((boxes[:, 2:] - boxes[:, :2]).prod(1) * math.prod(site.mosaic.metres_at(boxes[0])))
        for site, boxes in found
        if len(boxes)
    )
    sample = islice(sizes, _SAMPLE_FOUND if given is None else _SAMPLE_GIVEN)
    return level_of(np.concatenate([[], *sample]), viewer.pixel_m)
