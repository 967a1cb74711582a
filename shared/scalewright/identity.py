"""Ids that derive from content, and so survive reordering and changes elsewhere."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from numpy.typing import NDArray

from scalewright.columns import find_column
from scalewright.errors import InputError
from scalewright.footprints import Footprints

USUAL_ID_COLUMNS = ("building_id", "id", "osm_id", "objectid", "gid", "fid")


def hex_ids(prefix: str, hashes: NDArray[np.uint64]) -> pd.Series:
    """A letter, which stops spreadsheets from reading a number, and 16 hexadecimal digits."""
    text = np.full((len(hashes), 17), ord(prefix), np.uint8)
    text[:, 1:] = np.frombuffer(hashes.astype(">u8").tobytes().hex().encode(), np.uint8).reshape(
        -1, 16
    )
    return (
        pa.array(text.view("S17").ravel(), pa.binary()).cast(pa.string()).to_pandas().astype("str")
    )


def is_repeated(hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Which hashes occur more than once."""
    ordered = np.sort(hashes)
    return pd.Index(hashes).isin(ordered[1:][ordered[1:] == ordered[:-1]])


def distinct(ids: pd.Series) -> pd.Series:
    """The ids with -2, -3 and so on after each repetition."""
    is_repeat = ids.duplicated()
    if not is_repeat.any():
        return ids
    repeats = ids[is_repeat]
    return ids.mask(
        is_repeat, repeats + "-" + (repeats.groupby(repeats).cumcount() + 2).astype("str")
    )


def identify(
    buildings: gpd.GeoDataFrame, footprints: Footprints, id_column: str | None
) -> tuple[pd.Series, list[str]]:
    """A unique id for each row, and a note if any had to be made.

    A row's own id is kept wherever it is present and unique.
    """
    given = given_ids(buildings, id_column)
    needs_one = lacks_own(given)
    if not needs_one.any():
        return given, []
    hashes = outline_hashes(buildings, footprints)[needs_one]
    made = told_apart(buildings[needs_one], given[needs_one], hashes)
    return distinct(as_text(given).mask(needs_one, made)), [made_ids_note(len(made))]


def lacks_own(given: pd.Series) -> NDArray[np.bool_]:
    return (given.isna() | given.duplicated(keep=False)).to_numpy()


def as_text(given: pd.Series) -> pd.Series:
    return given.convert_dtypes().astype("str").where(given.notna())


def outline_hashes(buildings: gpd.GeoDataFrame, footprints: Footprints) -> NDArray[np.uint64]:
    hashes = np.zeros(len(buildings), np.uint64)
    np.add.at(hashes, footprints.rows, footprints.hashes)
    shapeless = buildings.geometry.to_numpy()[hashes == 0]
    hashes[hashes == 0] = pd.util.hash_array(shapely.to_wkb(shapeless, hex=True))
    return hashes


def made_ids(given: pd.Series, hashes: NDArray[np.uint64]) -> pd.Series:
    """Each hash as an id, after the given one if there is any."""
    return (as_text(given) + "#").fillna("") + hex_ids("s", hashes).set_axis(given.index)


def told_apart(
    buildings: gpd.GeoDataFrame, given: pd.Series, hashes: NDArray[np.uint64]
) -> pd.Series:
    """Made ids that are all different. Twins in geometry are told apart by their attributes."""
    ids = made_ids(given, hashes)
    if not (is_twin := ids.duplicated(keep=False).to_numpy()).any():
        return ids
    attributes = buildings[is_twin].drop(columns=buildings.geometry.name).astype("str")
    salts = np.zeros_like(hashes)
    if len(attributes.columns):
        salts[is_twin] = pd.util.hash_pandas_object(attributes, index=False).to_numpy()
    return distinct(made_ids(given, hashes + salts))


def made_ids_note(count: int) -> str:
    return (
        f"{count:,} buildings have no id of their own, or share one, and were given "
        "one made from their outline. Name a column of unique ids with --id-column."
    )


def given_ids(buildings: pd.DataFrame, id_column: str | None) -> pd.Series:
    for name in (id_column,) if id_column else USUAL_ID_COLUMNS:
        if (column := find_column(buildings, name)) is not None:
            return buildings[column].reset_index(drop=True)
        if buildings.index.name == name:
            return pd.Series(buildings.index)
    if id_column:
        raise InputError(
            f"The buildings have no column {id_column!r}. "
            f"They have: {', '.join(map(str, buildings.columns))}."
        )
    return pd.Series(index=range(len(buildings)), dtype="str")
