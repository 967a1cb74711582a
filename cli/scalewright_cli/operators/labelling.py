"""The work behind `operators label`."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scalewright.files import check_destination, check_table_fits
from scalewright.operators import labelling
from scalewright.operators.label_files import label_paths, write_labels
from scalewright.operators.parameters import LabelParameters
from scalewright_cli.inputs import InputFiles
from scalewright_cli.pair_files import PairFiles
from scalewright_cli.progress import showing_progress
from scalewright_cli.reports import Summary


def label(
    files: InputFiles,
    target: Path,
    target_layer: str | None,
    parameters: LabelParameters,
    out: Path,
    *,
    overwrite: bool,
) -> dict[str, Any]:
    outputs = label_paths(out)
    maps = PairFiles(files, target, target_layer, **parameters.model_dump(exclude={"scale"}))
    check_destination(outputs, overwrite=overwrite, inputs=maps.paths())

    with showing_progress() as progress:
        progress.begin("Reading")
        pair = maps.read()
        check_table_fits(out, pair.source.crs)

        progress.begin("Matching")
        started = time.perf_counter()
        labels = labelling.label(
            pair.source,
            pair.target,
            roads=pair.roads,
            barriers=pair.barriers,
            specification=pair.specification,
            **dict(parameters),
        )
        seconds = time.perf_counter() - started

        progress.begin("Writing")
        write_labels(labels, out, overwrite=overwrite)
    return labels.summary() | {"seconds": round(seconds, 3), "files": list(map(str, outputs))}


def describe(summary: Summary) -> Iterator[str]:
    yield (
        f"Labelled {summary['sources'] - summary['unknown']:,} of {summary['sources']:,} "
        f"buildings for 1:{summary['scale']:,}, in {summary['seconds']:.1f} s."
    )
    for heading in ("operators", "relations", "origins"):
        counts = [f"{name} {count:,}" for name, count in summary[heading].items()]
        yield f"  {heading.capitalize():<11} {', '.join(counts)}"
