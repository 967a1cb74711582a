"""What extraction knows of each village, and how it came to know it."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Self

import geopandas as gpd
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import BaseModel

from scalewright.villages.parameters import RADIUS_M, BackboneName, Pooling

Vectors = NDArray[np.float32]
# For each channel, so many of the buildings that excite it most are kept.
MOST_EXCITING = 12


class Recipe(BaseModel, frozen=True):
    """What the channels are. Features of different recipes cannot be compared."""

    network: str  # a digest of the detector's weights, or of the backbone's if one is named
    backbone: BackboneName | None = None  # if the channels are its own, and not the pyramid's
    level: int
    channels: int
    pixel_m: float


@dataclass(frozen=True)
class Features:
    """
    Attributes:
        villages: `village_id` (unique text), `buildings` (a count, which is missing where none
            were looked for), `covered` (the share of the village that the imagery shows), `image`
            (a chip's name in its folder, or missing), the user's own columns, and each village's
            point or polygon. Chips have no geometry, and then the frame has no CRS.
        over_buildings: For each village and channel, the mean over its buildings' boxes. NaN
            where there are none.
        over_image: The mean over all of the village's ground. NaN where there is no imagery.
        exciting: `channel`, `value`, `village_id`, and a building's box as `west`, `south`, `east`
            and `north` in the villages' CRS, or in a chip's own pixels with y downwards.
    """

    villages: gpd.GeoDataFrame
    over_buildings: Vectors
    over_image: Vectors
    exciting: pd.DataFrame
    recipe: Recipe
    notes: tuple[str, ...] = ()
    radius_m: float = RADIUS_M  # of the villages that are points

    def __len__(self) -> int:
        return len(self.villages)

    def pooled(self, pooling: Pooling) -> Vectors:
        """Rows of NaN stand for villages that must get no style."""
        if pooling == "buildings":
            return self.over_buildings
        is_empty = self.villages["buildings"].eq(0).fillna(False).to_numpy(bool)
        return np.where(is_empty[:, None], np.float32("nan"), self.over_image)

    def select(self, rows: NDArray[np.integer]) -> Self:
        villages = self.villages.iloc[rows].reset_index(drop=True)
        exciting = self.exciting[self.exciting["village_id"].isin(villages["village_id"])]
        vectors = self.over_buildings[rows], self.over_image[rows]
        return type(self)(villages, *vectors, exciting, self.recipe, self.notes, self.radius_m)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Those of different villages, which were extracted by one recipe."""
        exciting = pd.concat([it.exciting for it in parts])
        ranked = exciting.sort_values(["channel", "value"], ascending=[True, False], kind="stable")
        return cls(
            pd.concat([it.villages for it in parts], ignore_index=True),
            np.concatenate([it.over_buildings for it in parts]),
            np.concatenate([it.over_image for it in parts]),
            ranked.groupby("channel").head(MOST_EXCITING).reset_index(drop=True),
            parts[0].recipe,
            tuple(dict.fromkeys(note for it in parts for note in it.notes)),
            parts[0].radius_m,
        )

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Features":
        from scalewright.villages.feature_files import read_features

        return read_features(path)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        from scalewright.villages.feature_files import write_features

        write_features(self, path, overwrite=overwrite)
