"""Reading one table exactly: every row, and every value in its own type."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile
from zlib import error as ZlibError  # noqa: N812

import geopandas as gpd
import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from shapely.errors import GEOSException

from scalewright.errors import InputError
from scalewright.files.formats import gdal_name

# By default a gap turns a column of integers into floats, which spoils long ids.
_KEEP_INTEGERS = {"integer_object_nulls": True}
_NULLABLE = {"integer": "Int64", "boolean": "boolean"}
_DAMAGE = (
    *(OSError, ValueError, NotImplementedError, BadZipFile, ZlibError),
    *(DataSourceError, DataLayerError, GEOSException),
)


@contextmanager
def explaining_damage(path: Path) -> Iterator[None]:
    """Turn what the libraries raise on an unreadable file into an `InputError`."""
    try:
        yield
    except UnicodeDecodeError:
        raise InputError(
            f"{path} holds text that is not in the encoding it declares. Save it as UTF-8; "
            "for a Shapefile, name the true encoding, such as 1252, in its .cpg file."
        ) from None
    except _DAMAGE as error:
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"Cannot read {path}: {cause}. Check it, or export it again.") from error


def read_geoparquet(path: Path) -> gpd.GeoDataFrame:
    table = gpd.read_parquet(path.absolute(), to_pandas_kwargs=_KEEP_INTEGERS)
    is_data = table.index.name is not None and table.index.name not in table.columns
    return _with_nullable_types(table.reset_index(drop=not is_data))


def read_with_gdal(path: Path, layer: str | None, *, keep_fid: bool = False) -> pd.DataFrame:
    """A layer, with curves drawn as short segments and unclosed rings closed."""
    name = gdal_name(path)
    info = pyogrio.read_info(name, layer=layer)
    # GDAL's Arrow stream is faster, but passes on curves, which GEOS cannot hold.
    table = pyogrio.read_dataframe(name, layer=layer, on_invalid="fix", fid_as_index=True)
    fids, table = table.index, table.reset_index(drop=True)

    widened = [
        column
        for column, declared in zip(info["fields"], info["dtypes"], strict=True)
        if declared.startswith(("int", "bool")) and table[column].hasnans
    ]
    if widened:
        _, exact = pyogrio.read_arrow(name, layer=layer, columns=widened, read_geometry=False)
        table[widened] = _with_nullable_types(exact.to_pandas(**_KEEP_INTEGERS))[widened]

    # GeoJSON's whole-number ids arrive as feature ids without a column name.
    has_own_fids = info["driver"] == "GeoJSON" and not fids.equals(table.index)
    fid_column = info["fid_column"] or ("id" if has_own_fids else "")
    if keep_fid and fid_column and fid_column not in table.columns:
        table.insert(0, fid_column, fids.to_numpy())
    return table


def _with_nullable_types(table: pd.DataFrame) -> pd.DataFrame:
    for column in table.columns[table.dtypes == "object"]:
        if dtype := _NULLABLE.get(pd.api.types.infer_dtype(table[column])):
            table[column] = table[column].astype(dtype)
    return table
