"""The `explain-study` command."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scalewright import attribution, resunet
from scalewright.attribution.studies.parameters import StudyParameters
from scalewright.files import check_destination
from scalewright.reporting.writing import check_report_name
from scalewright_cli.pair_files import PairFiles
from scalewright_cli.progress import showing_progress
from scalewright_cli.reports import Summary
from scalewright_cli.stages import by_stage


def study(
    maps: PairFiles, model_file: Path, parameters: StudyParameters, out: Path, *, overwrite: bool
) -> dict[str, Any]:
    check_report_name(out)
    check_destination([out], overwrite=overwrite, inputs=[*maps.paths(), model_file])
    model = resunet.ShapeModel.load(model_file)

    with showing_progress() as progress:
        progress.begin("Reading")
        pair = maps.read()
        progress.begin("Matching")
        found = attribution.study(
            pair, model=model, **dict(parameters), name=maps.name, progress=by_stage(progress)
        )
        progress.begin("Writing")
        found.write_report(out, overwrite=overwrite)
    return found.summary() | {"files": [str(out)]}


def describe(summary: Summary) -> Iterator[str]:
    yield (
        f"Studied {summary['samples']:,} of {summary['maps']['buildings']:,} buildings, "
        f"on {summary['device'].upper()}."
    )
    for it in summary["conclusions"].values():
        yield f"{it['verdict'].capitalize()}: {it['claim']}"
        yield from textwrap.wrap(it["text"], 100, initial_indent="  ", subsequent_indent="  ")
