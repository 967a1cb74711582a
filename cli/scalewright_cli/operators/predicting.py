"""The `operators predict` command."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scalewright.files import check_destination, check_table_name, write_table
from scalewright.operators import predicting
from scalewright.operators.model import OperatorModel
from scalewright.operators.parameters import PredictParameters
from scalewright_cli.inputs import InputFiles
from scalewright_cli.progress import mention_compiling, showing_progress
from scalewright_cli.reports import Summary


def predict(
    files: InputFiles,
    parameters: PredictParameters,
    model_file: Path,
    out: Path,
    *,
    workers: int,
    overwrite: bool,
) -> dict[str, Any]:
    check_table_name(out)
    check_destination([out], overwrite=overwrite, inputs=[*files.paths(), model_file])
    model = OperatorModel.load(model_file)

    with showing_progress() as progress:
        progress.begin("Reading")
        inputs = files.read(parameters.id_column)

        if model.card.parameters.kind == "block":
            mention_compiling("scalewright.operators.block.describing")
        progress.begin("Predicting")
        started = time.perf_counter()
        table = predicting.predict(
            **inputs._asdict(),
            **dict(parameters),
            model=model,
            workers=workers,
        )
        seconds = time.perf_counter() - started

        progress.begin("Writing")
        write_table(table, out, layer="predictions", overwrite=overwrite)
    return {
        "scale": parameters.scale,
        "buildings": len(table),
        "operators": {name: int(table[name].sum()) for name in model.card.thresholds},
        **table.attrs,
        "seconds": round(seconds, 3),
        "files": [str(out)],
    }


def describe(summary: Summary) -> Iterator[str]:
    yield (
        f"Predicted the operators of {summary['buildings']:,} buildings at 1:{summary['scale']:,}, "
        f"on {summary['device'].upper()}, in {summary['seconds']:.1f} s."
    )
    yield from (f"  {name:<13} {count:>9,}" for name, count in summary["operators"].items())
