"""Reading a CSV file as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import pandas as pd
from charset_normalizer import from_bytes

from scalewright.errors import InputError
from scalewright.files.damage import explaining_damage
from scalewright.files.tables import FORMULA

MOST_BYTES = 256 * 2**20
_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MOST_TITLE_ROWS = 50
_GUARD = re.compile(f"^'(?={FORMULA})")


def heading(cell: str) -> str:
    """One form for the ways in which people type a column's name.

    >>> heading(" Village ID"), heading("village-id")
    ('village_id', 'village_id')
    """
    return re.sub(r"[\s_-]+", "_", cell.strip().casefold())


def read_sheet(path: Path, is_header: Callable[[list[str]], bool]) -> pd.DataFrame | None:
    """The text below the first row that `is_header`, by heading and line. None if no row is."""
    text = _text_of(path)
    for separator in _SEPARATORS:
        lines = io.StringIO(text, newline="")
        for number, line in enumerate(islice(lines, _MOST_TITLE_ROWS), 1):
            cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator))
            if is_header(header := [heading(it.strip().strip('"')) for it in cells]):
                return _rows(lines, separator, header, number, path)
    return None


def _text_of(path: Path) -> str:
    with explaining_damage(path):
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES >> 20} MB. Keep only what is needed.")
        text = from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS).best()
    if text is None:
        raise InputError(f"{path} is not text in a known encoding. Save it as CSV UTF-8.")
    return str(text)


def _rows(
    lines: io.StringIO, separator: str, header: list[str], offset: int, path: Path
) -> pd.DataFrame:
    # Unless it is strict, a quote that is never closed swallows the rest of the file.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = {}, offset + 1
    try:
        for row in reader:
            cells = [_GUARD.sub("", it).strip() for it in row] + [""] * (len(header) - len(row))
            if any(cells[len(header) :]):
                raise InputError(
                    f"Line {line} of {path} has more cells than the header. "
                    f"Put quotes round text that holds {separator!r}."
                )
            if any(cells) and not all(map(_repeats, cells, header)):
                rows[line] = cells[: len(header)]
            line = offset + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Cannot read line {line} of {path}: {error}. Check its quotes.") from None
    return pd.DataFrame(list(rows.values()), list(rows), header, dtype="str")


def _repeats(cell: str, name: str) -> bool:
    """Files that were joined end to end have their header again."""
    return heading(cell) == name
