"""Stored imagery as the folder that was uploaded, which a machine fetches once and keeps."""

import fcntl
import hashlib
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import UUID

import platformdirs
import sqlalchemy as sa

from scalewright_db import storage, tables
from scalewright_db.connection import engine
from scalewright_db.settings import settings

_UNUSED_SECONDS = 24 * 3600


def store(dataset_id: UUID, folder: Path) -> None:
    """Among the data set's downloads, so that its files are removed with it."""
    files = sorted(filter(Path.is_file, folder.rglob("*")))
    for number, file in enumerate(files):
        storage.put(file, _key_of(dataset_id, number))
    with storage.writing(_key_of(dataset_id, "names")) as names:
        names.write(json.dumps([it.relative_to(folder).as_posix() for it in files]).encode())


def fetched(dataset_id: UUID) -> Path:
    """The folder appears whole. Where storage is a folder too, it holds only links."""
    place = _root() / f"{_platform()}.{dataset_id}"
    if not place.exists():
        prune()
        place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with storage.reading(_key_of(dataset_id, "names")) as file:
            names = json.load(file)
        with TemporaryDirectory(dir=place.parent) as scratch, _held(Path(scratch), fcntl.LOCK_SH):
            for number, name in enumerate(names):
                (path := Path(scratch, "whole", name)).parent.mkdir(parents=True, exist_ok=True)
                storage.get(_key_of(dataset_id, number), path)
            with suppress(OSError):  # another process has been quicker
                Path(scratch, "whole").rename(place)
    os.utime(place)
    return place


@contextmanager
def mirrored(dataset_id: UUID) -> Iterator[Path]:
    with _held(place := fetched(dataset_id), fcntl.LOCK_SH):
        yield place


def prune() -> None:
    """Remove this machine's copies of what is deleted, or has not been used for a day."""
    own = {it: UUID(it.suffix[1:]) for it in _root().glob(f"{_platform()}.*")}
    if own:
        query = sa.select(tables.datasets.c.id).where(tables.datasets.c.id.in_(own.values()))
        with engine().begin() as connection:
            kept = set(connection.scalars(query))
    for place in _root().glob("*"):
        with suppress(OSError):  # it is in use, or another process has removed it
            is_deleted = place in own and own[place] not in kept
            if is_deleted or time.time() - place.stat().st_mtime > _UNUSED_SECONDS:
                _remove(place)


def _remove(place: Path) -> None:
    with _held(place, fcntl.LOCK_EX | fcntl.LOCK_NB):
        # Renamed first, so that nobody takes half of it for the whole.
        shutil.rmtree(place.rename(place.with_name(f"old-{place.name}")))


@contextmanager
def _held(folder: Path, lock: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, lock)
        yield
    finally:
        os.close(descriptor)


def _key_of(dataset_id: UUID, file: object) -> str:
    return f"{storage.exports_of(dataset_id)}/images/{file}"


def _root() -> Path:
    cache = os.environ.get("SCALEWRIGHT_CACHE") or platformdirs.user_cache_dir("scalewright")
    return Path(cache, "imagery")


def _platform() -> str:
    """Several may share a machine."""
    servers = settings().database_url + settings().storage_url
    return hashlib.sha256(servers.encode()).hexdigest()[:12]
