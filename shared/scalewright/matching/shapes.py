"""The distinct polygons of one map, measured in map millimetres."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from scalewright.footprints import Footprints, read_footprints
from scalewright.frames import frames_of
from scalewright.geometry.flat import Flat, as_polygons, flattened, points_of
from scalewright.geometry.parts import Geometries, single_parts
from scalewright.geometry.vectors import Floats, Indices, Outline, Points, Records
from scalewright.ground import stretch_at
from scalewright.matching.measuring import centroids_and_fullness
from scalewright.threads import gathered

Mask = NDArray[np.bool_]

_CORNERS = np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j]) / 2


@dataclass(frozen=True)
class Shapes:
    """In an order that owes nothing to that of the rows. An outline given twice is one shape."""

    flat: Flat  # in the CRS, as are all places here
    bounds: Outline
    anchors: Points
    centroids: Points
    frames: Records
    areas: Floats
    fullness: Floats  # the share of its box that each fills
    owners: pd.DataFrame  # each `shape` with each `row` that it is a part of

    def __len__(self) -> int:
        return len(self.areas)

    @classmethod
    def of(cls, footprints: Footprints, crs: CRS, scale: int) -> Self:
        by_place = np.lexsort((footprints.hashes, footprints.anchors.real))
        numbers = pd.factorize(footprints.hashes[by_place])[0]
        distinct = footprints.select(by_place[np.unique(numbers, return_index=True)[1]])
        flat = flattened(distinct.polygons)
        frames = frames_of(distinct.bounds, np.arange(len(distinct) + 1), crs, scale)
        centroids, fullness = centroids_and_fullness(flat, frames)
        areas = distinct.areas * (1000 / scale) ** 2
        owners = pd.DataFrame({"shape": numbers, "row": footprints.rows[by_place]})
        return cls(
            flat, distinct.bounds, distinct.anchors, centroids, frames, areas, fullness, owners
        )

    def on_map(self, steps: Points, which: Indices) -> Points:
        """Steps in the CRS, each beside one of the shapes, in millimetres."""
        return steps * self.frames["a"][which] + steps.conj() * self.frames["b"][which]

    def in_crs(self, millimetres: float) -> float:
        """About how long that is in the CRS, and along no axis too short."""
        return millimetres / float(np.median(self.frames["a"] - abs(self.frames["b"])))

    def rows_where(self, is_chosen: Mask, count: int) -> Mask:
        """Which of so many rows have one of the chosen shapes."""
        rows = self.owners["row"].to_numpy()[is_chosen[self.owners["shape"]]]
        return marked(rows, count)


def marked(numbers: Indices, count: int) -> Mask:
    return np.bincount(numbers, minlength=count) > 0


def drawn_footprints(
    geometries: Geometries, crs: CRS, symbol_m2: float, pool: Executor
) -> Footprints:
    """The polygons of a map, and a square for each of its points."""
    parts, rows = single_parts(geometries)
    is_point = (shapely.get_dimensions(parts) == 0) & ~shapely.is_empty(parts)
    centres, rows = points_of(parts[is_point]), rows[is_point]
    is_finite = np.isfinite(centres)
    centres, rows = centres[is_finite], rows[is_finite]
    a, b = (it[:, None] for it in stretch_at(crs, centres))
    steps = _CORNERS * np.sqrt(symbol_m2)
    corners = centres[:, None] + (steps * a - steps.conj() * b) / (a**2 - abs(b) ** 2)
    is_placed = np.isfinite(corners).all(axis=1)
    edges = np.stack([corners, np.roll(corners, -1, axis=1)], axis=2)[is_placed].reshape(-1, 2)
    squares = as_polygons(Flat(edges, np.arange(0, len(edges) + 1, len(_CORNERS))))
    polygons, _ = read_footprints(geometries, crs, pool)
    return gathered([polygons, Footprints.of(squares, rows[is_placed], crs)])
