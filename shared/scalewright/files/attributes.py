"""Attribute columns, in the names and types that every output format can hold."""

import json
from collections.abc import Iterable

import numpy as np
import pandas as pd

_PLAIN_OBJECTS = {"string", "bytes", "boolean", "integer", "floating", "date", "datetime"}


def storable(table: pd.DataFrame) -> pd.DataFrame:
    """The table with names that differ by more than case, and with awkward values as text."""
    geometry = getattr(table, "active_geometry_name", None)
    table = table.reset_index(drop=True)
    names: list[str] = []
    for column in list(table.columns):
        if column != geometry:
            table[column] = _storable_values(table[column])
        name = str(column)
        is_taken = column != geometry and name.casefold() in map(str.casefold, names)
        names.append(unused_name(name, [*names, *table.columns]) if is_taken else name)
    table.columns = names
    return table


def unused_name(name: str, taken: Iterable[object]) -> str:
    """The name, numbered if it is taken in any letter case.

    >>> unused_name("fid", ["FID", "fid_1"])
    'fid_2'
    """
    folded = {str(other).casefold() for other in taken}
    candidates = (f"{name}_{number}" if number else name for number in range(len(folded) + 1))
    return next(candidate for candidate in candidates if candidate.casefold() not in folded)


def _storable_values(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object)
    if values.dtype.kind == "u":  # GDAL has no unsigned integers, and would round long ones
        return values.astype("string" if (values >= 2**63).any() else "Int64")
    if values.dtype.kind in "ibfM" or isinstance(values.dtype, pd.StringDtype):
        return values
    cells = pd.Series(values, dtype=object)
    if pd.api.types.infer_dtype(cells) in _PLAIN_OBJECTS:
        return cells.where(cells.notna(), None)
    return cells.map(_as_text, na_action="ignore").astype("string")


def _as_text(value: object) -> str:
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value, ensure_ascii=False, default=_as_json)
    return str(value)


def _as_json(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
