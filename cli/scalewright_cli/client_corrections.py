"""Corrections to labels, from the command line or from a spreadsheet."""

import csv
from collections.abc import Iterable, Mapping
from pathlib import Path

from scalewright.errors import InputError

Corrections = dict[str, dict[str, bool | None]]

_MEANINGS = {
    **dict.fromkeys(("yes", "true", "1"), True),
    **dict.fromkeys(("no", "false", "0"), False),
    "unknown": None,
}


def typed(source_id: str, words: Iterable[str], *, revert: bool) -> Corrections:
    """From words like enlargement=yes."""
    values = {name: text for name, _, text in (word.partition("=") for word in words)}
    return {source_id: _parsed(source_id, values) | ({"revert": True} if revert else {})}


def read(path: Path) -> Corrections:
    """From a CSV file with `source_id` and any operators. An empty cell corrects nothing."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
    except (OSError, UnicodeError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {error}. Give a CSV file in UTF-8.") from None
    corrections: Corrections = {}
    for number, row in enumerate(rows, 2):
        if not (source_id := row.pop("source_id", None)) or None in row:
            raise InputError(
                f"Line {number} of {path} has no source_id, or too many cells. Begin the file with "
                "a line like: source_id,enlargement,displacement"
            )
        if filled := {name: text for name, text in row.items() if text}:
            corrections.setdefault(source_id, {}).update(_parsed(source_id, filled))
    return corrections


def _parsed(source_id: str, texts: Mapping[str, str]) -> dict[str, bool | None]:
    for name, text in texts.items():
        if text.strip().lower() not in _MEANINGS:
            raise InputError(
                f"Building {source_id} has {text!r} for {name}. Write yes, no or unknown, as in "
                "enlargement=yes."
            )
    return {name: _MEANINGS[text.strip().lower()] for name, text in texts.items()}
