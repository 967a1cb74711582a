"""The main job, from GeoDataFrames to a result."""

from collections.abc import Iterable

import geopandas as gpd
import numpy as np
import shapely

from scalewright.barriers import Barrier, drawn_barriers
from scalewright.blocks import block_of, divided_by_roads, street_blocks
from scalewright.footprints import read_footprints
from scalewright.generalisation import report
from scalewright.generalisation.attributes import attributes_of, rule_columns
from scalewright.generalisation.duplicates import without_duplicates
from scalewright.generalisation.guidance import Guidance, credit_outlines, resolve, with_outlines
from scalewright.generalisation.scheduling import Plan, Progress, draw
from scalewright.generalisation.traits import traits_of
from scalewright.generalisation.workspace import Settings
from scalewright.ground import require_crs
from scalewright.identity import identify
from scalewright.network import far_apart, network_of
from scalewright.parameters import OPERATORS, GeneraliseParameters
from scalewright.result import Result
from scalewright.rules import limits_of
from scalewright.specification import Specification
from scalewright.threads import thread_pool
from scalewright.units import units_of

# A road divides a building that has so many minimum squares on both sides of it.
_LEAST_PART = 3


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
        workers: The number of threads. The result does not depend on it.
        progress: Called now and then with the number of footprints done, and their total.

    Examples:
        >>> import geopandas, shapely
        >>> hut = geopandas.GeoDataFrame({"id": [7]}, geometry=[shapely.box(0, 0, 4, 5)], crs=3857)
        >>> generalise(hut, scale=25_000).lineage[["source_id", "operators"]].values.tolist()
        [[7, 'enlargement']]
    """
    parameters = GeneraliseParameters.parse(scale=scale, operators=operators, id_column=id_column)
    specification = specification or Specification.default()
    crs, scale = require_crs(buildings, "buildings"), parameters.scale
    limits, settings = limits_of(specification.legibility), _settings(parameters, specification)
    geometries, attributes = buildings.geometry.to_numpy(), attributes_of(buildings)
    merge_rules = rule_columns(attributes, specification.buildings.attributes)
    traits = traits_of(attributes, specification.buildings)
    drawn = drawn_barriers(roads, barriers, crs=crs, scale=scale, specification=specification)
    reach_m, square_m2 = limits.reach * scale / 1000, limits.area * (scale / 1000) ** 2

    with thread_pool(workers) as pool:
        blocks = pool.submit(street_blocks, drawn.lines)
        network = network_of(drawn, crs, specification.legibility)
        footprints, unusable = read_footprints(geometries, crs, pool)
        ids, id_notes = identify(buildings, footprints, id_column)
        guided = resolve(guidance or Guidance(), ids, geometries, crs, reach_m)
        footprints, dropped = with_outlines(footprints, guided, crs)
        is_fixed = traits.is_protected | guided.is_pinned
        footprints, twins = without_duplicates(footprints, ids, traits.importance, is_fixed)

        may_divide = ~is_fixed[footprints.rows] & (
            settings.displacement and settings.simplification
        )
        least_part = np.where(may_divide, _LEAST_PART * square_m2, np.inf)
        footprints = divided_by_roads(footprints, network, least_part, crs, pool)
        owners = block_of(blocks.result(), footprints.anchors, crs, pool)
        block_areas = np.append(shapely.area(blocks.result()), np.inf)
        # No shape strays further from its sources, and none is isolated within twice as far.
        radius = max(limits.reach + 2 * limits.area**0.5 + limits.gap / 2, settings.isolation / 2)
        units = units_of(footprints, owners, block_areas, radius, crs, scale)

        by_row = vars(traits) | guided.leanings | {"is_pinned": guided.is_pinned}
        plan = Plan(footprints, by_row, units, network, limits, settings)
        drawing = draw(plan, pool, progress)
        credit_outlines(drawing, footprints, guided, geometries, scale)

        source = report.Source(ids, buildings.geometry, attributes, merge_rules)
        reasons = unusable | dropped | twins
        eliminated = pool.submit(report.eliminated, source, plan, drawing, reasons, square_m2)
        shapes, lineage = report.buildings_and_lineage(source, footprints, drawing)
        conflicts = report.conflicts(shapes, drawing, plan)
        notes = (*drawn.notes, *far_apart(footprints, network), *id_notes, *guided.notes)
        return Result(shapes, lineage, eliminated.result(), conflicts, scale, specification, notes)


def _settings(parameters: GeneraliseParameters, specification: Specification) -> Settings:
    aggregation, elimination = specification.aggregation, specification.elimination
    return Settings(
        **{operator: operator in parameters.operators for operator in OPERATORS},
        merge_touching=aggregation.merge_touching,
        merge_distance=aggregation.merge_distance,
        built_up_coverage=aggregation.built_up_coverage,
        outbuilding=elimination.outbuilding_m2 * (1000 / parameters.scale) ** 2,
        isolation=elimination.isolation,
        ink=elimination.ink,
    )
