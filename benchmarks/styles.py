"""Closing the loop: learn a style from two maps alone, and steer the default engine into it."""

import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

import scalewright
from benchmarks import reference, taught
from scalewright import Specification
from scalewright.operators import OperatorModel, label, train
from scalewright.operators.scores import matthews_by_label

STYLES = {"merging": {"merge_distance": 0.2}, "typifying": {"merge_touching": False}}
SCALES = (25_000, 50_000)
TRAINING_TOWNS = ("aachen", "queens", "liechtenstein")
UNSEEN_TOWNS = ("rodez", "mopti")
EPOCHS = 10


def specification_of(town: str, style: str) -> Specification:
    roads = taught.specification_of(town).roads.model_dump()
    return Specification.default(roads=roads, aggregation=STYLES[style])


def model_of(style: str, scale: int) -> OperatorModel:
    def make(checkpoints: Path) -> OperatorModel:
        labels = {}
        for town in TRAINING_TOWNS:
            (buildings, roads), rules = reference.town(town), specification_of(town, style)
            drawn = scalewright.generalise(buildings, roads=roads, scale=scale, specification=rules)
            # Outlines alone: no ids, no lineage and no specification.
            labels[town] = label(buildings, drawn.buildings[["geometry"]], roads=roads, scale=scale)
        return train(labels, epochs=EPOCHS, checkpoints=checkpoints, progress=taught.print_rounds)

    return taught.trained(f"{style}-{scale}", make)


def closing_the_loop(scratch: Path) -> Iterator[dict[str, object]]:
    for style, scale, town in product(STYLES, SCALES, UNSEEN_TOWNS):
        yield _steered(style, scale, town)


def _steered(style: str, scale: int, town: str) -> dict[str, object]:
    (buildings, roads), model = reference.town(town), model_of(style, scale)
    default = {"roads": roads, "scale": scale, "specification": taught.specification_of(town)}

    def drawn(**given: object) -> tuple[scalewright.Result, np.ndarray, float]:
        started = time.process_time()
        result = scalewright.generalise(buildings, **default | given)
        seconds = time.process_time() - started
        return result, label(buildings, result, scale=scale).truth(), seconds

    _, wanted, _ = drawn(specification=specification_of(town, style))
    (_, plain, plain_s), (result, steered, steered_s) = drawn(), drawn(operator_model=model)
    before, after = (_mean_mcc(wanted, applied) for applied in (plain, steered))
    return {
        "style": style,
        "scale": f"1:{scale:,}",
        "town": town,
        "default": f"{before:.2f}",
        "steered": f"{after:.2f}",
        "gap closed": f"{(after - before) / (1 - before):.0%}",
        "faults": len(scalewright.check(result.buildings, **default)),
        "time over the default's": round(steered_s / plain_s, 1),
    }


def _mean_mcc(wanted: np.ndarray, applied: np.ndarray) -> float:
    scores = matthews_by_label(wanted, applied == 1).values()
    return float(np.mean([score for score in scores if score is not None]))
