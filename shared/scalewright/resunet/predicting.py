"""The network's own polygons, before the engine has touched them."""

from collections.abc import Iterable

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from scalewright.barriers import Barrier
from scalewright.generalisation.survey import Survey, survey_of
from scalewright.geometry.parts import Geometries
from scalewright.geometry.sets import components
from scalewright.parameters import GeneraliseParameters
from scalewright.resunet.model import ShapeModel
from scalewright.resunet.views import Ground
from scalewright.specification import Specification
from scalewright.threads import thread_pool

# In pixels: the seams between the shares of a merged building are no wider, nor their kinks deeper.
SEAM = 0.5


def predict(
    buildings: gpd.GeoDataFrame,
    *,
    model: ShapeModel | None = None,
    roads: gpd.GeoDataFrame | None = None,
    barriers: Iterable[Barrier] = (),
    specification: Specification | None = None,
    operators: Iterable[str] | str | None = None,
    id_column: str | None = None,
    workers: int = 1,
) -> gpd.GeoDataFrame:
    """Draw the buildings at the model's scale. The arguments are those of `generalise`.

    Nothing is promised of the polygons but that they are valid. For a legible map, give the
    model to `generalise` as its `shape_model`.

    Returns:
        A row for each polygon, with the list of its `source_ids`.
    """
    model = model or ShapeModel.load()
    parameters = GeneraliseParameters.parse(
        scale=model.card.scale, operators=operators, id_column=id_column
    )
    with thread_pool(workers) as pool:
        survey = survey_of(
            buildings, parameters, pool, roads=roads, barriers=barriers, specification=specification
        )
        table = buildings_of(model.ground_of(survey), model.outlines(survey, pool))
    table.attrs = {"device": model.device, "notes": list(survey.notes)}
    return table


def buildings_of(ground: Ground, outlines: Geometries) -> gpd.GeoDataFrame:
    """One polygon for each set of outlines that meet, and may merge."""
    survey, footprints = ground.survey, ground.survey.footprints
    pieces = np.where(shapely.is_missing(outlines), footprints.polygons, outlines)
    seams = SEAM * ground.pixel_m / footprints.metres
    these, those = shapely.STRtree(pieces).query(pieces, "dwithin", seams / 2)
    may_merge = (ground.companies[these] == ground.companies[those]) & (
        ground.companies[these] >= 0
    )
    groups = components(len(pieces), these[may_merge], those[may_merge])
    members = list(pd.Series(groups).groupby(groups).indices.values())
    polygons = [_merged(pieces[it], seams[it[0]]) for it in members]
    return _table(survey, members, polygons)


def _merged(pieces: Geometries, seam: float) -> shapely.Geometry:
    if len(pieces) == 1:
        return pieces[0]
    grown = shapely.union_all(shapely.buffer(pieces, seam, join_style="mitre"))
    return shapely.simplify(grown.buffer(-seam, join_style="mitre"), seam)


def _table(survey: Survey, members: list[np.ndarray], polygons: list) -> gpd.GeoDataFrame:
    ids, rows = survey.ids.to_numpy(), survey.footprints.rows
    sources = pd.Series([ids[np.unique(rows[it])].tolist() for it in members], dtype=object)
    return gpd.GeoDataFrame({"source_ids": sources}, geometry=polygons, crs=survey.brief.crs)
