"""The styles with which QGIS opens a result's GeoPackage."""

from collections.abc import Mapping
from importlib.resources import files

import pandas as pd


def layer_styles(geometry_columns: Mapping[str, str]) -> pd.DataFrame:
    """QGIS's `layer_styles` table, given the name of each layer's geometry column."""
    return pd.DataFrame(
        {
            "f_table_catalog": "",
            "f_table_schema": "",
            "f_table_name": layer,
            "f_geometry_column": column,
            "styleName": layer,
            "styleQML": (files(__package__) / "qml" / f"{layer}.qml").read_text(encoding="utf-8"),
            "styleSLD": "",
            "useAsDefault": True,
            "description": "Scalewright's default style",
            "owner": "",
            "ui": "",
            "update_time": pd.Timestamp.now("UTC"),
        }
        for layer, column in geometry_columns.items()
    )
