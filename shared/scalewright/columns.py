"""Finding columns and matching their values as people type them."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.errors import SpecificationError

_NEGATIVES = {"", "no", "false", "f", "0"}


def find_column(table: pd.DataFrame, name: str) -> str | None:
    """The column of that name, whatever its letter case."""
    if name in table.columns:
        return name
    return next((column for column in table.columns if spelling(column) == spelling(name)), None)


def require_column(table: pd.DataFrame, name: str, setting: str) -> str:
    """The column that a setting of the specification cannot do without."""
    column = find_column(table, name)
    if column is None:
        raise SpecificationError(
            f"The specification's {setting} names the column {name!r}, but the data has only: "
            f"{', '.join(map(str, table.columns))}. Print the specification with "
            "`scalewright spec`, edit it and pass it with --spec."
        )
    return column


def spelling(value: object) -> str:
    """One form for `Primary` and ` primary`, and for 3, 3.0 and "3"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip().casefold()


def spellings(values: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    """Each row's index into the list of distinct spellings. A missing value is spelt ""."""
    # Cells of an object column may be lists, which cannot be hashed.
    hashable = values.map(spelling, na_action="ignore") if values.dtype == object else values
    codes, distinct = pd.factorize(hashable)
    return np.where(codes < 0, len(distinct), codes), [*map(spelling, distinct), ""]


def look_up(values: pd.Series, table: Mapping[str, float], default: float) -> NDArray[np.float64]:
    """The table's number for each row's value."""
    codes, distinct = spellings(values)
    numbers = {spelling(key): number for key, number in table.items()}
    return np.array([numbers.get(value, default) for value in distinct], float)[codes]


def is_among(values: pd.Series, wanted: Iterable[object]) -> NDArray[np.bool_]:
    """Which rows hold a wanted value. "*" stands for any value that does not mean no."""
    codes, distinct = spellings(values)
    names = set(map(spelling, wanted))
    if "*" in names:
        names |= set(distinct) - _NEGATIVES
    return np.array([value in names for value in distinct])[codes]
