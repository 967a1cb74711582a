"""Legibility and fidelity, by tools that share no code with the product."""

from collections.abc import Iterator
from pathlib import Path

import geopandas as gpd

import scalewright
from benchmarks import reference
from scalewright.generalisation.reshaping import Shaper

SCALES = (10_000, 25_000, 50_000)
FIGURES = (
    *("invalid", "legible", "represented", "invented", "ink_ratio", "stray_ink", "density_r"),
    *("aligned", "square", "large_iou", "large_lost", "courtyards_kept"),
)


def judged(
    town: str, scale: int, scratch: Path, model: Shaper | None = None
) -> dict[str, float | None]:
    (buildings, roads), (source, road_file) = reference.town(town), reference.town_files(town)
    result = scalewright.generalise(buildings, roads=roads, scale=scale, shape_model=model)
    result.buildings.to_parquet(out := scratch / "map.parquet")
    figures = reference.tool("judge", source, out, "--scale", scale, "--roads", road_file)
    return {key: figures[key] for key in FIGURES}


def towns(scratch: Path) -> Iterator[dict[str, object]]:
    for scale in SCALES:
        for town in reference.TOWNS:
            yield {"town": town, "scale": f"1:{scale:,}", **judged(town, scale, scratch)}


def simplification(scratch: Path) -> Iterator[dict[str, object]]:
    pair = reference.FOLDER / "data" / "pairs" / "stuttgart_5k_10k" / "valid"
    specification = scalewright.Specification.load(reference.ROOT / "examples" / "stuttgart.toml")
    source = gpd.read_parquet(pair / "source.parquet")
    simplified = scalewright.simplify(source, scale=10_000, specification=specification)
    simplified.to_parquet(out := scratch / "simplified.parquet")
    for name, file in (("unchanged", pair / "source.parquet"), ("Scalewright", out)):
        yield {"method": name} | reference.tool("score_pairs", pair / "target.parquet", file)


def agency_map(scratch: Path) -> Iterator[dict[str, object]]:
    """IGN's own 1:25,000 map beside ours, made with the default sizes and with estimated ones."""
    pair = reference.FOLDER / "data" / "pairs" / "ign_15k_25k"
    source, roads, target = (
        gpd.read_parquet(pair / f"{it}.parquet") for it in ("source", "roads", "target")
    )
    fitted = scalewright.Specification.load(reference.ROOT / "examples" / "ign_25k.toml")
    default = scalewright.Specification.default(roads=fitted.roads.model_dump())
    maps = {"source": source, "IGN": target} | {
        name: scalewright.generalise(source, roads=roads, scale=25_000, specification=it).buildings
        for name, it in (("default sizes", default), ("ign_25k.toml", fitted))
    }
    for name, buildings in maps.items():
        buildings.to_parquet(out := scratch / "map.parquet")
        yield {
            "map": name,
            "buildings": len(buildings),
            "ink": round(buildings.area.sum() / source.area.sum(), 2),
            "smallest, m²": round(buildings.area.min()),
            "IoU with IGN": reference.tool("score_pairs", pair / "target.parquet", out)["iou"],
        }
