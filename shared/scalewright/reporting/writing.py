"""Putting a report in its file."""

from os import PathLike
from pathlib import Path

from scalewright.errors import OutputError
from scalewright.files.destination import staging


def check_report_name(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise OutputError(f"The report is an HTML file, so {path} must end in .html.")


def write_page(page: str, path: str | PathLike[str], *, overwrite: bool) -> None:
    path = Path(path)
    check_report_name(path)
    with staging([path], overwrite=overwrite) as folder:
        # A file's name may hold bytes that are no text.
        (folder / path.name).write_text(page, "utf-8", "replace")
