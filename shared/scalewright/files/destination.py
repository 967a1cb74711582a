"""Putting files in place whole or not at all, and never over something by accident."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from pyogrio.errors import DataLayerError, DataSourceError

from scalewright.errors import OutputError


def check_destination(
    paths: Iterable[Path], *, overwrite: bool = False, inputs: Sequence[Path] = ()
) -> None:
    """Raise `OutputError` if any of the files may not be written. Call it before long work."""
    for path in paths:
        with _explaining_failure(path):
            _check_folder(path)
            if not path.exists():
                continue
            if any(source.exists() and path.samefile(source) for source in inputs):
                raise OutputError(f"{path} is an input, which is never replaced. Use another name.")
            if not path.is_file():
                raise OutputError(f"{path} exists and is not a file. Use another name.")
            if not overwrite:
                raise OutputError(f"{path} already exists. Add --overwrite to replace it.")


@contextmanager
def staging(paths: Sequence[Path], *, overwrite: bool) -> Iterator[Path]:
    """A folder in which to write files of these names. They move into place on success.

    The paths share a folder. The first moves last, so where it is new, so are the others.
    """
    check_destination(paths, overwrite=overwrite)
    folder = paths[0].absolute().parent
    with _explaining_failure(paths[0]):
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".scalewright-", dir=folder) as scratch:
            yield Path(scratch)
            check_destination(paths, overwrite=overwrite)
            for path in reversed(paths):
                Path(scratch, path.name).replace(path)
                _remove_journals(path)


def _check_folder(path: Path) -> None:
    folder = next((parent for parent in path.absolute().parents if parent.exists()), path)
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise OutputError(f"Cannot write {path}: {folder} is not a folder that you can write to.")


def _remove_journals(path: Path) -> None:
    # SQLite would replay the journal of a replaced GeoPackage into the new one, and corrupt it.
    if path.suffix.lower() == ".gpkg":
        for ending in ("-wal", "-shm", "-journal"):
            path.with_name(path.name + ending).unlink(missing_ok=True)


@contextmanager
def _explaining_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, DataSourceError, DataLayerError) as error:
        raise OutputError(
            f"Cannot write {path}: {error}. Check that the disk has room, and that no other "
            "program has the file open."
        ) from error
