"""What the specification's rules make of each building's attributes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.columns import find_column, is_among, look_up, require_column
from scalewright.geometry.vectors import Floats, Indices
from scalewright.specification import Buildings, Specification


@dataclass(frozen=True)
class Traits:
    importance: Floats
    family: Indices  # only buildings of one family merge
    is_protected: NDArray[np.bool_]


def traits_of(buildings: pd.DataFrame, rules: Buildings) -> Traits:
    count = len(buildings)
    importance, family, is_protected = (
        np.full(count, -np.inf),
        np.zeros(count, np.int64),
        np.zeros(count, bool),
    )
    # The default speaks of OpenStreetMap's column, which other data need not have.
    is_default = rules.importance == Specification.default().buildings.importance
    for name, ranks in rules.importance.items():
        column = (
            find_column(buildings, name)
            if is_default
            else require_column(buildings, name, "importance")
        )
        if column is not None:
            importance = np.maximum(importance, look_up(buildings[column], ranks, -np.inf))
    for name, values in rules.protected.items():
        is_protected |= is_among(buildings[require_column(buildings, name, "protected")], values)
    for name, families in rules.keep_apart.items():
        column = buildings[require_column(buildings, name, "keep_apart")]
        numbers = np.zeros(count, np.int64)
        for number, members in enumerate(families, 1):
            numbers[is_among(column, members if isinstance(members, list) else [members])] = number
        family = family * (len(families) + 1) + numbers
    return Traits(np.where(np.isinf(importance), 0.0, importance), family, is_protected)
