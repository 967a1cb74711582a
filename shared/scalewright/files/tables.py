"""Writing a row for each building, in order, for a GIS or a spreadsheet."""

from pathlib import Path

import geopandas as gpd
import pandas as pd
from pyproj import CRS

from scalewright.errors import OutputError
from scalewright.files.attributes import frame_of, plain
from scalewright.files.destination import staging
from scalewright.files.formats import WRITABLE, format_by_name, output_format
from scalewright.files.table_stream import stream_of
from scalewright.files.writing import check_crs_fits, write_in_place

# A spreadsheet runs a cell that begins so, unless it is a plain number.
FORMULA = r"\s*[=+\-@]|[\t\r]"
_NEGATIVE = r"-\d+(\.\d+)?"


def is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def check_table_name(path: str | Path) -> None:
    """Raise `OutputError` unless `write_table` knows the format. Call it before long work."""
    path = Path(path)
    if is_csv(path):
        return
    if format_by_name(path) not in WRITABLE:
        formats = ", ".join(map(str, WRITABLE))
        raise OutputError(f"Cannot write {path}. The formats are {formats}, CSV (.csv).")
    output_format(path)


def check_table_fits(path: str | Path, crs: CRS | None) -> None:
    """As `check_table_name`, and also if the format would lose the CRS."""
    check_table_name(path)
    if not is_csv(Path(path)):
        check_crs_fits(Path(path), crs)


def write_table(
    table: gpd.GeoDataFrame, path: str | Path, *, layer: str, overwrite: bool = False
) -> None:
    """Write one file, atomically. A CSV file has no geometry."""
    path = Path(path)
    check_table_fits(path, table.crs)
    with staging([path], overwrite=overwrite) as folder:
        if is_csv(path):
            _write_csv(pd.DataFrame(table).drop(columns=table.geometry.name), folder / path.name)
        else:
            write_in_place(stream_of(table), folder / path.name, layer, keeps_order=True)


def _write_csv(attributes: pd.DataFrame, path: Path) -> None:
    table = frame_of(plain(attributes))
    for name in table.select_dtypes("str"):
        text = table[name]
        table[name] = text.mask(
            text.str.match(FORMULA) & ~text.str.fullmatch(_NEGATIVE), "'" + text
        )
    # Without the byte order mark, Excel takes the text for the system's own encoding.
    table.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n")
