"""A data set on disk as the single file that an upload must be."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from scalewright.errors import InputError

_SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")


@contextmanager
def packed(path: Path, *, compress: bool) -> Iterator[tuple[str, IO[bytes]]]:
    """The name to upload under, and the content."""
    file: IO[bytes]
    with ExitStack() as stack:
        try:
            if members := _members_of(path):
                name, file = f"{path.name}.zip", stack.enter_context(TemporaryFile())
                method = ZIP_DEFLATED if compress else ZIP_STORED
                with ZipFile(file, "w", method, compresslevel=1, strict_timestamps=False) as z:
                    for member in members:
                        z.write(member, member.relative_to(path.parent))
            else:
                _refuse_unsaved_changes(path)
                name, file = path.name, stack.enter_context(path.open("rb"))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        yield name, file


def _members_of(path: Path) -> list[Path]:
    if path.suffix.lower() == ".gdb":
        return sorted(it for it in path.iterdir() if it.is_file() and it.suffix != ".lock")
    if path.suffix.lower() == ".shp" and path.is_file():
        twins = (it for it in path.parent.iterdir() if it.stem == path.stem)
        return sorted(it for it in twins if it.suffix.lower() in _SHAPEFILE_PARTS)
    return []


def _refuse_unsaved_changes(path: Path) -> None:
    log = path.with_name(f"{path.name}-wal")
    if log.exists() and log.stat().st_size:
        raise InputError(
            f"{path} is open in another program, and its latest edits are still in {log.name}. "
            "Close it there first."
        )
