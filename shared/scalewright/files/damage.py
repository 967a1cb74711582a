"""Saying plainly that a file cannot be read."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError  # noqa: N812

import pyarrow as pa
from pyogrio.errors import CRSError as GdalCRSError
from pyogrio.errors import DataLayerError, DataSourceError
from pyproj.exceptions import CRSError
from shapely.errors import GEOSException

from scalewright.errors import InputError
from scalewright.files.archives import as_inside

_DAMAGE = (
    *(OSError, ValueError, NotImplementedError, EOFError, BadZipFile, ZlibError, sqlite3.Error),
    *(DataSourceError, DataLayerError, GdalCRSError, GEOSException, CRSError, pa.ArrowException),
)


@contextmanager
def explaining_damage(path: Path) -> Iterator[None]:
    """Turn what the libraries raise on an unreadable file into an `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(as_inside(path, str(error))) from None
    except UnicodeError:
        raise InputError(
            f"{path} holds text that is not in the encoding it declares. Save it as UTF-8; "
            "for a Shapefile, name the true encoding, such as 1252, in its .cpg file."
        ) from None
    except _DAMAGE as error:
        cause = " ".join(as_inside(path, str(error)).split()).rstrip(".")
        raise InputError(f"Cannot read {path}: {cause}. Check it, or export it again.") from error
