"""Two maps of one area, and what each source footprint should become."""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from scalewright.barriers import Barrier
from scalewright.errors import InputError
from scalewright.footprints import Footprints, footprints_of
from scalewright.generalisation.survey import Survey, survey_of
from scalewright.geometry.flat import points_of
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Indices
from scalewright.matching.maps import Matched, matched
from scalewright.parameters import GeneraliseParameters
from scalewright.result import Result
from scalewright.specification import Specification

# A target that covers less of its source stands for it, but is not its shape.
_LEAST_COVER = 0.5


@dataclass(frozen=True)
class Pair:
    """Detailed buildings and a smaller map of them, as `scalewright.operators.label` takes them.

    Attributes:
        weight: In training, a pair counts by this times the root of its size.
    """

    source: gpd.GeoDataFrame
    target: gpd.GeoDataFrame | Result
    _: KW_ONLY
    roads: gpd.GeoDataFrame | None = None
    barriers: Iterable[Barrier] = ()
    specification: Specification | None = None
    id_column: str | None = None
    key: str | None = None
    use_keys: bool = True
    weight: float = 1.0

    def surveyed(
        self, scale: int, operators: Iterable[str] | str | None, pool: Executor
    ) -> tuple[Matched, Survey]:
        """The maps' matching, and the source as the engine sees it."""
        asked = GeneraliseParameters.parse(
            scale=scale, operators=operators, id_column=self.id_column
        )
        lines: dict[str, Any] = {"roads": self.roads, "barriers": tuple(self.barriers)}
        match = matched(
            self.source,
            self.target,
            scale=scale,
            specification=self.specification,
            id_column=self.id_column,
            key=self.key,
            use_keys=self.use_keys,
            **lines,
        )
        return match, survey_of(
            self.source, asked, pool, specification=match.specification, **lines
        )


@dataclass(frozen=True)
class Examples:
    """The footprints that the target redraws, without the eliminated and the typified.

    A displaced target is moved back, since the network sees no roads and the engine does.
    """

    survey: Survey
    footprints: Indices
    targets: Geometries  # for each of them, the whole polygon that it is or is part of
    is_merged: NDArray[np.bool_]
    notes: tuple[str, ...]

    @classmethod
    def of(cls, pair: Pair, scale: int, pool: Executor) -> Self:
        (_, found, target, _, _, notes), survey = pair.surveyed(scale, None, pool)
        sources, geometries = survey.footprints, target.geometry.to_numpy()
        drawn, _ = footprints_of(geometries, np.arange(len(target)), survey.brief.crs)
        links = found.links[~found.operators["typification"][found.links["source"]]]
        mine, theirs = _nearest_parts(links, sources, drawn)
        is_moved = found.operators["displacement"][sources.rows[mine]]
        polygons = sources.polygons[mine]
        targets = _moved_back(drawn.polygons, theirs, polygons, is_moved)[theirs]
        covers = shapely.area(shapely.intersection(polygons, targets)) / shapely.area(polygons)
        if not (is_kept := covers >= _LEAST_COVER).any():
            raise InputError(
                "No polygon of the target is the shape of a source building. Point symbols and "
                "typified rows cannot teach a shape."
            )
        is_merged = np.bincount(theirs)[theirs] > 1
        return cls(survey, mine[is_kept], targets[is_kept], is_merged[is_kept], notes)

    @property
    def has_hole(self) -> NDArray[np.bool_]:
        polygons = self.survey.footprints.polygons[self.footprints]
        return shapely.get_num_interior_rings([polygons, self.targets]).any(axis=0)


def _nearest_parts(
    links: pd.DataFrame, sources: Footprints, targets: Footprints
) -> tuple[Indices, Indices]:
    """Each linked footprint, in an order of their own, and the nearest polygon that it links to."""
    for name, side in (("source", sources), ("target", targets)):
        links = links.merge(pd.DataFrame({name: side.rows, f"{name}_part": np.arange(len(side))}))
    mine, theirs = links["source_part"].to_numpy(), links["target_part"].to_numpy()
    anchors = shapely.points(sources.anchors[mine].real, sources.anchors[mine].imag)
    gaps = shapely.distance(anchors, targets.polygons[theirs])
    order = np.lexsort((targets.hashes[theirs], gaps, mine, sources.hashes[mine]))
    firsts = order[np.diff(mine[order], prepend=-1) != 0]
    return mine[firsts], theirs[firsts]


def _moved_back(
    targets: Geometries, owners: Indices, sources: Geometries, is_moved: NDArray[np.bool_]
) -> Geometries:
    """The targets, with each displaced one centred on its sources."""
    moved, areas = np.unique(owners[is_moved]), shapely.area(sources)
    moments = np.zeros(len(targets), complex)
    np.add.at(moments, owners, areas * points_of(shapely.centroid(sources)))
    centres = moments[moved] / np.bincount(owners, areas, len(targets))[moved]
    shifts = centres - points_of(shapely.centroid(targets[moved]))
    steps = shifts.repeat(shapely.get_num_coordinates(targets[moved]))
    targets = targets.copy()
    targets[moved] = shapely.transform(
        targets[moved], lambda xy: xy + np.c_[steps.real, steps.imag]
    )
    return targets
