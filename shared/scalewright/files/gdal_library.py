"""The few functions of pyogrio's GDAL that pyogrio does not wrap."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CDLL, POINTER, c_char_p, c_int, c_size_t, c_void_p
from ctypes.util import find_library
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import pyogrio

_FAILURE = 3
_VECTOR = 4
# The result and the arguments of each function that passes more than ints and strings.
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "CPLCalloc": (c_void_p, c_size_t, c_size_t),
    "CPLGetLastErrorMsg": (c_char_p,),
    "CPLGetThreadLocalConfigOption": (c_char_p, c_char_p, c_char_p),
    "GDALDeregisterDriver": (None, c_void_p),
    "GDALGetDescription": (c_char_p, c_void_p),
    "GDALGetDriver": (c_void_p, c_int),
    "GDALIdentifyDriverEx": (c_void_p, c_char_p, c_int, c_void_p, c_void_p),
    "VSIGetFileSystemsPrefixes": (POINTER(c_char_p),),
}


@cache
def gdal() -> CDLL:
    if sys.platform == "win32":
        bundled = Path(pyogrio.__file__).parent.with_suffix(".libs").glob("gdal*.dll")
        library = CDLL(str(next(bundled, None) or find_library("gdal")))
    else:  # where a module also offers the functions of the libraries that it links to
        library = CDLL(pyogrio._ogr.__file__)
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


@contextmanager
def option(name: bytes, value: bytes) -> Iterator[None]:
    """A configuration option meanwhile, in this thread only."""
    before = gdal().CPLGetThreadLocalConfigOption(name, None)
    gdal().CPLSetThreadLocalConfigOption(name, value)
    try:
        yield
    finally:
        gdal().CPLSetThreadLocalConfigOption(name, before)


def driver_of(path: Path) -> str | None:
    """The first driver that would claim the file."""
    driver = gdal().GDALIdentifyDriverEx(os.fsencode(path.absolute()), _VECTOR, None, None)
    return gdal().GDALGetDescription(driver).decode() if driver else None


def file_systems() -> list[bytes]:
    """Prefixes such as /vsicurl/."""
    prefixes = gdal().VSIGetFileSystemsPrefixes()
    found = list(takewhile(bool, prefixes)) if prefixes else []
    gdal().CSLDestroy(prefixes)
    return found


def take_failure() -> str:
    """GDAL's last error in this thread, if any, which is then forgotten."""
    has_failed = gdal().CPLGetLastErrorType() >= _FAILURE
    message = gdal().CPLGetLastErrorMsg().decode(errors="replace") if has_failed else ""
    gdal().CPLErrorReset()
    return message
