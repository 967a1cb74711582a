"""Storing labels, and opening them again after a cartographer has worked on them."""

import json
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from scalewright import __version__
from scalewright.barriers import WIDEST_MM
from scalewright.columns import find_column, spellings
from scalewright.errors import InputError
from scalewright.files import check_table_fits, check_table_name, read_layer, write_table
from scalewright.files.companions import companion, has_companion, read_metadata
from scalewright.files.damage import explaining_damage
from scalewright.files.destination import staging
from scalewright.files.formats import WRITABLE, input_format
from scalewright.files.isolation import isolated
from scalewright.files.layers import list_layers
from scalewright.files.table_stream import stream_of
from scalewright.files.tables import is_csv
from scalewright.files.writing import write_in_place
from scalewright.ground import require_crs
from scalewright.lineage import LABELS
from scalewright.operators.labels import Labels
from scalewright.parameters import CheckParameters

FORMAT_VERSION = 1

_VERSION_KEY = "scalewright_labels_format"
_MEANINGS = {
    **dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), 1.0),
    **dict.fromkeys(("0", "0.0", "false", "f", "no", "n"), 0.0),
    **dict.fromkeys(("", "null"), np.nan),
}


def label_paths(path: str | Path) -> list[Path]:
    """Every file that `write_labels` writes, beginning with `path`.

    >>> [file.name for file in label_paths("town.fgb")]
    ['town.fgb', 'town.roads.fgb']
    """
    check_table_name(path := Path(path))
    return [path] if is_csv(path) else list(dict.fromkeys([path, companion(path, "roads")]))


def write_labels(labels: Labels, path: str | Path, *, overwrite: bool = False) -> list[Path]:
    """Write the labels and their roads atomically. A CSV file is only for people to read."""
    paths, table = label_paths(path), labels.buildings.copy()
    check_table_fits(path := paths[0], table.crs)
    # A column outlasts a GIS's export, which metadata does not.
    table = table.drop(columns="scale", errors="ignore").assign(scale=labels.scale)
    if is_csv(path):
        if "relation" in table:  # a spreadsheet takes 1:1 for a time of day
            table["relation"] = table["relation"].astype("str").str.replace(":", " to ")
        write_table(table, path, layer="labels", overwrite=overwrite)
        return paths
    metadata = {
        _VERSION_KEY: str(FORMAT_VERSION),
        "scalewright_version": __version__,
        "notes": json.dumps(list(labels.notes)),
    }
    with staging(paths, overwrite=overwrite) as folder:
        staged = folder / path.name
        write_in_place(stream_of(table), staged, "labels", metadata=metadata, keeps_order=True)
        roads, file = stream_of(labels.roads), companion(staged, "roads")
        write_in_place(roads, file, "roads", type_if_empty="LineString", keeps_order=True)
    return paths


def read_labels(path: str | Path, *, crs: str | CRS | None = None) -> Labels:
    """Open what `write_labels` stored. `crs` is for a file that has lost its own."""
    _check_format(path := Path(path))
    with explaining_damage(path), isolated():
        metadata, has_roads = read_metadata(path), has_companion(path, "roads")
        layer = _layer_of_labels(path)
        _check_version(metadata, path)
        notes = tuple(json.loads(metadata.get("notes", "[]")))
    table = read_layer(path, "buildings", layer=layer, crs=crs, id_column="source_id")
    table = _with_our_names(table.reset_index(drop=True), path)
    require_crs(table, f"labels in {path}")
    for name in LABELS:
        table[name] = _booleans(table, name, path)
    scale = _scale(table.pop("scale"), path)
    if not has_roads:
        raise InputError(_no_roads(path))
    roads = _roads(companion(path, "roads"), table.crs, crs)
    return Labels(table, roads, scale, (*notes, *_lost_footprints(table, path)))


def _check_format(path: Path) -> None:
    if is_csv(path) or input_format(path) not in WRITABLE:
        cause = "has no footprints or roads" if is_csv(path) else "is not a format for labels"
        raise InputError(
            f"{path} {cause}, so nothing can be learnt from it. Give a file from `scalewright "
            f"operators label` in one of these formats: {', '.join(map(str, WRITABLE))}."
        )


def _layer_of_labels(path: Path) -> str | None:
    """A GIS may have saved them under another name, and after the roads."""
    names = [layer.name.casefold() for layer in list_layers(path, needs_names=False)]
    return "labels" if "labels" in names else next((it for it in names if it != "roads"), None)


