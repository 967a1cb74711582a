"""The `explain` command. It imports its work when run."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scalewright.attribution.parameters import ExplainParameters
from scalewright.cores import usable_cores
from scalewright.parameters import SHIPPED
from scalewright_cli import options

app = typer.Typer()

_HELP = {name: field.description for name, field in ExplainParameters.model_fields.items()}


@app.command(
    help=f"{ExplainParameters.__doc__}\n\nGive the inputs and options that the map was made with. "
    "The scale is by default a shape model's own.",
    short_help="Show why a model decided as it did about a building.",
)
def explain(
    buildings: options.Buildings,
    out: Annotated[Path, Argument(help="A folder for the summary, pictures and arrays.")],
    building: Annotated[
        list[str], Option(metavar="ID", help="The source id of a building to explain. Repeatable.")
    ],
    about: Annotated[str | None, Option(metavar="SUBJECT", help=_HELP["about"])] = None,
    model: Annotated[
        Path, Option(metavar="FILE", help="A shape model or an operator model.")
    ] = Path(SHIPPED),
    region: Annotated[str | None, Option(metavar="W,S,E,N", help=_HELP["region"])] = None,
    pixel: Annotated[str | None, Option(metavar="X,Y", help=_HELP["pixel"])] = None,
    layers: Annotated[str | None, Option(metavar="NAMES", help=_HELP["layers"])] = None,
    decisions: Annotated[str | None, Option(metavar="NAMES", help=_HELP["decisions"])] = None,
    scale: options.OptionalScale = None,
    roads: options.Roads = None,
    spec: options.Spec = None,
    operators: options.Operators = None,
    barrier: options.Barriers = None,
    layer: options.Layer = None,
    roads_layer: options.RoadsLayer = None,
    crs: options.Crs = None,
    id_column: options.IdColumn = None,
    workers: options.Workers = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    from scalewright.attribution.explaining import settled
    from scalewright_cli import explaining, explanation_folders, inputs, reports

    typed = {
        "about": about,
        "region": region,
        "pixel": pixel,
        "layers": layers,
        "decisions": decisions,
    }
    given = {name: value for name, value in typed.items() if value is not None}
    summary = explaining.explain(
        inputs.InputFiles(buildings, layer, roads, roads_layer, barrier or (), spec, crs),
        building,
        *settled(explaining.model_in(model), given, scale, operators, id_column),
        out,
        workers=workers or usable_cores(),
        overwrite=overwrite,
    )
    reports.show(summary, explanation_folders.describe, as_json=as_json)
