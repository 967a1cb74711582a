"""The few functions of pyogrio's GDAL that pyogrio does not wrap."""

import sys
from ctypes import CDLL, c_char_p
from ctypes.util import find_library
from functools import cache
from pathlib import Path

import pyogrio

_FAILURE = 3


@cache
def gdal() -> CDLL:
    if sys.platform == "win32":
        bundled = Path(pyogrio.__file__).parent.with_suffix(".libs").glob("gdal*.dll")
        library = CDLL(str(next(bundled, None) or find_library("gdal")))
    else:  # where a module also offers the functions of the libraries that it links to
        library = CDLL(pyogrio._ogr.__file__)
    library.CPLGetLastErrorMsg.restype = c_char_p
    return library


def take_failure() -> str:
    """GDAL's last error in this thread, if any, which is then forgotten."""
    has_failed = gdal().CPLGetLastErrorType() >= _FAILURE
    message = gdal().CPLGetLastErrorMsg().decode(errors="replace") if has_failed else ""
    gdal().CPLErrorReset()
    return message
