"""The ground that each block covers, and whether it is urban."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from scalewright.blocks import OUTSIDE, blocks_at, street_blocks
from scalewright.errors import InputError
from scalewright.generalisation.survey import Survey
from scalewright.geometry.flat import coordinates
from scalewright.geometry.parts import Geometries, single_parts
from scalewright.geometry.vectors import Floats, Indices
from scalewright.ground import require_crs

_URBAN_COVERAGE = 0.15
# A farmyard is densely built too, so open land counts as at least so large.
_LEAST_OPEN_HECTARES = 5

BY_DENSITY = (
    f"A block is urban if footprints cover at least {100 * _URBAN_COVERAGE:g}% of it. Where roads "
    "enclose no block, the convex hull of each cluster of buildings stands in, and counts as at "
    f"least {_LEAST_OPEN_HECTARES} ha."
)
BY_POLYGONS = (
    "A block is urban if the given polygons cover most of it. Where roads enclose no block, the "
    "convex hull of each cluster of buildings stands in."
)


def urban_polygons(urban: gpd.GeoDataFrame) -> gpd.GeoSeries:
    crs = require_crs(urban, "urban areas")
    parts = single_parts(urban.geometry.to_numpy())[0]
    parts = parts[(shapely.get_dimensions(parts) == 2) & ~shapely.is_empty(parts)]
    if not len(parts):
        raise InputError(
            "The urban layer holds no polygons. Give one that does, or none, to go by density."
        )
    return gpd.GeoSeries(parts, crs=crs)


@dataclass(frozen=True)
class Land:
    """A survey's blocks, numbered from 0. A cluster that no roads enclose counts as one."""

    survey: Survey
    footprints: Indices
    blocks: Indices  # of each of those footprints
    firsts: Indices  # for each block, one of its footprints

    @classmethod
    def of(cls, survey: Survey, footprints: Indices, blocks: Indices) -> Self:
        return cls(survey, footprints, blocks, footprints[np.unique(blocks, return_index=True)[1]])

    def areas(self) -> Floats:
        """In square metres on the ground; infinite where no roads enclose the block."""
        return self.survey.footprints.block_areas[self.firsts] * self._ground_factors()

    def is_dense(self) -> NDArray[np.bool_]:
        areas = self.areas()
        is_open = np.isinf(areas)
        hulls = shapely.area(self._hulls(is_open)) * self._ground_factors()[is_open]
        areas[is_open] = np.maximum(hulls, _LEAST_OPEN_HECTARES * 1e4)
        built = np.bincount(self.blocks, self.survey.footprints.areas[self.footprints])
        return built >= _URBAN_COVERAGE * areas

    def is_mostly_in(self, polygons: gpd.GeoSeries, pool: Executor) -> NDArray[np.bool_]:
        pieces, owners = self._pieces(pool)
        others = polygons.to_crs(self.survey.brief.crs).to_numpy()
        others = others[np.isfinite(shapely.bounds(others)).all(axis=1)]
        others = others[np.unique(shapely.STRtree(others).query(pieces)[1])]
        # United, so that an overlap counts once.
        united = shapely.union_all(shapely.make_valid(others, method="structure"))
        others = shapely.get_parts(united)
        other, piece = shapely.STRtree(pieces).query(others, "intersects")
        shared = shapely.area(shapely.intersection(pieces[piece], others[other]))
        count = len(self.firsts)
        whole = np.bincount(owners, shapely.area(pieces), count)
        return np.bincount(owners[piece], shared, count) > whole / 2

    def _pieces(self, pool: Executor) -> tuple[Geometries, Indices]:
        """Polygons that make up the blocks, and the block of each."""
        crs, segments = self.survey.brief.crs, self.survey.network.segments
        faces = street_blocks(
            shapely.linestrings(coordinates(segments).reshape(-1, 2, 2)), crs, pool
        )
        names, areas = blocks_at(faces, self.survey.footprints.anchors[self.firsts], crs, pool)
        is_open = (names == OUTSIDE) | np.isinf(areas)
        pairs = pd.merge(
            pd.DataFrame({"name": names[~is_open], "block": np.flatnonzero(~is_open)}),
            pd.DataFrame({"name": faces.names, "piece": np.arange(len(faces.names))}),
        )
        pieces = np.append(faces.pieces[pairs["piece"].to_numpy()], self._hulls(is_open))
        return pieces, np.append(pairs["block"], np.flatnonzero(is_open))

    def _hulls(self, is_wanted: NDArray[np.bool_]) -> Geometries:
        members = np.flatnonzero(is_wanted[self.blocks])
        members = members[np.argsort(self.blocks[members])]
        polygons = self.survey.footprints.polygons[self.footprints[members]]
        positions = np.unique(self.blocks[members], return_inverse=True)[1]
        hulls = np.empty(is_wanted.sum(), object)
        return shapely.convex_hull(
            shapely.geometrycollections(polygons, indices=positions, out=hulls)
        )

    def _ground_factors(self) -> Floats:
        footprints = self.survey.footprints
        return footprints.areas[self.firsts] / shapely.area(footprints.polygons[self.firsts])
