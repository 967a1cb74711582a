"""The paper's study of the shipped ResU-Net, on two places that it has not learnt from."""

import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import shape_shipping
from scalewright import attribution, resunet


def stuttgart(scratch: Path) -> Iterator[dict]:
    return _studied(shape_shipping.stuttgart("valid"))


def rodez(scratch: Path) -> Iterator[dict]:
    """Its target is engine-made. Stuttgart's has no merged building and no courtyard."""
    return _studied(shape_shipping.engine_made("rodez"))


def _studied(pair: resunet.Pair) -> Iterator[dict]:
    began = time.process_time()
    found = attribution.study(pair).summary()
    seconds = time.process_time() - began
    for finding, value in (*_headlines(found), ("CPU seconds", f"{seconds:.0f}")):
        yield {"finding": finding, "value": value}


def _headlines(found: dict) -> Iterator[tuple[str, str]]:
    for it in found["conclusions"].values():
        yield it["claim"], f"{it['verdict'].capitalize()}. {it['text']}"
    for name, it in found["boundaries"].items():
        yield f"Significance, {name}", "/".join(map(str, it["marks"].values()))
    for name, it in found["completeness"].items():
        yield f"Complete, {name}", "{complete} of {attributions}".format_map(it)
