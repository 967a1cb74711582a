"""Keeping GDAL and PROJ to the file that they were given."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import CFUNCTYPE, c_int, c_void_p
from threading import Event

import pyproj.network

from scalewright.files.formats import READABLE
from scalewright.files.gdal_library import file_systems, gdal, option

# SpatiaLite's virtual tables and functions would let a GeoPackage read any file.
_SPATIALITE = b"SPATIALITE_LOAD"
_MORE_THAN_A_RESPONSE = 1024

_sealed = Event()


def seal() -> None:
    """Fit this process, for good, to open strangers' files. Call it before anything is opened.

    GDAL is left with our formats' drivers and no network, and PROJ fetches no grids.
    """
    library = gdal()
    wanted = {known.driver.encode() for known in READABLE}
    for driver in [library.GDALGetDriver(at) for at in range(library.GDALGetDriverCount())]:
        if library.GDALGetDescription(driver) not in wanted:
            library.GDALDeregisterDriver(driver)
    # GDAL leaves /vsicurl? out of its list.
    for prefix in {*file_systems(), b"/vsicurl?"} - {b"/vsimem/"}:
        library.VSIRemovePluginHandler(prefix)
    library.CPLHTTPSetFetchCallback(_fail_to_fetch, None)
    library.CPLSetConfigOption(_SPATIALITE, b"NO")
    library.OSRSetPROJEnableNetwork(0)
    os.environ["PROJ_NETWORK"] = "OFF"
    pyproj.network.set_network_enabled(False)
    _sealed.set()


def is_sealed() -> bool:
    return _sealed.is_set()


@contextmanager
def isolated() -> Iterator[None]:
    """GDAL follows no link meanwhile, in this thread only, as the program may use it too."""
    library = gdal()
    library.CPLHTTPPushFetchCallback(_fail_to_fetch, None)
    try:
        with option(_SPATIALITE, b"NO"):
            yield
    finally:
        library.CPLHTTPPopFetchCallback()


@CFUNCTYPE(c_void_p, *[c_void_p] * 7)
def _fail_to_fetch(*_request: object) -> int:
    """A CPLHTTPResult that is empty but for its first member, the status. GDAL frees it."""
    response = gdal().CPLCalloc(1, _MORE_THAN_A_RESPONSE)
    c_int.from_address(response).value = 1
    return response
