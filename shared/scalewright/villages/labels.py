"""The user's examples of each style: a series of styles, whose index is the village's id."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from scalewright.columns import find_column
from scalewright.errors import InputError
from scalewright.files.sheets import heading, read_sheet
from scalewright.identity import as_text
from scalewright.villages.label_ids import listed, villages_meant

# Before a style's name, in the column of its probability.
PROBABILITY = "p_"
LONGEST_NAME = 100

_ID_HEADINGS = (
    *("village_id", "villageid", "file_name", "filename", "file", "image", "chip", "path"),
    *("id", "name", "village", "village_name", "osm_id", "objectid", "gid", "fid"),
)
_STYLE_HEADINGS = ("style", "village_style", "label", "class", "type", "village_type", "category")
_OURS = {"confidence", "second_style", "label_next"}
_BLANKS = {"", "-", "?", "NA", "N/A", "n/a", "#N/A", "NULL", "null"}


def read_labels(
    path: str | PathLike[str], *, id_column: str | None = None, style_column: str | None = None
) -> pd.Series:
    """From a CSV file with a column of villages and one of styles. An empty style is no label."""
    path = Path(path)
    id_names = (heading(id_column),) if id_column else _ID_HEADINGS
    style_names = (heading(style_column),) if style_column else _STYLE_HEADINGS
    table = read_sheet(path, lambda row: _columns(row, id_names, style_names) is not None)
    if table is None or not (found := _columns(list(table), id_names, style_names)):
        raise InputError(
            f"{path} has no header that names the villages and their styles. Save it as CSV, with "
            f"a first row like: {id_column or 'village_id'},{style_column or 'style'}"
        )
    for name in {*found, "label"} & set(table.columns[table.columns.duplicated()]):
        raise InputError(f"{path} has two columns named {name}. Remove or rename one.")
    ids, styles = (table[name] for name in found)
    if not style_column and {"style", "label"} <= set(table) and _OURS & set(table):
        styles = pd.concat([table["label"], _corrections(table)])
    styles = _tidied(styles)
    for line in styles.index[ids[styles.index] == ""][:1]:
        raise InputError(f"Line {line} of {path} has a style, but no {found[0]}. Fill it in.")
    if styles.empty:
        raise InputError(f"{path} has no labels. Give a few villages of each style their style.")
    return _one_each(ids[styles.index], styles)


def labels_in(villages: pd.DataFrame, column: str) -> pd.Series:
    """From a column of villages that have a `village_id`."""
    if (found := find_column(villages, column)) is None:
        names = ", ".join(map(str, villages.columns))
        raise InputError(f"The villages have no column {column!r}. They have: {names}.")
    styles = _tidied(villages[found].set_axis(villages["village_id"]))
    if styles.empty:
        raise InputError(f"The column {found!r} is empty. Give a few villages their style there.")
    return _one_each(styles.index, styles)


def matched_labels(labels: pd.Series, village_ids: Iterable[str]) -> pd.Series:
    """The labels under the villages' own ids. One that fits no village, or two, is refused."""
    styles = _tidied(labels)
    typed = as_text(styles.index.to_series()).fillna("")
    return _one_each(villages_meant(list(typed), list(village_ids)), styles)


def tidy(name: str) -> str:
    """Without stray spaces, and with each accent encoded in one way."""
    return " ".join(unicodedata.normalize("NFC", name).replace("\0", "").split())


def style_key(name: str) -> str:
    """
    >>> style_key("Row house") == style_key("ROW-HOUSE.")
    True
    """
    return heading(unicodedata.normalize("NFKC", name)).rstrip(".")


def _columns(
    header: list[str], id_names: Sequence[str], style_names: Sequence[str]
) -> tuple[str, str] | None:
    """Of two columns, one that is known tells what the other is."""
    named = [it for it in header if it]
    style = next((it for it in style_names if it in named), None)
    others = [it for it in named if it != style]
    village = next((it for it in id_names if it in others), others[0] if len(others) == 1 else None)
    return (village, style) if village and style else None


def _corrections(table: pd.DataFrame) -> pd.Series:
    """In our own villages.csv a style is the model's guess, unless it is not the likeliest one.

    The likeliest one's column may have been deleted, and then there is no telling.
    """
    columns = table.loc[:, table.columns.str.startswith(PROBABILITY)]
    if columns.empty:
        return table["style"][:0]
    numbers = columns.apply(
        lambda it: pd.to_numeric(it.str.replace(",", ".").str.strip("% "), "coerce")
    )
    is_likeliest = numbers.eq(numbers.max(axis=1), axis=0).to_numpy()
    written = (PROBABILITY + table["style"]).map(heading).to_numpy()
    is_guess = is_likeliest & (written[:, None] == columns.columns.to_numpy())
    may_be_deleted = numbers.max(axis=1) < 1 - numbers.sum(axis=1)
    return table["style"][~is_guess.any(axis=1) & ~may_be_deleted]


def _tidied(styles: pd.Series) -> pd.Series:
    """Without the blanks. A style that is typed in several ways takes the commonest."""
    names = as_text(styles.dropna()).map(tidy).astype("str")
    names = names[~names.isin(_BLANKS)]
    for name in names[names.str.len() > LONGEST_NAME].head(1):
        raise InputError(f"The style {name[:40]!r}... is over {LONGEST_NAME} characters long.")
    counts = Counter(names)
    ranked = sorted(counts, key=lambda it: (counts[it], it.istitle(), -len(it), it.isascii(), it))
    usual = {style_key(name): name for name in ranked}
    return names.map({name: usual[style_key(name)] for name in ranked})


def _one_each(ids: Iterable[str], styles: pd.Series) -> pd.Series:
    pairs = pd.DataFrame({"village_id": list(ids), "style": list(styles)}, dtype="str")
    labels = pairs.drop_duplicates().set_index("village_id")["style"]
    if len(torn := labels[labels.index.duplicated(keep=False)]):
        cases = [f"{id_} ({' and '.join(its)})" for id_, its in torn.groupby(level=0, sort=False)]
        raise InputError(f"These villages have two labels: {listed(cases)}. Keep one for each.")
    return labels
