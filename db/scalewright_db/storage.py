"""Uploads, downloads and weights, in a folder or in S3, so that no process needs another's disk.

A key is a relative path that the platform makes up. No user's text goes into one.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO
from uuid import UUID, uuid4

import fsspec
from fsspec.implementations.local import LocalFileSystem

from scalewright_db.settings import settings


def uploads_of(job_id: UUID) -> str:
    """The folder of a job's input files and checkpoints, which is removed when the job ends."""
    return f"uploads/{job_id}"


def exports_of(owner_id: UUID) -> str:
    """The folder of the downloads of a data set, labels or a result, which is removed with it."""
    return f"exports/{owner_id}"


@contextmanager
def writing(key: str) -> Iterator[BinaryIO]:
    """A file that appears whole when the block ends, or not at all."""
    system, path = _locate(key)
    if isinstance(system, LocalFileSystem):
        with _writing_locally(Path(path)) as file:
            yield file
        return
    upload = system.open(path, "wb", autocommit=False)
    try:
        with upload:
            yield upload
        upload.commit()
    except BaseException:
        upload.discard()
        raise


def put(path: Path, key: str) -> None:
    with path.open("rb") as source, writing(key) as target:
        shutil.copyfileobj(source, target, 2**22)


def get(key: str, copy: Path) -> None:
    """Make it readable at that path."""
    system, path = _locate(key)
    if isinstance(system, LocalFileSystem):
        copy.symlink_to(path)
    else:
        system.get_file(path, str(copy))


def reading(key: str) -> BinaryIO:
    system, path = _locate(key)
    return system.open(path, "rb")


@contextmanager
def local_copy(key: str, name: str) -> Iterator[Path]:
    """The file under that name, alone in a temporary folder."""
    with TemporaryDirectory(prefix="scalewright-") as scratch:
        get(key, copy := Path(scratch, name))
        yield copy


def size_of(key: str) -> int | None:
    """In bytes, or None if there is no such file."""
    system, path = _locate(key)
    try:
        return system.size(path)
    except FileNotFoundError:
        return None


def remove(folder: str) -> None:
    system, path = _locate(folder)
    with suppress(FileNotFoundError):
        if isinstance(system, LocalFileSystem):
            system.rm(path, recursive=True)
        # A bucket has no folders, and some servers fail if they are asked to delete one.
        elif files := system.find(path):
            system.rm(files)


def _locate(key: str) -> tuple[fsspec.AbstractFileSystem, str]:
    # Other processes write here too, so a remembered listing would be wrong.
    system, root = fsspec.url_to_fs(settings().storage_url, use_listings_cache=False)
    return system, f"{root.rstrip('/')}/{key}"


@contextmanager
def _writing_locally(path: Path) -> Iterator[BinaryIO]:
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir(mode=0o700, exist_ok=True)
    partial = path.with_name(f".{uuid4()}")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
