"""Finding the buildings in imagery of any size."""

from collections.abc import Callable, Iterator
from itertools import groupby

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Floats
from scalewright.ground import nominal_metres
from scalewright.identity import hex_ids
from scalewright.villages.detector.model import Detector
from scalewright.villages.imagery.opening import Imagery
from scalewright.villages.parameters import DetectParameters
from scalewright.villages.survey.seams import buildings_in
from scalewright.villages.survey.viewer import Look, Viewer
from scalewright.villages.survey.windows import Site, cells_of, windows_of

Progress = Callable[[str, int, int], None]
_ID_STEP_M = 0.1


def detect(
    imagery: Imagery,
    *,
    detector: Detector | None = None,
    least_score: float = 0.5,
    workers: int = 1,
    progress: Progress | None = None,
) -> gpd.GeoDataFrame:
    """Footprints that are valid and do not overlap, with `id` and `score`.

    They are in the imagery's CRS. Those of chips are in pixels, and name their `image`.
    """
    parts = detected(
        imagery, detector=detector, least_score=least_score, workers=workers, progress=progress
    )
    return pd.concat([no_footprints(imagery), *parts], ignore_index=True)


def no_footprints(imagery: Imagery) -> gpd.GeoDataFrame:
    """With the columns and the CRS of those that would be found."""
    return _frame(imagery, None, np.empty(0, object), np.empty(0))


def detected(
    imagery: Imagery,
    *,
    detector: Detector | None = None,
    least_score: float = 0.5,
    workers: int = 1,
    progress: Progress | None = None,
) -> Iterator[gpd.GeoDataFrame]:
    """What `detect` gives, a strip of ground or a chip at a time."""
    least_score = DetectParameters.parse(least_score=least_score).least_score
    detector = detector or Detector.load()
    viewer = Viewer(detector.card.pixel_m, workers, detector, least_score)
    imagery.notes_for(viewer.pixel_m)
    total = sum(1 for site in _sites(imagery) for _ in cells_of(site, viewer.pixel_m))

    def looks() -> Iterator[Look]:
        windows = (it for site in _sites(imagery) for it in windows_of(site, viewer.pixel_m))
        for done, look in enumerate(viewer.looks(windows)):
            if progress:
                progress("detecting", done, total)
            yield look

    for site, of_site in groupby(looks(), lambda look: look.window.site):
        for part in filter(len, buildings_in(of_site, viewer)):
            yield _frame(imagery, site.mosaic.name, part.polygons, part.scores)
    if progress:
        progress("detecting", total, total)


def _sites(imagery: Imagery) -> Iterator[Site]:
    regions = ((mosaic, it) for mosaic in imagery.mosaics() for it in mosaic.regions)
    return (Site(number, *region) for number, region in enumerate(regions))


def _frame(
    imagery: Imagery, chip: str | None, polygons: Geometries, scores: Floats
) -> gpd.GeoDataFrame:
    # A network's last digits depend on the machine and its threads, and an id should not.
    step = _ID_STEP_M / (nominal_metres(imagery.crs) if imagery.crs else imagery.chip_pixel_m)
    places = pd.DataFrame(np.floor(shapely.bounds(polygons) / step)).assign(chip=chip or "")
    hashes = pd.util.hash_pandas_object(places, index=False).to_numpy()
    columns = {"id": hex_ids("b", hashes), "score": scores.astype(float).round(3)}
    if imagery.chips:
        columns["image"] = pd.Series([chip] * len(scores), dtype="str")
    return gpd.GeoDataFrame(columns, geometry=gpd.GeoSeries(polygons), crs=imagery.crs)
