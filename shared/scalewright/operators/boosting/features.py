"""What an analyst would measure of a building, in map millimetres. None depends on the CRS."""

from concurrent.futures import Executor

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from scalewright.generalisation.survey import Survey
from scalewright.geometry.flat import coordinates, points_of
from scalewright.geometry.parts import Geometries
from scalewright.geometry.vectors import Floats, Indices
from scalewright.ground import nominal_metres
from scalewright.operators.boosting.sheets import Sheet, Surroundings
from scalewright.operators.lessons import main_footprints

# Stored trees refer to these by position.
FEATURES = (
    *("area", "perimeter", "length", "width", "rectangularity", "corners", "ground_area"),
    *("gap", "nearest_area", "touching", "too_close"),
    *("neighbours_1mm", "built_1mm", "neighbours_2mm", "built_2mm"),
    "road_gap",
)

_RADII_MM = (1.0, 2.0)
WIDEST_GAP_MM = 0.5
WIDEST_ROAD_GAP_MM = 1.0
_TOO_CLOSE_MM = 0.2
# Any less is digitising noise: it parts no walls, and makes no corner.
_NOISE_MM = 0.005
_TILE_M = 1_000.0

Columns = dict[str, np.ndarray]


def features_of(survey: Survey, rows: Indices, pool: Executor, *, use_roads: bool = True) -> Floats:
    """Each of `FEATURES` for the largest footprint of each row, which must have one."""
    focal = main_footprints(survey)[rows]
    surroundings = Surroundings(survey)
    side = _TILE_M / nominal_metres(survey.brief.crs)
    tile, centres = pd.factorize(np.round(survey.footprints.anchors[focal] / side))
    members = list(pd.Series(tile).groupby(tile).indices.values())

    def measure(centre: complex, which: Indices) -> Floats:
        sheet = surroundings.sheet(focal[which], centre * side, max(_RADII_MM))
        columns = _shapes(sheet.focal) | _gaps(sheet) | _density(sheet)
        columns["ground_area"] = survey.footprints.areas[focal[which]]
        columns["road_gap"] = _road_gaps(sheet) if use_roads else np.zeros(len(which))
        return np.column_stack([columns[name] for name in FEATURES])

    features = np.empty((len(rows), len(FEATURES)))
    for which, measured in zip(members, pool.map(measure, centres, members), strict=True):
        features[which] = measured
    return features


def _shapes(polygons: Geometries) -> Columns:
    rings = shapely.get_exterior_ring(shapely.oriented_envelope(polygons))
    corners = np.array([points_of(shapely.get_point(rings, k)) for k in range(3)])
    width, length = np.sort(abs(np.diff(corners, axis=0)), axis=0)
    areas = shapely.area(polygons)
    return {
        "area": areas,
        "perimeter": shapely.length(polygons),
        "length": length,
        "width": width,
        "rectangularity": areas / (length * width),
        "corners": shapely.get_num_coordinates(shapely.simplify(polygons, _NOISE_MM)) - 1,
    }


def _gaps(sheet: Sheet) -> Columns:
    count = len(sheet.focal)
    own, other, gaps = _pairs_within(sheet.focal, sheet.buildings, WIDEST_GAP_MM)
    is_other = sheet.positions[own] != other
    own, other, gaps = own[is_other], other[is_other], gaps[is_other]
    gaps[gaps < _NOISE_MM] = 0
    least, nearest_area = np.full(count, WIDEST_GAP_MM), np.zeros(count)
    np.minimum.at(least, own, gaps)
    is_nearest = gaps <= least[own] + _NOISE_MM
    np.maximum.at(nearest_area, own[is_nearest], shapely.area(sheet.buildings)[other[is_nearest]])
    return {
        "gap": least,
        "nearest_area": nearest_area,
        "touching": np.bincount(own[gaps == 0], minlength=count),
        "too_close": np.bincount(own[gaps < _TOO_CLOSE_MM], minlength=count),
    }


def _density(sheet: Sheet) -> Columns:
    centres = coordinates(points_of(shapely.centroid(sheet.buildings)))
    areas, count = shapely.area(sheet.buildings), len(sheet.focal)
    pairs = KDTree(centres[sheet.positions]).sparse_distance_matrix(
        KDTree(centres), max(_RADII_MM), output_type="ndarray"
    )
    pairs = pairs[sheet.positions[pairs["i"]] != pairs["j"]]
    columns = {}
    for radius in _RADII_MM:
        near = pairs[pairs["v"] <= radius]
        columns[f"neighbours_{radius:g}mm"] = np.bincount(near["i"], minlength=count)
        columns[f"built_{radius:g}mm"] = np.bincount(near["i"], areas[near["j"]], count)
    return columns


def _road_gaps(sheet: Sheet) -> Floats:
    """To the edge of the nearest symbol; negative for a building under one."""
    reach = WIDEST_ROAD_GAP_MM + sheet.half_widths.max(initial=0)
    own, road, distances = _pairs_within(sheet.focal, sheet.roads, reach)
    gaps = np.full(len(sheet.focal), WIDEST_ROAD_GAP_MM)
    np.minimum.at(gaps, own, distances - sheet.half_widths[road])
    return gaps


def _pairs_within(
    these: Geometries, those: Geometries, reach: float
) -> tuple[Indices, Indices, Floats]:
    boxes = shapely.box(*(shapely.bounds(these) + np.array([-1, -1, 1, 1]) * reach).T)
    this, that = shapely.STRtree(those).query(boxes)
    distances = shapely.distance(these[this], those[that])
    is_near = distances <= reach
    return this[is_near], that[is_near], distances[is_near]
