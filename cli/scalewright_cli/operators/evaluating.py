"""Scoring models on label files, into an HTML report."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import geopandas as gpd

from scalewright import operators
from scalewright.errors import InputError
from scalewright.files import check_destination, read_layer
from scalewright.reporting.writing import check_report_name
from scalewright_cli.inputs import by_name
from scalewright_cli.progress import showing_progress
from scalewright_cli.reports import Summary
from scalewright_cli.stages import by_stage

_TITLES = {
    "paper": "Four operators, on the {:,} buildings that stay on the map:",
    "all": "All five operators, on all {:,} buildings:",
}


def evaluate(
    labels: Sequence[Path],
    models: Sequence[Path],
    out: Path,
    *,
    urban: Path | None,
    urban_layer: str | None,
    crs: str | None,
    sample: int | None,
    workers: int,
    overwrite: bool,
) -> dict[str, Any]:
    check_report_name(out)
    check_destination([out], overwrite=overwrite, inputs=[*labels, *models, *filter(None, [urban])])
    if urban_layer and not urban:
        raise InputError("--urban-layer names a layer of a file. Give that file with --urban.")
    run = operators.evaluate

    with showing_progress() as progress:
        progress.begin("Reading")
        loaded = {name: operators.OperatorModel.load(it) for name, it in by_name(models).items()}
        evaluation = run(
            {name: operators.read_labels(path, crs=crs) for name, path in by_name(labels).items()},
            loaded,
            urban=_read_urban(urban, urban_layer, crs) if urban else None,
            sample=sample,
            workers=workers,
            progress=by_stage(progress),
        )
        progress.begin("Writing")
        evaluation.write_report(out, overwrite=overwrite)
    return evaluation.summary() | {"files": [str(out)]}


def describe(summary: Summary) -> Iterator[str]:
    width = max(map(len, summary["models"]))
    for key, protocol in summary["protocols"].items():
        yield _TITLES[key].format(protocol["buildings"])
        for name, it in protocol["models"].items():
            mcc = "undefined" if it["mean_mcc"] is None else f"{it['mean_mcc']:z5.2f}"
            yield f"  {name:<{width}}  mean MCC {mcc}, errors {it['errors']:,}"


def _read_urban(path: Path, layer: str | None, crs: str | None) -> gpd.GeoDataFrame:
    # Only in a barrier's role is no layer chosen for being called buildings or roads.
    try:
        return read_layer(path, "barrier", layer=layer, crs=crs)
    except InputError as error:
        advice = "the barrier with FILE:LAYER=WIDTH_MM", "the urban land with --urban-layer"
        raise InputError(str(error).replace(*advice)) from None
