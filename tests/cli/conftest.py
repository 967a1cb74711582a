import subprocess
import sys

import geopandas as gpd
import pytest
import shapely

X, Y = 500_000, 6_672_000


@pytest.fixture
def scalewright(tmp_path):
    """Runs the command in its own process, in an empty folder."""

    def run(*arguments):
        command = [sys.executable, "-m", "scalewright_cli", *map(str, arguments)]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


@pytest.fixture
def street(tmp_path):
    """town.gpkg: houses too small for 1:25,000 and too near their road, and a railway."""
    houses = gpd.GeoDataFrame(
        {"ref": [f"[bold]{number}" for number in range(8)]},
        geometry=[shapely.box(X + x, Y + 5, X + x + 8, Y + 13) for x in range(0, 240, 30)],
        crs=3067,
    )
    houses.to_file(tmp_path / "town.gpkg", layer="houses")
    for layer, y in (("streets", Y), ("rail", Y + 60)):
        line = shapely.LineString([(X - 100, y), (X + 400, y)])
        features = gpd.GeoDataFrame({"highway": ["residential"]}, geometry=[line], crs=3067)
        features.to_file(tmp_path / "town.gpkg", layer=layer)
    return houses
