"""Which pixels of a prediction are explained."""

from typing import Literal, NamedTuple

import numpy as np
import shapely

from scalewright.attribution.parameters import ExplainParameters
from scalewright.resunet.polygons import own_share
from scalewright.resunet.rasters import Raster
from scalewright.resunet.views import Grid, View


class Target(NamedTuple):
    kind: Literal["building", "footprint", "region", "pixel"]
    mask: Raster  # the share of each pixel that counts; none where the network may not draw


def target_of(view: View, probabilities: Raster, parameters: ExplainParameters) -> Target:
    if parameters.pixel:
        return Target("pixel", _pixel(view.grid, complex(*parameters.pixel)) * view.in_reach)
    if parameters.region:
        return Target("region", _region(view.grid, parameters.region) * view.in_reach)
    if (is_drawn := own_share(view, probabilities) >= 0.5).any():
        return Target("building", is_drawn.astype(np.float32))
    # The question is then why nothing is drawn where the building stands.
    return Target("footprint", view.inputs[0])


def _pixel(grid: Grid, place: complex) -> Raster:
    mask, (at,) = np.zeros(grid.shape, np.float32), grid.to_pixels(np.array([place]))
    if 0 <= at.imag < grid.shape[0] and 0 <= at.real < grid.shape[1]:
        mask[int(at.imag), int(at.real)] = 1
    return mask


def _region(grid: Grid, bounds: tuple[float, float, float, float]) -> Raster:
    rows, columns = grid.shape
    corners = grid.to_crs(np.array([0, columns, columns + 1j * rows, 1j * rows]))
    # A region may be as large as a country.
    inside = shapely.clip_by_rect(shapely.Polygon(np.c_[corners.real, corners.imag]), *bounds)
    return grid.cover(inside) if inside.area else np.zeros(grid.shape, np.float32)
