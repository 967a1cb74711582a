"""Which village a label means, after a person has typed its id and a spreadsheet has changed it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from scalewright.errors import InputError

_SUFFIX = re.compile(r"\.(jpe?g|png|tiff?)$")
_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0+)?")
_THOUSANDS = re.compile(r"\d{1,3}([,.' ])\d{3}(\1\d{3})*")
_ROUNDED = re.compile(r"\d([.,]\d+)?e\+\d+", re.IGNORECASE)
_MOST_LISTED = 5


def villages_meant(typed: Sequence[str], village_ids: Sequence[str]) -> list[str]:
    """
    >>> villages_meant(["7", "12.0", "chips/Mill.JPG"], ["007", "12", "mill"])
    ['007', '12', 'mill']
    """
    if (exact := set(village_ids)).issuperset(typed):
        return list(typed)
    by_name = defaultdict(list)
    for village in village_ids:
        by_name[_name(_parts(village))].append(village)
    found = [[it] if it in exact else _nearest(it, by_name[_name(_parts(it))]) for it in typed]
    for text, villages in zip(typed, found, strict=True):
        if len(villages) > 1:
            raise InputError(
                f"The label for {text!r} could mean any of the villages {listed(villages)}. "
                "Write the id in full, in a column that is formatted as text."
            )
    if unknown := [text for text, villages in zip(typed, found, strict=True) if not villages]:
        raise InputError(_no_such(unknown, len(typed), village_ids))
    return [villages[0] for villages in found]


def listed(names: Sequence[str]) -> str:
    """
    >>> listed("abcdefg")
    'a, b, c, d, e and 2 more'
    """
    rest = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def _parts(text: str) -> list[str]:
    """A path's name, and then its folders from the innermost."""
    plain = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return re.split(r"[/\\]", _SUFFIX.sub("", plain))[::-1]


def _name(parts: list[str]) -> str:
    name = re.sub(r"\D", "", parts[0]) if _THOUSANDS.fullmatch(parts[0]) else parts[0]
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(name)) else name


def _nearest(text: str, namesakes: list[str]) -> list[str]:
    """Folders must agree as far as both have them, and the village that agrees in most wins."""
    typed, agreement = _parts(text), {}
    for village in namesakes:
        parts = _parts(village)
        if (depth := min(len(parts), len(typed))) and parts[1:depth] == typed[1:depth]:
            is_ending = text.casefold().endswith(village.casefold())
            agreement[village] = (parts[0] == typed[0], depth, parts == typed, is_ending)
    best = max(agreement.values(), default=None)
    return [village for village, its in agreement.items() if its == best]


def _no_such(unknown: list[str], count: int, village_ids: Sequence[str]) -> str:
    remedy = (
        "A spreadsheet has rounded them: format the column as text, and enter them again."
        if any(map(_ROUNDED.fullmatch, unknown))
        else f"Correct or remove them. The villages' ids are like {', '.join(village_ids[:3])}."
    )
    return f"No village fits {len(unknown):,} of the {count:,} labels: {listed(unknown)}. {remedy}"
