"""Matching two maps by geometry alone, judged by their keys and by the engine's own lineage."""

import time
from collections.abc import Iterator
from pathlib import Path

import geopandas as gpd
import pandas as pd

import scalewright
from benchmarks import reference
from scalewright.lineage import LABELS
from scalewright.operators import Labels, label
from scalewright.operators.scores import matthews_by_label

SCALES = (25_000, 50_000)
STYLES = {"default": {}, "merging": {"merge_distance": 0.2}, "typifying": {"merge_touching": False}}

Row = dict[str, object]


def matching(scratch: Path) -> Iterator[Row]:
    """Under each operator: for an agency's map the count, and for the engine's the MCC."""
    yield from agency_pairs()
    for town in reference.TOWNS:
        yield from engine_maps(town)


def agency_pairs() -> Iterator[Row]:
    source, target, roads = reference.pair("ign_15k_25k", "source", "target", "roads")
    specification = scalewright.Specification.load(reference.ROOT / "examples" / "ign_25k.toml")
    given = {"roads": roads, "specification": specification}
    yield _against_keys("IGN", source, target, "source_id", scale=25_000, **given)
    source, *targets = reference.pair("finland_50k", "source", "target", "target_100k")
    for target, scale in zip(targets, (50_000, 100_000), strict=True):
        yield _against_keys("Finland", source, target, "id", scale=scale)


def engine_maps(town: str) -> Iterator[Row]:
    buildings, roads = reference.town(town)
    for scale in SCALES:
        for style, settings in STYLES.items():
            specification = scalewright.Specification.default(aggregation=settings)
            given = {"roads": roads, "scale": scale}
            result = scalewright.generalise(buildings, specification=specification, **given)
            # The matcher is not told the style.
            labels, speed = _by_geometry(buildings, result.buildings, **given)
            truth = label(buildings, result, **given).truth()
            scores = matthews_by_label(truth, labels.truth() == 1)
            rounded = {name: it and round(it, 2) for name, it in scores.items()}
            yield _row(f"{town}, {style}", labels, rounded, speed)


def keyed_links_found(labels: Labels, target: gpd.GeoDataFrame, key: str) -> tuple[int, int, int]:
    """How many links the key gives, how many of them the labels have, and how many others these
    have to the same targets.
    """
    table = labels.buildings
    ids = table["source_id"].astype("str")
    links = pd.DataFrame({"source": ids, "target": table["target_ids"].str.split("; ")})
    found = set(links.explode("target").itertuples(index=False, name=None))
    keyed = target[target[key].astype("str").isin(ids)]
    wanted, names = set(zip(keyed[key].astype("str"), keyed["id"], strict=True)), set(keyed["id"])
    return len(wanted), len(wanted & found), sum(name in names for _, name in found - wanted)


def _against_keys(
    name: str, source: gpd.GeoDataFrame, target: gpd.GeoDataFrame, key: str, **given: object
) -> Row:
    _by_geometry(source, target, **given)  # loads the kernels
    labels, speed = _by_geometry(source, target, **given)
    keyed, found, others = keyed_links_found(labels, target, key)
    row = _row(name, labels, labels.summary()["operators"], speed)
    return row | {"keyed links found": f"{found} of {keyed}", "other links to those": others}


def _by_geometry(
    source: gpd.GeoDataFrame, target: gpd.GeoDataFrame, **given: object
) -> tuple[Labels, float]:
    started = time.process_time()
    labels = label(source, target, use_keys=False, **given)
    return labels, len(source) / (time.process_time() - started)


def _row(name: str, labels: Labels, figures: Row, speed: float) -> Row:
    return {
        "map": name,
        "scale": f"1:{labels.scale:,}",
        "sources": len(labels.buildings),
        "unknown": labels.summary()["unknown"],
        "keyed links found": None,
        "other links to those": None,
        **{operator: figures[operator] for operator in LABELS},
        "sources a CPU second": f"{round(speed, -3):,.0f}",
    }
