"""Whole towns, measured by the independent tools. Skipped where those are absent."""

import geopandas as gpd
import pytest

import scalewright
from benchmarks import quality, reference
from tests.support import assert_accounted_for

pytestmark = pytest.mark.skipif(
    not (reference.FOLDER / "data").is_dir(), reason="needs the reference data; see docs/figures.md"
)

# The lowest and highest value allowed at 1:10,000, 1:25,000 and 1:50,000.
FLOORS = {
    "invalid": [(0, 0)] * 3,
    "legible": [(0.999, 1)] * 3,
    "represented": [(0.999, 1), (0.995, 1), (0.99, 1)],
    "invented": [(0, 0.002)] * 3,
    "ink_ratio": [(0.92, 1.1), (0.85, 1.25), (0.7, 1.5)],
    "stray_ink": [(0, 0.01), (0, 0.02), (0, 1)],
    "density_r": [(0.99, 1), (0.97, 1), (0.94, 1)],
    "aligned": [(0.9, 1), (0.9, 1), (0.88, 1)],
    "square": [(0.9, 1), (0.9, 1), (0.88, 1)],
    "large_iou": [(0.88, 1), (0.82, 1), (0.75, 1)],
    "large_lost": [(0, 0.002), (0, 0.002), (0, 0.02)],
    "courtyards_kept": [(0.95, 1), (0.9, 1), (0, 1)],
}


@pytest.mark.parametrize("scale", quality.SCALES)
@pytest.mark.parametrize("town", reference.TOWNS)
def test_a_town_meets_every_floor(town, scale, tmp_path):
    figures = quality.judged(town, scale, tmp_path)
    for name, bounds in FLOORS.items():
        low, high = bounds[quality.SCALES.index(scale)]
        assert figures[name] is None or low <= figures[name] <= high, name


def test_simplification_matches_the_stuttgart_map(tmp_path):
    _, ours = quality.simplification(tmp_path)
    assert ours["iou"] > 0.99
    assert ours["biou"] > 0.9


@pytest.mark.parametrize(
    ("folder", "buildings", "example"),
    [
        ("towns/rodez", "buildings", "bdtopo"),
        ("towns/alpe_dhuez", "buildings", "eurosdr"),
        ("pairs/ign_15k_25k", "source", "ign_25k"),
    ],
)
def test_an_agency_s_data_runs_from_its_example(folder, buildings, example):
    source, roads = (
        gpd.read_parquet(reference.FOLDER / "data" / folder / f"{it}.parquet")
        for it in (buildings, "roads")
    )
    specification = scalewright.Specification.load(reference.ROOT / "examples" / f"{example}.toml")
    result = scalewright.generalise(source, roads=roads, scale=25_000, specification=specification)
    assert_accounted_for(result, len(source))
    assert not result.notes
    assert set(result.conflicts["cause"]) <= {"protected"}
