"""A data set on disk as the single file that an upload must be."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from scalewright.api import IMAGE_SUFFIXES
from scalewright.errors import InputError

_BLOCK_BYTES = 2**20
_SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
# The small files beside an image that say where it lies.
_PLACING = re.compile(r"\.(prj|wld|aux\.xml|tfw|jgw|pgw|(tiff?|jpe?g|png)w)$", re.IGNORECASE)


@dataclass(frozen=True)
class Packed:
    name: str
    size: int | None
    blocks: Callable[[], Iterator[bytes]]  # from the start each time


def packed(path: Path, *, compress: bool) -> Packed:
    try:
        members = _members_of(path)
        for file in members or [path]:
            file.open("rb").close()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if members:
        return Packed(f"{path.name}.zip", None, partial(_zipped, members, path.parent, compress))
    _refuse_unsaved_changes(path)
    return Packed(path.name, path.stat().st_size, partial(_blocks_of, path))


def packed_images(folder: Path) -> Packed:
    """At any depth. Most are compressed already."""
    files = sorted(filter(Path.is_file, folder.rglob("*")))
    if not any(map(_is_image, files)):
        raise InputError(f"{folder} is a folder, and holds no GeoTIFF, JPEG or PNG.")
    members = [it for it in files if _is_image(it) or _PLACING.search(it.name)]
    return Packed(f"{folder.resolve().name}.zip", None, partial(_zipped, members, folder, False))


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def _blocks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, _BLOCK_BYTES), b"")


class _Pending(list[bytes]):
    """What an archive has written, and the upload has not yet taken."""

    def write(self, data: bytes) -> int:
        self.append(bytes(data))
        return len(data)

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass


def _zipped(members: list[Path], folder: Path, compress: bool) -> Iterator[bytes]:
    """Made while it is sent, since a temporary file would take as long again."""
    pending = _Pending()
    with ZipFile(
        pending, "w", ZIP_DEFLATED if compress else ZIP_STORED, compresslevel=1
    ) as archive:
        for member in members:
            with archive.open(
                member.relative_to(folder).as_posix(), "w", force_zip64=True
            ) as entry:
                for block in _blocks_of(member):
                    entry.write(block)
                    yield from filter(None, pending)
                    pending.clear()
    yield from filter(None, pending)


def _members_of(path: Path) -> list[Path]:
    if path.suffix.lower() == ".gdb":
        return sorted(it for it in path.iterdir() if it.is_file() and it.suffix != ".lock")
    if path.suffix.lower() == ".shp" and path.is_file():
        twins = (it for it in path.parent.iterdir() if it.stem == path.stem)
        return sorted(it for it in twins if it.suffix.lower() in _SHAPEFILE_PARTS)
    if _is_image(path) and path.is_file():
        twins = (it for it in path.parent.iterdir() if it.name.startswith(f"{path.stem}."))
        sidecars = sorted(it for it in twins if _PLACING.search(it.name))
        return [path, *sidecars] if sidecars else []
    return []


def _refuse_unsaved_changes(path: Path) -> None:
    log = path.with_name(f"{path.name}-wal")
    if log.exists() and log.stat().st_size:
        raise InputError(
            f"{path} is open in another program, and its latest edits are still in {log.name}. "
            "Close it there first."
        )
