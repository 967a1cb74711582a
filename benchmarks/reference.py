"""The reference data and the independent measuring tools, which are not part of the repository."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import geopandas as gpd

ROOT = Path(__file__).resolve().parents[1]
FOLDER = Path(os.environ.get("SCALEWRIGHT_REFERENCE", ROOT.parent / "shared"))
TOWNS = ("aachen", "liechtenstein", "queens", "mopti")


def town_files(name: str) -> tuple[Path, Path]:
    folder = FOLDER / "data" / "towns" / name
    return folder / "buildings.parquet", folder / "roads.parquet"


def town(name: str) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    buildings, roads = map(gpd.read_parquet, town_files(name))
    return buildings, roads


def pair(name: str, *layers: str) -> list[gpd.GeoDataFrame]:
    return [gpd.read_parquet(FOLDER / "data" / "pairs" / name / f"{it}.parquet") for it in layers]


def run_python(*arguments: object) -> Any:
    """Run Python in a process of its own, and parse the JSON that it prints."""
    command = [sys.executable, *map(str, arguments)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def tool(name: str, *arguments: object) -> Any:
    return run_python(FOLDER / "tools" / f"{name}.py", *arguments)
