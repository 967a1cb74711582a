"""What GDAL does not tell of a GeoJSON file, found in its text at little cost."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from scalewright.files.crs_text import INIT_FILE, unescaped

_CHUNK_BYTES = 1 << 20
_OVERLAP_BYTES = 4096
_LINKED_CRS = re.compile(rb'"crs"\s*:\s*\{[^}]{0,999}"(href|url)"\s*:')
_FEATURES_KEY = re.compile(rb'"features"\s*:\s*\Z')
_DEPTH_CHANGE = np.zeros(256, np.int8)
_DEPTH_CHANGE[list(b"{[")], _DEPTH_CHANGE[list(b"}]")] = 1, -1
_NOT_STRUCTURE = bytes(sorted(set(range(256)) - set(b'"{}[]')))


def links_to_its_crs(path: Path) -> bool:
    """Whether the CRS is plainly a link, or is a PROJ string that reads a file."""
    tail = b""
    for chunk in _chunks(path):
        text, tail = unescaped(tail + chunk), chunk[-_OVERLAP_BYTES:]
        if _LINKED_CRS.search(text) or (b"init" in text and INIT_FILE.search(text)):
            return True
    return False


def mentions_id(path: Path) -> bool:
    tail = b""
    for chunk in _chunks(path):
        if b'"id"' in tail + chunk.lower():
            return True
        tail = chunk[-3:].lower()
    return False


def count_features(path: Path) -> int:
    """The objects in the top-level array `features`, whatever they say that they are."""
    count = depth = quotes = 0
    tail, in_features = b"", False
    for chunk in _chunks(path):
        text = chunk.replace(b"\\\\", b"").replace(b'\\"', b"")
        marks = np.frombuffer(text.translate(None, _NOT_STRUCTURE), np.uint8)
        quotes_so_far = quotes + np.cumsum(marks == ord('"'))
        steps = np.where(quotes_so_far % 2, 0, _DEPTH_CHANGE[marks])
        depths = depth + np.cumsum(steps)
        is_item = (steps == 1) & (depths == 3) & (marks == ord("{"))

        members = np.flatnonzero((steps == 1) & (depths == 2))
        offsets = _offsets_of_marks(text)[members] if len(members) else members
        start = 0
        for member, offset in zip(members, offsets, strict=True):
            count += in_features * int(is_item[start:member].sum())
            before = text[offset - 64 : offset] if offset >= 64 else tail + text[:offset]
            start, in_features = int(member), bool(_FEATURES_KEY.search(before))
        count += in_features * int(is_item[start:].sum())
        if len(marks):
            depth, quotes = depths[-1], quotes_so_far[-1]
        tail = text[-64:]
    return count


def _offsets_of_marks(text: bytes) -> np.ndarray:
    return np.flatnonzero(np.isin(np.frombuffer(text, np.uint8), list(b'"{}[]')))


def _chunks(path: Path) -> Iterator[bytes]:
    """No chunk ends between a backslash and what it escapes."""
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            backslashes = len(chunk) - len(chunk.rstrip(b"\\"))
            yield chunk + file.read(backslashes % 2)
