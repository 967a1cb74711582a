"""The work behind `operators label`."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import geopandas as gpd

from scalewright.files import (
    check_destination,
    check_table_fits,
    is_result,
    read_layer,
    read_result,
    result_paths,
)
from scalewright.operators import labelling
from scalewright.operators.label_files import label_paths, write_labels
from scalewright.operators.parameters import LabelParameters
from scalewright.result import Result
from scalewright_cli.inputs import InputFiles
from scalewright_cli.progress import mention_compiling, showing_progress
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
    check_destination(outputs, overwrite=overwrite, inputs=[*files.paths(), target])
    if is_ours := target_layer in (None, "buildings") and is_result(target):
        check_destination(outputs, overwrite=overwrite, inputs=result_paths(target))

    with showing_progress() as progress:
        progress.begin("Reading")
        inputs = files.read(parameters.id_column)
        check_table_fits(out, inputs.buildings.crs)
        drawn: gpd.GeoDataFrame | Result = (
            read_result(target)
            if is_ours
            else read_layer(
                target, "target", layer=target_layer, crs=files.crs, id_column=parameters.key
            )
        )

        if not (is_ours and parameters.use_keys):
            mention_compiling("scalewright.matching.measuring")
        progress.begin("Matching")
        started = time.perf_counter()
        labels = labelling.label(
            inputs.buildings,
            drawn,
            roads=inputs.roads,
            barriers=inputs.barriers,
            specification=inputs.specification if files.specification else None,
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
