"""The main job, from GeoDataFrames to a result."""

from collections.abc import Iterable
from concurrent.futures import Executor

import geopandas as gpd

from scalewright.barriers import Barrier
from scalewright.generalisation.following import Adviser, followed
from scalewright.generalisation.guidance import Guidance, credit_outlines
from scalewright.generalisation.report import buildings_and_lineage, conflicts, eliminated
from scalewright.generalisation.reshaping import Shaper, credit_shaper, reshaped
from scalewright.generalisation.scheduling import Progress, draw
from scalewright.generalisation.survey import Survey, survey_of
from scalewright.parameters import GeneraliseParameters
from scalewright.result import Result
from scalewright.specification import Specification
from scalewright.threads import thread_pool


def generalise(
    buildings: gpd.GeoDataFrame,
    *,
    scale: int | str,
    roads: gpd.GeoDataFrame | None = None,
    barriers: Iterable[Barrier] = (),
    specification: Specification | None = None,
    operators: Iterable[str] | str | None = None,
    id_column: str | None = None,
    guidance: Guidance | None = None,
    operator_model: Adviser | None = None,
    shape_model: Shaper | None = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> Result:
    """Make a legible map of the buildings at a smaller scale.

    Args:
        buildings: Footprints in any CRS. The result is in the same one.
        scale: The scale's denominator, such as 25000.
        roads: Centre lines, with the class column that the specification names.
        barriers: Other lines to keep clear of, such as railways and rivers.
        specification: The map's rules; by default `Specification.default()`.
        operators: Those that may be used; by default all six.
        id_column: The column that identifies a building; by default `id`, or the like.
        guidance: Preferences, proposed shapes and pins from a model or a reviewer.
        operator_model: An `OperatorModel`, whose style is followed wherever there is a choice.
        shape_model: A `ShapeModel`, whose outlines the engine starts from.
        workers: The number of threads. The result does not depend on it.
        progress: Called now and then with the number of footprints done, and their total.

    Examples:
        >>> import geopandas, shapely
        >>> hut = geopandas.GeoDataFrame({"id": [7]}, geometry=[shapely.box(0, 0, 4, 5)], crs=3857)
        >>> generalise(hut, scale=25_000).lineage[["source_id", "operators"]].values.tolist()
        [[7, 'enlargement']]
    """
    parameters = GeneraliseParameters.parse(scale=scale, operators=operators, id_column=id_column)
    with thread_pool(workers) as pool:
        survey = survey_of(
            buildings,
            parameters,
            pool,
            roads=roads,
            barriers=barriers,
            specification=specification,
            guidance=guidance,
        )
        return draw_map(survey, pool, operator_model, shape_model, progress)


def draw_map(
    survey: Survey,
    pool: Executor,
    adviser: Adviser | None = None,
    shaper: Shaper | None = None,
    progress: Progress | None = None,
) -> Result:
    source, ids, brief = survey.source, survey.ids, survey.brief
    plan, notes = survey.plan, survey.notes
    # Progress is that of the slowest step.
    if shaper:
        plan, progress = reshaped(survey, shaper, pool, progress), None
    if adviser:
        plan = followed(survey, plan, adviser.probabilities(survey, pool), pool, progress)
        notes += adviser.notes(brief.scale)
    drawing = draw(plan, pool, None if adviser else progress)
    geometries = source.geometries.to_numpy()
    credit_outlines(drawing, plan.footprints, survey.guided, geometries, brief.scale)
    if shaper:
        credit_shaper(drawing, survey.footprints, plan.footprints, brief.scale)

    left_out = pool.submit(eliminated, source, ids, plan, drawing, survey.left_out, brief.square_m2)
    shapes, lineage = buildings_and_lineage(source, ids, plan.footprints, drawing)
    faults = conflicts(shapes, drawing, plan)
    return Result(
        shapes, lineage, left_out.result(), faults, brief.scale, brief.specification, notes
    )
