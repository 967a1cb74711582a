"""The `resunet evaluate` command."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from scalewright import resunet
from scalewright.files import check_destination, check_table_fits, check_table_name, write_table
from scalewright.resunet.evaluation.parameters import ScoreParameters
from scalewright_cli.pair_files import PairFiles
from scalewright_cli.progress import mention_compiling, showing_progress
from scalewright_cli.reports import Summary
from scalewright_cli.stages import by_stage

_GROUPS = {"all": "All", "merged": "Merged", "with_holes": "With holes"}
_MAPS = {
    "unchanged": "Source, unchanged",
    "round_trip": "Source, through rasters",
    "network": "Network alone",
    "engine": "Engine alone",
    "final": "Network, then engine",
}


def evaluate(
    maps: PairFiles,
    model_file: Path,
    parameters: ScoreParameters,
    operators: Sequence[str] | str | None,
    out: Path | None,
    *,
    workers: int,
    overwrite: bool,
) -> dict[str, Any]:
    if out:
        check_table_name(out)
        check_destination([out], overwrite=overwrite, inputs=[*maps.paths(), model_file])
    model = resunet.ShapeModel.load(model_file)

    with showing_progress() as progress:
        progress.begin("Reading")
        pair = maps.read()
        if out:
            check_table_fits(out, pair.source.crs)

        mention_compiling("scalewright.generalisation.batch")
        progress.begin("Matching")
        evaluation = resunet.evaluate(
            pair,
            model=model,
            **dict(parameters),
            operators=operators,
            workers=workers,
            progress=by_stage(progress),
        )
        if out:
            progress.begin("Writing")
            write_table(evaluation.targets, out, layer="scores", overwrite=overwrite)
    return evaluation.summary() | {"files": [str(out)] if out else []}


def describe(summary: Summary) -> Iterator[str]:
    yield (
        f"Mean IoU and Boundary IoU (d = {summary['d']}) with the target's polygons, at "
        f"1:{summary['scale']:,}. The network ran on {summary['device'].upper()}."
    )
    groups = {name: it for name, it in summary["groups"].items() if it["targets"]}
    rows = {"": [f"{_GROUPS[name]} ({it['targets']:,})" for name, it in groups.items()]}
    for name, title in _MAPS.items():
        scores = (it["scores"][name] for it in groups.values())
        rows[title] = ["{iou:.4f}  {boundary_iou:.4f}".format_map(it) for it in scores]
    for title, cells in rows.items():
        yield f"  {title:<26}{''.join(f'{it:<20}' for it in cells)}".rstrip()
