"""What each kind of model measures of a building."""

import math

import numpy as np

from scalewright.attribution.decisions.measures import Measure, Unit
from scalewright.geometry.vectors import Floats
from scalewright.operators.block.bodies import GAP, ROAD_SIGHT
from scalewright.operators.boosting import features as boosting
from scalewright.operators.paper import graphs

# Where `put_node` puts the measures of the building and of its two clusters, and their counts.
_OWN, _TOUCHING, _CROWDED = 26, 41, 56
_TOUCHING_COUNT, _CROWDED_COUNT = 8, 9


def block_measures(node: Floats) -> list[Measure]:
    """A cluster that is no more than a smaller one repeats its measures, and counts with them."""
    touches = node[_TOUCHING_COUNT] > 0
    is_crowded = node[_CROWDED_COUNT] > node[_TOUCHING_COUNT]
    own, touching, crowded = [_OWN], list[int](), list[int]()
    (touching if touches else own).append(_TOUCHING)
    (crowded if is_crowded else touching or own).append(_CROWDED)

    def of(bodies: list[int], *offsets: int) -> list[int]:
        return [start + it for start in bodies for it in offsets]

    measures = [
        Measure("area", [*of(own, 0), 0], "m²", math.exp, 50),
        Measure("length", of(own, 1), "m", math.exp, 20),
        Measure("width", of(own, 2, 3, 5), "m", math.exp, 20),
        Measure("share of its rectangle that it fills", [*of(own, 4), 2, 4], "%"),
        Measure("number of walls", [1, 3], "", math.exp, 64),
        Measure("gap to a road's symbol", [*of(own, 6, 7), 6, 7], "m", float, ROAD_SIGHT),
        Measure("width of the nearest road's symbol", [5], "m"),
        Measure("move that clears the roads", of(own, 10, 8, 9, 11, 12, 13, 14), "m", _move),
        Measure("gap to the nearest building", [12], "m", _squared, 1.5),
        Measure("buildings joined to it", [_TOUCHING_COUNT, 10], "", math.expm1, 99),
        Measure("other buildings in its crowd", [_CROWDED_COUNT, 11], "", math.expm1, 99),
        Measure("buildings around it", [23, *range(17, 23), 24, 25], "", _squared, 100),
        Measure("built share of its block", [14, 13, 15, 16], "%"),
    ]
    for name, bodies in (("the joined buildings", touching), ("its crowd", crowded)):
        if bodies:
            moves = of(bodies, 10, 6, 7, 8, 9, 11, 12, 13, 14)
            measures += [
                Measure(f"area of {name}", of(bodies, *range(6)), "m²", math.exp, 50),
                Measure(f"move that clears {name} of roads", moves, "m", _move),
            ]
    return measures


def in_common(nodes: np.ndarray) -> np.ndarray:
    """Which of each node's features are the first's too, being of a cluster that holds both."""
    is_common = np.zeros(nodes.shape, bool)
    is_common[0] = True
    for count, start in ((_TOUCHING_COUNT, _TOUCHING), (_CROWDED_COUNT, _CROWDED)):
        # Its count, its sizes and its gap to the road tell one cluster from another.
        marks = nodes[:, [count, *range(start, start + 7)]]
        is_member = (marks == marks[0]).all(axis=1) & (nodes[0, count] > 0)
        is_common[np.ix_(is_member, [count, *range(start, start + _TOUCHING - _OWN)])] = True
    return is_common


def _squared(root: float) -> float:
    return root**2


def _move(softened: float) -> float:
    return GAP / 2 * softened / (1 - softened)


def _boosted(name: str, features: str, unit: Unit = "", most: float = math.inf) -> Measure:
    return Measure(name, [*map(boosting.FEATURES.index, features.split())], unit, float, most)


BOOSTING_MEASURES = (
    _boosted("area", "area ground_area", "m²"),
    _boosted("perimeter", "perimeter", "m"),
    _boosted("length", "length", "m"),
    _boosted("width", "width", "m"),
    _boosted("share of its rectangle that it fills", "rectangularity", "%"),
    _boosted("number of walls", "corners"),
    _boosted("gap to the nearest building", "gap", "m", boosting.WIDEST_GAP_MM),
    _boosted("area of the nearest building", "nearest_area", "m²"),
    _boosted("buildings that touch it", "touching"),
    _boosted("buildings too close to it", "too_close"),
    _boosted("buildings within 1 mm", "neighbours_1mm built_1mm"),
    _boosted("buildings within 2 mm", "neighbours_2mm built_2mm"),
    _boosted("gap to a road's symbol", "road_gap", "m", boosting.WIDEST_ROAD_GAP_MM),
)


def _in_graph(name: str, feature: str, degrees: float | None = None) -> Measure:
    columns = [graphs.FEATURES.index(feature)]
    return (
        Measure(name, columns, "°", lambda it: it * degrees)
        if degrees
        else Measure(name, columns, "%")
    )


GRAPH_MEASURES = (
    _in_graph("way east across its block", "x"),
    _in_graph("way north across its block", "y"),
    _in_graph("area, against the block's largest", "area"),
    _in_graph("perimeter, against the block's longest", "perimeter"),
    _in_graph("convexity", "convexity"),
    _in_graph("likeness to a rectangle", "rectangular_index"),
    _in_graph("its plot's share of the block", "cell_area"),
    _in_graph("built share of its plot", "impact_ratio"),
    _in_graph("angle of its long side", "box_orientation", 180),
    _in_graph("angle of its walls", "wall_orientation", 90),
)
