"""Zip archives, as which Shapefiles and geodatabases are usually published."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from scalewright.errors import InputError
from scalewright.files.formats import ZIP, format_by_name

MAX_UNPACKED_GB = 50


@contextmanager
def unpacked(archive: Path, max_gb: float) -> Iterator[list[Path]]:
    """The data sets in the archive, at any depth, in a temporary folder."""
    with ZipFile(archive) as zipped, TemporaryDirectory(prefix="scalewright-") as scratch:
        gigabytes = sum(member.file_size for member in zipped.infolist()) / 1e9
        if gigabytes > max_gb:
            raise InputError(
                f"{archive} unpacks to {gigabytes:.3g} GB, and the limit is {max_gb:g} GB. "
                "Unpack it yourself, and give the file inside."
            )
        # town.gdb.zip may hold the geodatabase's files without their folder.
        is_bare = any(name.endswith(".gdbtable") and "/" not in name for name in zipped.namelist())
        zipped.extractall(Path(scratch, "bare.gdb" if is_bare else ""))
        yield sorted(filter(_is_data_set, Path(scratch).rglob("*")))


def _is_data_set(path: Path) -> bool:
    # macOS adds a hidden twin of every file, and .json in an archive is mostly a description.
    is_packaging = path.name.startswith(".") or "__MACOSX" in path.parts or path.suffix == ".json"
    return not is_packaging and format_by_name(path) not in (None, ZIP)
