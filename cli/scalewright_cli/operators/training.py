"""The `operators train` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scalewright.operators import training
from scalewright.operators.label_files import read_labels
from scalewright.operators.model import OperatorModel
from scalewright.operators.parameters import TrainParameters
from scalewright.parameters import SHIPPED
from scalewright_cli.inputs import by_name
from scalewright_cli.reports import Summary
from scalewright_cli.training_runs import training_run

_FEW_BUILDINGS = 5_000


def train(
    label_files: list[Path],
    parameters: TrainParameters,
    start_files: list[Path],
    out: Path,
    *,
    workers: int,
    overwrite: bool,
) -> dict[str, Any]:
    with training_run(out, [*label_files, *start_files], overwrite=overwrite) as run:
        starts = [OperatorModel.load(path) for path in start_files]
        labels = {name: read_labels(path) for name, path in by_name(label_files).items()}
        model = training.train(
            labels, **dict(parameters), start_from=starts, workers=workers, **run.begin()
        )
        model.save(out, overwrite=overwrite)

    count = sum(len(it.buildings) for it in labels.values())
    notes = [f"{name}: {note}" for name, it in labels.items() for note in it.notes]
    if count < _FEW_BUILDINGS and parameters.kind == "block" and not starts:
        notes.append(f"On so few buildings, --start-from {SHIPPED} usually gives a better model.")
    card = model.card.model_dump(mode="json", exclude={"history", "started_from"})
    return card | {"buildings": count, "notes": notes, "files": [str(out)]}


def describe(summary: Summary) -> Iterator[str]:
    yield (
        f"Trained a {summary['parameters']['kind']} model on {summary['buildings']:,} buildings, "
        f"on {summary['trained_on'].upper()}, in {summary['cpu_seconds']:.0f} s of processor time."
    )
    yield "Matthews correlation on the blocks that were held back:"
    for name, score in summary["validation_mcc"].items():
        yield f"  {name:<13} {'(all labels alike)' if score is None else f'{score:.2f}'}"
