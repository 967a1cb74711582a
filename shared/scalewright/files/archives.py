"""Zip archives, as which Shapefiles and geodatabases are usually published."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from scalewright.errors import InputError
from scalewright.files.formats import ZIP, format_by_name

MAX_UNPACKED_GB = 50

_MAX_MEMBERS = 10_000
_MAX_DEPTH = 32
_ENCRYPTED = 1
_PREFIX, _FOLDER = "scalewright-zip-", "archive"


@contextmanager
def unpacked(archive: Path, max_gb: float) -> Iterator[list[Path]]:
    """The data sets in the archive, at any depth, in a temporary folder."""
    with extracted(archive, max_gb) as folder:
        yield sorted(filter(_is_data_set, folder.rglob("*")))


@contextmanager
def extracted(archive: Path, max_gb: float) -> Iterator[Path]:
    """A temporary folder with all that the archive holds.

    zipfile keeps every member within the folder, makes no links, and stops at a declared size.
    """
    with ZipFile(archive) as zipped, TemporaryDirectory(prefix=_PREFIX) as scratch:
        members = zipped.infolist()
        for member in members:
            member.filename = member.filename.replace("\\", "/")  # as older Windows tools write
        if problem := _problem_with(members, max_gb):
            raise InputError(f"{archive} {problem}. Unpack it yourself, and give the file inside.")
        # town.gdb.zip may hold the geodatabase's files without their folder.
        is_bare = any(name.endswith(".gdbtable") and "/" not in name for name in zipped.namelist())
        zipped.extractall(Path(scratch, _FOLDER, "bare.gdb" if is_bare else ""), members)
        yield Path(scratch, _FOLDER)


def as_inside(archive: Path, message: str) -> str:
    """The message with the archive's path in place of the folder that it was unpacked to."""
    folder = re.escape(str(Path(gettempdir(), _PREFIX))) + rf"\w+[/\\]{_FOLDER}"
    return re.sub(folder, lambda _: str(archive), message)


def _problem_with(members: list[ZipInfo], max_gb: float) -> str | None:
    gigabytes = sum(member.file_size for member in members) / 1e9
    if gigabytes > max_gb:
        return f"unpacks to {gigabytes:.3g} GB, and the limit is {max_gb:g} GB"
    if len(members) > _MAX_MEMBERS:
        return f"holds {len(members):,} files, and the limit is {_MAX_MEMBERS:,}"
    if any(member.filename.count("/") > _MAX_DEPTH for member in members):
        return f"has folders more than {_MAX_DEPTH} deep"
    if any(member.flag_bits & _ENCRYPTED for member in members):
        return "needs a password"
    # zipfile unpacks bzip2 and LZMA in memory without a bound, whatever size is declared.
    if any(member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        return "is compressed by another method than Deflate"
    return None


def _is_data_set(path: Path) -> bool:
    # macOS adds a hidden twin of every file, and .json in an archive is mostly a description.
    is_packaging = path.name.startswith(".") or "__MACOSX" in path.parts or path.suffix == ".json"
    return not is_packaging and format_by_name(path) not in (None, ZIP)
