"""Explanations as a folder: one within it for each building, and a summary of them all."""

import hashlib
import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from scalewright.attribution.explanation import Explanation
from scalewright.files.destination import check_destination, staging
from scalewright_cli.reports import Summary

FORMAT_VERSION = 1
SUMMARY = "summary.json"
_LONGEST_NAME = 48


def check_folder(out: Path, inputs: Sequence[Path] = (), *, overwrite: bool) -> None:
    check_destination([out / SUMMARY], overwrite=overwrite, inputs=inputs)


def write_folder(
    facts: dict[str, Any],
    found: Iterable[Explanation],
    out: Path,
    inputs: Sequence[Path] = (),
    *,
    overwrite: bool,
) -> dict[str, Any]:
    """Return the summary. Nothing moves into place until all is written, and the summary last."""
    folders, buildings = {}, []
    for explanation in found:
        said = explanation.summary()
        folders[name := folder_for(said["building"])] = explanation.files()
        buildings.append(said | {"folder": name, "files": list(folders[name])})
    summary = {"format_version": FORMAT_VERSION, **facts, "buildings": buildings}
    listing = {"": {SUMMARY: json.dumps(summary, indent=2, ensure_ascii=False).encode()}}
    _write(listing | folders, out, inputs, overwrite)
    return summary | {"files": [str(out / it) for it in (*folders, SUMMARY)]}


def describe(summary: Summary) -> Iterator[str]:
    for building in summary["buildings"]:
        yield f"Building {building['building']}, explained on {building['device'].upper()}:"
        for text in building["text"]:
            yield textwrap.fill(text, 100, initial_indent="- ", subsequent_indent="  ")


def folder_for(building: str) -> str:
    """A name that no other id gets, even on a disk that ignores case."""
    safe = re.sub(r"[^a-z0-9_-]", "_", building.lower())[:_LONGEST_NAME]
    digest = hashlib.sha256(building.encode()).hexdigest()[:10]
    return f"building-{safe}" if safe == building else f"building-{safe}.{digest}"


def _write(
    folders: dict[str, dict[str, bytes]], out: Path, inputs: Sequence[Path], overwrite: bool
) -> None:
    paths = {folder: [out / folder / it for it in names] for folder, names in folders.items()}
    for some in paths.values():
        check_destination(some, overwrite=overwrite, inputs=inputs)
    with ExitStack() as stack:
        for folder, contents in folders.items():
            scratch = stack.enter_context(staging(paths[folder], overwrite=overwrite))
            for name, content in contents.items():
                (scratch / name).write_bytes(content)
