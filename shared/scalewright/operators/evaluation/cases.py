"""The labelled buildings of all places in one table, with the block that each is in."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import NamedTuple, Self

import geopandas as gpd
import numpy as np
from numpy.typing import NDArray

from scalewright.generalisation.survey import Survey
from scalewright.geometry.vectors import Floats, Indices
from scalewright.operators.evaluation.land import Land
from scalewright.operators.labels import Labels
from scalewright.operators.lessons import groups_of, main_footprints


class Place(NamedTuple):
    name: str
    labels: Labels
    survey: Survey


@dataclass(frozen=True)
class Cases:
    """Buildings that have a footprint of their own, and some label."""

    places: Indices
    rows: Indices  # in the place's labels
    truth: Floats  # 1, 0 or NaN for each of `LABELS`
    # A name from the block's content, so that a block labelled at two scales is still one.
    blocks: NDArray[np.uint64]
    block_areas: Floats  # in square metres; infinite where no roads enclose the block
    is_urban: NDArray[np.bool_]
    eastings: Floats

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def of(cls, number: int, place: Place, urban: gpd.GeoSeries | None, pool: Executor) -> Self:
        survey, truth, groups = place.survey, place.labels.truth(), groups_of(place.survey)
        rows = np.flatnonzero(groups >= 0)
        mains, blocks = (
            main_footprints(survey)[rows],
            np.unique(groups[rows], return_inverse=True)[1],
        )
        land = Land.of(survey, mains, blocks)
        is_urban = land.is_dense() if urban is None else land.is_mostly_in(urban, pool)
        names = np.zeros(len(is_urban), np.uint64)
        np.maximum.at(names, blocks, survey.footprints.hashes[mains])
        cases = cls(
            np.full(len(rows), number),
            rows,
            truth[rows],
            names[blocks],
            land.areas()[blocks],
            is_urban[blocks],
            survey.footprints.anchors[mains].real,
        )
        return cases.select(np.flatnonzero(~np.isnan(cases.truth).all(axis=1)))

    def select(self, which: np.ndarray) -> Self:
        """Those picked by a mask or by indices."""
        return type(self)(*(column[which] for column in vars(self).values()))

    def area_quartiles(self) -> Floats:
        """The areas that part the enclosed blocks into quarters. Empty if there are none."""
        areas = self.block_areas[np.unique(self.blocks, return_index=True)[1]]
        areas = areas[np.isfinite(areas)]
        return np.quantile(areas, [0.25, 0.5, 0.75]) if len(areas) else np.empty(0)
