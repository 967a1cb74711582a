"""Integrated gradients against plain Captum, and the time that the `explain` command takes."""

import sys
import time
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path
from subprocess import DEVNULL, run
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from captum.attr import IntegratedGradients

from benchmarks import reference
from scalewright.attribution.integrating import TOLERANCE, completeness_error
from scalewright.attribution.parameters import ExplainParameters
from scalewright.attribution.shapes.gradients import BASELINES, Attributor, part_around
from scalewright.attribution.shapes.targets import target_of
from scalewright.generalisation.survey import survey_of
from scalewright.parameters import GeneraliseParameters
from scalewright.resunet.architecture import PATCH, RIM, STRIDE
from scalewright.resunet.model import ShapeModel
from scalewright.resunet.network import network_of
from scalewright.threads import thread_pool

BUILDINGS = 6
# Captum's step counts. Its error does not fall steadily: a few steps may add up by luck, and yet
# be far from the converged attribution. So it is timed at the first count that is complete, and
# at the first that also correlates with the converged attribution as ours must.
LADDER = (4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512)
CONVERGED_STEPS = 200
LEAST_CORRELATION = 0.99


class Case(NamedTuple):
    inputs: np.ndarray  # the served window
    target: np.ndarray
    patch: np.ndarray  # the same ground, and more all round
    window: tuple[slice, slice]  # within the patch


def cases_of(model: ShapeModel, buildings) -> Iterator[Case]:
    """Buildings at random, of those that fit in a patch."""
    with thread_pool(1) as pool:
        survey = survey_of(buildings, GeneraliseParameters.parse(scale=model.card.scale), pool)
    ground = model.ground_of(survey)
    for footprint in np.random.default_rng(0).permutation(ground.drawable):
        view = ground.view(footprint)
        if max(shape := view.grid.shape) > PATCH:
            continue
        row, column = ((PATCH - side) // 2 // STRIDE * STRIDE for side in shape)
        corner = view.grid.to_crs(np.array(-complex(column, row)))
        grid = view.grid._replace(origin=complex(corner), shape=(PATCH, PATCH))
        own, *others = survey.footprints.polygons[[footprint, *ground.neighbours(footprint, grid)]]
        around = sum(map(grid.cover, others), np.zeros(grid.shape, np.float32)).clip(max=1)
        target = target_of(view, model.probabilities([view])[0], ExplainParameters()).mask
        window = slice(row, row + shape[0]), slice(column, column + shape[1])
        yield Case(view.inputs, target, np.stack([grid.cover(own), around]), window)


def plain_captum(network, inputs, target, baseline, steps, batch=1) -> np.ndarray:
    """On a CPU, a patch at a time is its quickest."""
    weights, ends = torch.tensor(target[RIM:-RIM, RIM:-RIM]), torch.tensor(inputs[None])
    method = IntegratedGradients(lambda it: (network(it)[:, 0].sigmoid() * weights).sum((1, 2)))
    return method.attribute(ends, baseline, n_steps=steps, internal_batch_size=batch)[0].numpy()


def compared(network, attributor: Attributor, case: Case, baseline: float) -> Iterator[dict]:
    started = time.process_time()
    ours = attributor.attribute(case.inputs, case.target, baseline)
    seconds = time.process_time() - started

    # Neither Captum's search nor the converged answer is timed, so both may use the crop.
    field = part_around(case.target, RIM, STRIDE)
    cropped = partial(plain_captum, network, case.inputs[:, *field], case.target[field], baseline)
    converged = cropped(CONVERGED_STEPS, batch=4)
    target, placed = np.zeros_like(case.patch[0]), np.zeros_like(case.patch)
    target[case.window], placed[:, *case.window] = case.target, ours.values

    def error_of(values: np.ndarray) -> float:
        return completeness_error(float(values.sum(dtype=float)), ours.value, ours.baseline_value)

    tried = cache(partial(cropped, batch=4))
    complete = partial(filter, lambda steps: error_of(tried(steps)) < TOLERANCE, LADDER)

    @cache
    def timed(steps: int) -> dict:
        started = time.process_time()
        theirs = plain_captum(network, case.patch, target, baseline, steps)
        return {
            "captum_seconds": time.process_time() - started,
            "seconds": seconds,
            "captum_steps": steps,
            "steps": ours.steps,
            "captum_error": error_of(theirs),
            "error": ours.error,
            "correlation": correlation(placed, theirs),
            "captum_with_converged": correlation(theirs[:, *case.window][:, *field], converged),
            "with_converged": correlation(ours.values[:, *field], converged),
        }

    right = (it for it in complete() if correlation(tried(it), converged) >= LEAST_CORRELATION)
    for rule, counts in (("complete", complete()), ("complete and converged", right)):
        yield {"captum": rule} | timed(next(counts, LADDER[-1]))


def summed_up(each: pd.DataFrame) -> dict:
    ratios = each["captum_seconds"] / each["seconds"]
    figures = {
        "times_captum": each["captum_seconds"].sum() / each["seconds"].sum(),
        "median_times": ratios.median(),
        **each[["seconds", "steps", "captum_steps", "correlation"]].mean(),
        **each[["error", "captum_error"]].max().add_prefix("worst_"),
        **each[["correlation", "with_converged", "captum_with_converged"]]
        .min()
        .add_prefix("least_"),
    }
    return {name: round(float(it), 1 if it > 2 else 3) for name, it in figures.items()}


def correlation(these: np.ndarray, those: np.ndarray) -> float:
    return float(np.corrcoef(these.ravel(), those.ravel())[0, 1])


def integrated_gradients(scratch: Path) -> Iterator[dict]:
    """The whole predicted building, with the shipped model, on one core."""
    model, threads = ShapeModel.load(), torch.get_num_threads()
    network = network_of(model.card.architecture, model.tensors)
    attributor = Attributor(network, model.card.architecture)
    places = {
        "stuttgart": reference.pair("stuttgart_5k_10k/valid", "source")[0],
        "rodez": reference.town("rodez")[0],
    }
    torch.set_num_threads(1)
    for place, buildings in places.items():
        cases = list(islice(cases_of(model, buildings), BUILDINGS))
        attributor.attribute(cases[0].inputs, cases[0].target, 0.0)
        for baseline in BASELINES:
            rows = [row for it in cases for row in compared(network, attributor, it, baseline)]
            for rule, each in pd.DataFrame(rows).groupby("captum"):
                yield {"place": place, "baseline": baseline, "captum": rule} | summed_up(each)
    torch.set_num_threads(threads)


def explain_command(scratch: Path) -> Iterator[dict]:
    """From the start of the process to the last file."""
    for town, count in (("rodez", 1), ("rodez", 10), ("mopti", 1)):
        buildings, roads = reference.town_files(town)
        ids = pd.read_parquet(buildings, columns=["id"])["id"]
        asked = [f"--building={it}" for it in ids.sample(count, random_state=0)]
        arguments = [buildings, scratch / f"explained-{town}-{count}", "--roads", roads, *asked]
        started = time.perf_counter()
        command = [sys.executable, "-m", "scalewright_cli", "explain", *arguments]
        run(command, stdout=DEVNULL, stderr=DEVNULL, check=True)
        seconds = round(time.perf_counter() - started, 1)
        yield {"town": town, "buildings": len(ids), "explained": count, "seconds": seconds}
