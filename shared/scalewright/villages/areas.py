"""Each village's id, and the ground that belongs to it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from affine import Affine

from scalewright.columns import find_column
from scalewright.errors import InputError
from scalewright.files.attributes import unused_name
from scalewright.geometry.parts import Geometries, single_parts
from scalewright.ground import require_crs
from scalewright.identity import as_text, distinct, lacks_own
from scalewright.villages.imagery.mosaic import Mosaic
from scalewright.villages.imagery.pictures import grown, moved

ID_COLUMNS = ("village_id", "id", "name", "village", "village_name", "osm_id", "objectid", "fid")
_NOWHERE = shapely.Polygon()
_OWN_COLUMNS = ("village_id", "buildings", "covered", "image", "geometry")


def identified(
    villages: gpd.GeoDataFrame, id_column: str | None = None
) -> tuple[gpd.GeoDataFrame, tuple[str, ...]]:
    """The villages with a unique `village_id` first, and a note if any id had to be made."""
    require_crs(villages, "villages")
    if (villages.geometry.geom_type.dropna().str.contains("Line")).any():
        raise InputError("Some villages are lines. Give points or polygons.")
    table = pd.DataFrame(villages.drop(columns=villages.geometry.name))
    is_named = table.index.name is not None and table.index.name not in table.columns
    table = table.reset_index(drop=not is_named)
    names = (id_column,) if id_column else ID_COLUMNS
    column = next(filter(None, (find_column(table, it) for it in names)), None)
    if id_column and column is None:
        listing = ", ".join(map(str, table.columns))
        raise InputError(f"The villages have no column {id_column!r}. They have: {listing}.")
    ids, notes = _ids(table[column] if column else pd.Series(index=table.index, dtype="str"))
    if column and column.casefold() == "village_id":
        table = table.drop(columns=column)
    clashing = [it for it in table.columns if str(it).casefold() in _OWN_COLUMNS]
    table = table.rename(columns={it: unused_name(it, table.columns) for it in clashing})
    table.insert(0, "village_id", ids)
    return gpd.GeoDataFrame(table, geometry=villages.geometry.to_numpy(), crs=villages.crs), notes


def _ids(given: pd.Series) -> tuple[pd.Series, tuple[str, ...]]:
    ids = as_text(given).str.strip().replace("", None)
    if not (needs_one := lacks_own(ids)).any():
        return ids, ()
    # All that share a name get a number, so that no label can fall on the wrong one.
    numbered = (ids + "#").fillna("" if ids.isna().all() else "#") + (ids.index + 1).astype("str")
    note = (
        f"{needs_one.sum():,} villages have no id of their own, or share one, and were given their "
        f"row's number, as in {numbered[needs_one].iloc[0]}. Name a column of unique ids with "
        "--id-column."
    )
    return distinct(ids.mask(needs_one, numbered)), (note,)


@dataclass(frozen=True)
class Areas:
    """A polygon is its own area. A point has the ground in its radius that is nearest to it."""

    mosaic: Mosaic
    radius_m: float
    neighbours: gpd.GeoSeries

    def of(self, geometries: gpd.GeoSeries) -> Iterator[shapely.Geometry]:
        """In the imagery's CRS. That of a village far from the imagery is empty."""
        placed = self._placed(geometries)
        for village, is_near in zip(
            placed, self.mosaic.are_near(placed, self.radius_m), strict=True
        ):
            yield self._area(village) if is_near else _NOWHERE

    def _placed(self, geometries: gpd.GeoSeries) -> Geometries:
        placed = geometries.force_2d().to_crs(self.mosaic.crs).to_numpy()
        return np.where(np.isfinite(shapely.bounds(placed)).all(1), placed, _NOWHERE)

    def _area(self, placed: shapely.Geometry) -> shapely.Geometry:
        parts, _ = single_parts(np.array([placed]))
        dimensions = shapely.get_dimensions(parts)
        polygons = shapely.make_valid(
            parts[dimensions == 2], method="structure", keep_collapsed=False
        )
        points = parts[(dimensions == 0) & ~shapely.is_empty(parts)]
        return shapely.union_all([*polygons, *map(self._around, points)])

    @cached_property
    def _points(self) -> shapely.STRtree:
        parts, _ = single_parts(self._placed(self.neighbours))
        return shapely.STRtree(parts[shapely.get_dimensions(parts) == 0])

    def _around(self, point: shapely.Point) -> shapely.Geometry | None:
        x, y = self.mosaic.metres_at(point.bounds)
        if not np.isfinite(x + y):
            return None
        reach = grown(point.bounds, 2 * self.radius_m / x, 2 * self.radius_m / y)
        near = self._points.geometries[self._points.query(shapely.box(*reach))]
        others = np.unique(
            ((shapely.get_coordinates(near) - point.coords[0]) * (x, y)).round(2), axis=0
        )
        others = others[others.any(1)]
        area = shapely.Point(0, 0).buffer(self.radius_m)
        if len(others):
            sites = shapely.multipoints([(0, 0), *others])
            area &= shapely.voronoi_polygons(sites, extend_to=area, ordered=True).geoms[0]
        return moved(area, Affine(1 / x, 0, point.x, 0, 1 / y, point.y))
