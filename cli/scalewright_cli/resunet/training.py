"""The `resunet train` command."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scalewright import resunet
from scalewright.errors import InputError
from scalewright.resunet.parameters import TrainParameters
from scalewright_cli.pair_files import PairFiles
from scalewright_cli.reports import Summary
from scalewright_cli.training_runs import training_run


def train(
    maps: Sequence[PairFiles],
    scale: int,
    parameters: TrainParameters,
    start_file: Path | None,
    out: Path,
    *,
    workers: int,
    overwrite: bool,
) -> dict[str, Any]:
    inputs = [*(path for it in maps for path in it.paths()), *filter(None, [start_file])]
    named = _by_name(maps)
    with training_run(out, inputs, overwrite=overwrite) as run:
        start = resunet.ShapeModel.load(start_file) if start_file else None
        pairs = {name: it.read() for name, it in named.items()}
        model = resunet.train(
            pairs, scale=scale, **dict(parameters), start_from=start, workers=workers, **run.begin()
        )
        model.save(out, overwrite=overwrite)

    card = model.card
    lacks = {"merged building": "merged", "courtyard": "with_holes"}
    notes = [
        f"The maps hold no {what}, so the model has learnt nothing of those from them."
        for what, field in lacks.items()
        if not any(getattr(it, field) for it in card.taught)
    ]
    return card.model_dump(mode="json", exclude={"history", "started_from"}) | {
        "validation_loss": min(it.validation_loss for it in card.history),
        "notes": notes,
        "files": [str(out)],
    }


def describe(summary: Summary) -> Iterator[str]:
    yield (
        f"Trained a ResU-Net of width {summary['architecture']['width']} for "
        f"1:{summary['scale']:,}, on {summary['trained_on'].upper()}, in "
        f"{summary['cpu_seconds']:.0f} s of processor time."
    )
    for it in summary["taught"]:
        yield (
            f"  {it['name']}{' (engine-made)' * it['is_engine_made']}: {it['buildings']:,} "
            f"buildings, {it['merged']:,} merged, {it['with_holes']:,} with a courtyard"
        )
    yield "To score it, run `scalewright resunet evaluate` on another area."


def _by_name(maps: Sequence[PairFiles]) -> dict[str, PairFiles]:
    """Each pair by its files' names, or by their paths where names repeat."""
    for names in (
        [it.name for it in maps],
        [f"{it.source.buildings} to {it.target}" for it in maps],
    ):
        if len(set(names)) == len(maps):
            return dict(zip(names, maps, strict=True))
    raise InputError("A pair of maps is named twice. Give each once.")