def _check_version(metadata: dict[str, str], path: Path) -> None:
    if (version := metadata.get(_VERSION_KEY, str(FORMAT_VERSION))) != str(FORMAT_VERSION):
        raise InputError(
            f"{path} has labels of format version {version}, and Scalewright {__version__} reads "
            f"version {FORMAT_VERSION}. Upgrade Scalewright, or label the maps again."
        )


def _with_our_names(table: gpd.GeoDataFrame, path: Path) -> gpd.GeoDataFrame:
    if table.empty:
        raise InputError(f"{path} has no rows. Give a file from `scalewright operators label`.")
    needed = ("source_id", *LABELS, "scale")
    found = {
        name: find_column(table, name) for name in (*needed, "origin", "relation", "target_ids")
    }
    if missing := [name for name in needed if found[name] is None]:
        raise InputError(
            f"{path} does not hold labels: it has no column {', '.join(missing)}. Give a file from "
            "`scalewright operators label`, with all its columns. A label may be left empty."
        )
    table = table.rename(columns={column: name for name, column in found.items() if column})
    origins = table["origin"].astype("str").str.strip() if found["origin"] else ""
    table["origin"] = pd.Series(origins, table.index).fillna("").replace("", "unstated")
    return table


def _booleans(table: pd.DataFrame, name: str, path: Path) -> pd.Series:
    codes, distinct = spellings(table[name])
    is_unclear = np.array([text not in _MEANINGS for text in distinct])[codes]
    for row in np.flatnonzero(is_unclear)[:1]:
        raise InputError(
            f"In {path}, source {table['source_id'][row]} has '{table[name][row]}' for {name}. "
            "Write true or false, 1 or 0, or yes or no; or leave it empty if it is unknown."
        )
    values = pd.Series(np.array([_MEANINGS[text] for text in distinct])[codes])
    return values.astype("boolean" if values.hasnans else bool)


def _scale(column: pd.Series, path: Path) -> int:
    """A row that a cartographer has added may have none."""
    try:
        scales = {CheckParameters.parse(scale=it).scale for it in spellings(column)[1] if it}
    except InputError as error:
        raise InputError(f"In {path}, {error}.") from None
    if len(scales) != 1:
        listed = " and ".join(map(str, sorted(scales))) or "nothing"
        raise InputError(
            f"The scale column of {path} holds {listed}. Give it one scale, such as 25000, "
            "and keep the labels of each scale in a file of their own."
        )
    return scales.pop()


def _lost_footprints(table: gpd.GeoDataFrame, path: Path) -> list[str]:
    """A source that never had one is eliminated, and needs no note."""
    has_none = shapely.get_dimensions(table.geometry.to_numpy()) < 2
    if has_none.all():
        raise InputError(f"{path} has no polygons. Save the labels with the sources' footprints.")
    lost = (has_none & ~table["elimination"].fillna(True)).sum()
    note = f"{lost:,} rows of {path} have no footprint, and nothing is learnt from them."
    return [note] if lost else []


def _no_roads(path: Path) -> str:
    file = companion(path, "roads")
    place = "its layer named roads" if file == path else f"{file.name} beside it"
    return (
        f"{path} lacks {place}, and a model would learn that there are no roads. Copy the roads "
        "there from the labels as they were first written, even if there are none."
    )


def _roads(path: Path, crs: CRS, assumed_crs: str | CRS | None) -> gpd.GeoDataFrame:
    layer = "roads" if companion(path, "roads") == path else None
    roads = read_layer(path, "roads", layer=layer, crs=assumed_crs)
    if roads.empty:
        return gpd.GeoDataFrame({"width_mm": np.empty(0)}, geometry=[], crs=crs)
    require_crs(roads, f"roads in {path}")
    column = find_column(roads, "width_mm")
    given = roads[column] if column else pd.Series(np.nan, roads.index)
    widths = pd.to_numeric(given, errors="coerce").to_numpy(float, na_value=np.nan)
    if unusable := np.count_nonzero(~((widths >= 0) & (widths <= WIDEST_MM))):
        raise InputError(
            f"{unusable:,} of the roads in {path} have no usable width_mm. Give each the width of "
            f"its symbol in map millimetres, from 0 to {WIDEST_MM:g}, such as 0.5."
        )
    return gpd.GeoDataFrame({"width_mm": widths}, geometry=roads.geometry.to_crs(crs).array)
