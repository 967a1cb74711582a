"""From whatever a building layer holds to valid polygons, with a reason where there are none."""

from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Self

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from scalewright.errors import InputError
from scalewright.geometry.flat import flattened, measures
from scalewright.geometry.parts import Geometries, single_parts
from scalewright.geometry.vectors import Floats, Indices, Outline, Points
from scalewright.ground import stretch_at
from scalewright.threads import chunks, gathered

# No building is larger, or has more corners. One that seems to would stall its whole block.
WIDEST_M = 20_000
MOST_VERTICES = 100_000
_SMALLEST_M2 = 1e-4


@dataclass(frozen=True)
class Footprints:
    """Valid polygons in their own CRS, with their measures."""

    polygons: Geometries
    rows: Indices  # of the table that they came from
    areas: Floats  # in square metres on the ground
    anchors: Points  # a point inside each
    bounds: Outline
    hashes: NDArray[np.uint64]
    metres: Floats  # the fewest ground metres in a unit of the CRS, in any direction

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def of(cls, polygons: Geometries, rows: Indices, crs: CRS) -> Self:
        areas, anchors, bounds, hashes = measures(*flattened(polygons))
        a, b = stretch_at(crs, anchors)
        return cls(
            polygons, rows, areas * (a**2 - abs(b) ** 2), anchors, bounds, hashes, a - abs(b)
        )

    def select(self, which: np.ndarray) -> Self:
        """Those picked by a mask or by indices."""
        return type(self)(*(column[which] for column in vars(self).values()))


def read_footprints(
    geometries: Geometries, crs: CRS, pool: Executor
) -> tuple[Footprints, dict[int, str]]:
    """The footprints of a whole layer, and for each row that has none the reason."""
    parts = list(
        pool.map(lambda rows: footprints_of(geometries[rows], rows, crs), chunks(len(geometries)))
    )
    found = gathered([footprints for footprints, _ in parts])
    reasons = {row: reason for _, lost in parts for row, reason in lost.items()}
    absurd = sum(
        reason in ("too_large", "bad_coordinates", "no_area") for reason in reasons.values()
    )
    if absurd > max(len(found), 3):
        raise InputError(
            f"In {crs.name}, {absurd:,} of the buildings are off the Earth or of an impossible "
            "size. The layer's coordinate reference system is probably wrong."
        )
    return found, reasons


def footprints_of(
    geometries: Geometries, rows: Indices, crs: CRS
) -> tuple[Footprints, dict[int, str]]:
    """The repaired polygons of some rows, and for each row that has none the reason."""
    parts, owners = single_parts(geometries)
    is_polygon = (shapely.get_dimensions(parts) == 2) & ~shapely.is_empty(parts)
    parts, owners = parts[is_polygon], rows[owners[is_polygon]]
    is_valid = shapely.is_valid(parts)
    with np.errstate(invalid="ignore"):
        can_mend = ~is_valid
        can_mend[~is_valid] = np.isfinite(shapely.length(parts[~is_valid]))
    mended, origins = single_parts(
        shapely.make_valid(parts[can_mend], method="structure", keep_collapsed=False)
    )
    has_area = shapely.area(mended) > 0
    found = Footprints.of(
        np.concatenate([parts[is_valid], mended[has_area]]),
        np.concatenate([owners[is_valid], owners[can_mend][origins[has_area]]]),
        crs,
    )
    is_too_large = abs(found.bounds[:, 1] - found.bounds[:, 0]) * found.metres > WIDEST_M
    is_too_large |= shapely.get_num_coordinates(found.polygons) > MOST_VERTICES
    is_usable = (found.areas >= _SMALLEST_M2) & ~is_too_large
    is_lost = ~np.isin(rows, found.rows[is_usable])
    lost = rows[is_lost]
    causes = {
        "too_large": found.rows[is_too_large],
        "bad_coordinates": np.concatenate(
            [found.rows[np.isnan(found.areas)], owners[~is_valid & ~can_mend]]
        ),
        "no_area": owners,
        "not_a_polygon": lost[shapely.get_num_coordinates(geometries[is_lost]) > 0],
    }
    reasons = np.select([np.isin(lost, it) for it in causes.values()], list(causes), "no_geometry")
    usable = found if is_usable.all() else found.select(is_usable)
    return usable, dict(zip(lost.tolist(), reasons.tolist(), strict=True))
