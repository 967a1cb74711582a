"""A CRS from text that may not be trusted. PROJ opens any file or address that one names."""

import re

from pyproj import CRS

from scalewright.errors import InputError

_ESCAPE = re.compile(rb"\\(?:u00([0-7][0-9a-fA-F])|[fnrt])")
# Anything but a bare word, as in +init=epsg:4326. Padding counts, so that a match is always short.
INIT_FILE = re.compile(rb'(?<![\w?&])init(\s{64}|\s*=(\s{64}|\s*("|\w{64}|\w*[^\w\s:,"])))')
_GRID_PATH = re.compile(rb'(grids|file|model)\s*=\s*("|[^\s"]*[/\\])|"value":\s*"[^"]*[/\\]')


def parse_crs(text: str, subject: str) -> CRS:
    """`subject` begins the error's sentence. Raises pyproj's `CRSError` for what is no CRS."""
    _refuse_paths(text, subject)
    crs = CRS.from_user_input(text)
    _refuse_paths(crs.to_json(), subject)
    return crs


def unescaped(text: bytes) -> bytes:
    """JSON in lower case, without the escapes that could hide a word."""
    return _ESCAPE.sub(lambda found: bytes([int(found[1] or b"20", 16)]), text).lower()


def _refuse_paths(text: str, subject: str) -> None:
    words = unescaped(text.encode(errors="replace"))
    if INIT_FILE.search(words) or _GRID_PATH.search(words):
        raise InputError(
            f"{subject} refers to another file or an address, which is not followed. "
            "Give the CRS as an EPSG code."
        )
