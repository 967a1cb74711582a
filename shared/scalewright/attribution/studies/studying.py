"""From a model and a pair of maps to a study of what the model attends to."""

from collections.abc import Iterator

from scalewright.attribution.integrating import TOLERANCE
from scalewright.attribution.studies.cases import Cases
from scalewright.attribution.studies.findings import Study
from scalewright.attribution.studies.measuring import Bench, Tables
from scalewright.attribution.studies.parameters import StudyParameters
from scalewright.errors import InputError
from scalewright.result import Result
from scalewright.resunet.evaluation.evaluating import StagedProgress
from scalewright.resunet.evaluation.vetting import vet
from scalewright.resunet.model import ShapeModel
from scalewright.resunet.pairs import Examples, Pair
from scalewright.threads import thread_pool


def study(
    pair: Pair,
    *,
    model: ShapeModel | None = None,
    samples: int = 100,
    seed: int = 0,
    d: int = 1,
    name: str = "a pair of maps",
    progress: StagedProgress | None = None,
) -> Study:
    """Test the paper's claims on a model, and on a control with random weights.

    Args:
        pair: Of a place that the model has not learnt from, with a target at its scale.
        model: By default the shipped one.
        samples, seed, d: See `StudyParameters`.
        name: What the report calls the pair.
        progress: Called with a stage, its buildings done, and their total.
    """
    parameters = StudyParameters.parse(samples=samples, seed=seed, d=d)
    model = model or ShapeModel.load()
    notes = vet(pair, model.card)
    with thread_pool(1) as pool:
        examples = Examples.of(pair, model.card.scale, pool)
    cases = Cases(examples, model, parameters.seed)
    if not len(cases.shuffled):
        raise InputError("All these buildings are too large for the network. Give another area.")
    bench = Bench(cases, parameters)
    tables = bench.measure(progress or (lambda *_: None))
    notes = (*examples.notes, *notes, *_doubts(cases, tables, parameters.samples))
    return Study(bench, tables, name, isinstance(pair.target, Result), notes)


def _doubts(cases: Cases, tables: Tables, asked: int) -> Iterator[str]:
    count = len(cases.shuffled)
    if count < asked:
        yield f"The maps hold only {count:,} redrawn buildings, so all of them were studied."
    # A card holds no geometry, so only the count can tell.
    if any(it.buildings == count for it in cases.model.card.taught):
        yield "The model seems to have learnt from these maps. If so, its scores are too high."
    if untested := tables.samples["trained_p"].isna().sum():
        yield f"{untested:,} buildings are all boundary, so theirs could not be tested."
    errors = [it.filter(like="_error").to_numpy() for it in tables]
    if incomplete := sum((it >= TOLERANCE).sum() for it in errors):
        yield (
            f"{incomplete:,} of {sum(it.size for it in errors):,} attributions miss completeness "
            f"by {TOLERANCE:.0%} or more. They count like the others."
        )
