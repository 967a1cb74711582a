"""The villages that are to be extracted, and where in the imagery each of them is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Self

import geopandas as gpd
import pandas as pd

from scalewright.errors import InputError
from scalewright.villages.areas import Areas, identified
from scalewright.villages.imagery.opening import Imagery, chip_ids
from scalewright.villages.survey.windows import Site


@dataclass(frozen=True)
class Sites:
    imagery: Imagery
    villages: gpd.GeoDataFrame  # with `village_id` and `image`
    areas: Areas | None  # None for chips
    notes: tuple[str, ...] = ()

    @classmethod
    def of_chips(cls, imagery: Imagery, names: Iterable[str] | None = None) -> Self:
        """Those of the names, or all. A chip's id is the same either way."""
        ids = dict(zip(imagery.chips, chip_ids(list(imagery.chips)), strict=True))
        chosen = list(ids if names is None else names)
        if unknown := [it for it in chosen if it not in ids]:
            raise InputError(f"The imagery has no chip {unknown[0]}.")
        table = pd.DataFrame(
            {"village_id": [ids[it] for it in chosen], "image": chosen}, dtype="str"
        )
        return cls(imagery, gpd.GeoDataFrame(table, geometry=[None] * len(table)), None)

    @classmethod
    def of(
        cls,
        imagery: Imagery,
        villages: gpd.GeoDataFrame,
        radius_m: float,
        id_column: str | None = None,
        neighbours: gpd.GeoDataFrame | None = None,
    ) -> Self:
        if imagery.crs is None:
            raise InputError(
                "The images have no georeferencing, so nothing can be placed on them. Give "
                "GeoTIFFs, or no villages and no footprints: each image is then a village."
            )
        table, notes = identified(villages, id_column)
        table.insert(1, "image", pd.Series(index=table.index, dtype="str"))
        areas = Areas(
            imagery.mosaic(), radius_m, (table if neighbours is None else neighbours).geometry
        )
        return cls(imagery, table, areas, notes)

    def at(self, rows: Iterable[int]) -> Iterator[Site]:
        rows = list(rows)
        if self.areas is None:
            for row in rows:
                chip = self.imagery.mosaic(self.villages["image"].iloc[row])
                yield Site(row, chip, chip.outlines[0])
        else:
            areas = self.areas.of(self.villages.geometry.iloc[rows])
            yield from map(Site, rows, repeat(self.areas.mosaic), areas)
