"""Legibility and fidelity, by tools that share no code with the product."""

from collections.abc import Iterator
from pathlib import Path

import geopandas as gpd

import scalewright
from benchmarks import reference

SCALES = (10_000, 25_000, 50_000)
FIGURES = (
    *("invalid", "legible", "represented", "invented", "ink_ratio", "stray_ink", "density_r"),
    *("aligned", "square", "large_iou", "large_lost", "courtyards_kept"),
)


def towns(scratch: Path) -> Iterator[dict[str, object]]:
    for scale in SCALES:
        for name in reference.TOWNS:
            (buildings, roads), (source, road_file) = reference.town(name), reference.town_files(name)
            result = scalewright.generalise(buildings, roads=roads, scale=scale)
            result.buildings.to_parquet(out := scratch / "map.parquet")
            figures = reference.tool("judge", source, out, "--scale", scale, "--roads", road_file)
            yield {"town": name, "scale": f"1:{scale:,}"} | {key: figures[key] for key in FIGURES}


def simplification(scratch: Path) -> Iterator[dict[str, object]]:
    pair = reference.FOLDER / "data" / "pairs" / "stuttgart_5k_10k" / "valid"
    specification = scalewright.Specification.load(reference.ROOT / "examples" / "stuttgart.toml")
    source = gpd.read_parquet(pair / "source.parquet")
    simplified = scalewright.simplify(source, scale=10_000, specification=specification)
    simplified.to_parquet(out := scratch / "simplified.parquet")
    for name, file in (("unchanged", pair / "source.parquet"), ("Scalewright", out)):
        yield {"method": name} | reference.tool("score_pairs", pair / "target.parquet", file)
