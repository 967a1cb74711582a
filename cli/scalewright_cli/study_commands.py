"""The `explain-study` command. It imports its work when run."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from scalewright.attribution.studies.parameters import StudyParameters
from scalewright.parameters import SHIPPED
from scalewright_cli import options
from scalewright_cli.operator_commands import Key, NoKeys, Report, Target, TargetLayer
from scalewright_cli.resunet_commands import BoundaryWidth, Model

app = typer.Typer()

_HELP = {name: field.description for name, field in StudyParameters.model_fields.items()}
_USUAL = StudyParameters()


@app.command(help=StudyParameters.__doc__, short_help="Study what a ResU-Net attends to.")
def explain_study(
    source: options.Buildings,
    target: Target,
    out: Report,
    model: Model = Path(SHIPPED),
    samples: Annotated[int, Option(metavar="N", help=_HELP["samples"])] = _USUAL.samples,
    seed: Annotated[int, Option(metavar="N", help=_HELP["seed"])] = _USUAL.seed,
    d: BoundaryWidth = _USUAL.d,
    roads: options.Roads = None,
    spec: options.Spec = None,
    barrier: options.Barriers = None,
    layer: options.Layer = None,
    target_layer: TargetLayer = None,
    roads_layer: options.RoadsLayer = None,
    crs: options.Crs = None,
    id_column: options.IdColumn = None,
    key: Key = None,
    no_keys: NoKeys = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    parameters = StudyParameters.parse(samples=samples, seed=seed, d=d)
    from scalewright_cli import inputs, pair_files, reports
    from scalewright_cli.resunet import studying

    files = inputs.InputFiles(source, layer, roads, roads_layer, barrier or (), spec, crs)
    maps = pair_files.PairFiles(files, target, target_layer, id_column, key, not no_keys)
    summary = studying.study(maps, model, parameters, out, overwrite=overwrite)
    reports.show(summary, studying.describe, as_json=as_json)
