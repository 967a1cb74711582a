"""The main job, from GeoDataFrames to a result."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace

import geopandas as gpd
import pandas as pd

from scalewright.barriers import Barrier, drawn_barriers
from scalewright.blocks import street_blocks
from scalewright.footprints import read_footprints
from scalewright.generalisation.brief import Brief, Source
from scalewright.generalisation.duplicates import without_duplicates
from scalewright.generalisation.guidance import (
    Guidance,
    Guided,
    credit_outlines,
    resolve,
    with_outlines,
)
from scalewright.generalisation.report import buildings_and_lineage, conflicts, eliminated
from scalewright.generalisation.scheduling import Plan, Progress, draw
from scalewright.generalisation.siting import Sited, site
from scalewright.ground import require_crs
from scalewright.identity import identify
from scalewright.network import Network, far_apart, network_of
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
    brief = Brief.of(crs, scale, specification, parameters.operators)
    source, geometries = Source.of(buildings, specification), buildings.geometry.to_numpy()
    drawn = drawn_barriers(roads, barriers, crs=crs, scale=scale, specification=specification)

    with thread_pool(workers) as pool:
        blocks = pool.submit(street_blocks, drawn.lines, crs, pool)
        network = network_of(drawn, crs, specification.legibility)
        footprints, unusable = read_footprints(geometries, crs, pool)
        ids, id_notes = identify(buildings, footprints, id_column)
        reach_m = brief.limits.reach * scale / 1000
        guided = resolve(guidance or Guidance(), ids, geometries, crs, reach_m)
        footprints, dropped = with_outlines(footprints, guided, crs)
        is_fixed = source.traits.is_protected | guided.is_pinned
        sited = site(footprints, is_fixed, network, blocks.result(), brief, pool)
        reasons = unusable | dropped
        result = draw_map(source, ids, sited, reasons, guided, network, brief, pool, progress)
    apart = far_apart(footprints.anchors, network.segments, crs)
    return replace(result, notes=(*drawn.notes, *apart, *id_notes, *guided.notes))


def draw_map(
    source: Source,
    ids: pd.Series,
    footprints: Sited,
    reasons: dict[int, str],
    guided: Guided,
    network: Network,
    brief: Brief,
    pool: Executor,
    progress: Progress | None = None,
) -> Result:
    """The map of any whole parcels. `reasons` says why the rows without a footprint have none."""
    is_fixed = source.traits.is_protected | guided.is_pinned
    footprints, twins = without_duplicates(footprints, ids, source.traits.importance, is_fixed)
    by_row = vars(source.traits) | guided.leanings | {"is_pinned": guided.is_pinned}
    plan = Plan(footprints, by_row, footprints.units(brief), network, brief.limits, brief.settings)
    drawing = draw(plan, pool, progress)
    credit_outlines(drawing, footprints, guided, source.geometries.to_numpy(), brief.scale)

    left_out = pool.submit(eliminated, source, ids, plan, drawing, reasons | twins, brief.square_m2)
    shapes, lineage = buildings_and_lineage(source, ids, footprints, drawing)
    faults = conflicts(shapes, drawing, plan)
    return Result(shapes, lineage, left_out.result(), faults, brief.scale, brief.specification)
