"""The commands and their options. Each imports its work when run, so that help is instant."""

import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from scalewright import __version__
from scalewright.cores import usable_cores
from scalewright.errors import ScalewrightError
from scalewright.parameters import CheckParameters, GeneraliseParameters, ShapesParameters
from scalewright_cli import (
    client_commands,
    explain_commands,
    operator_commands,
    options,
    resunet_commands,
    server_commands,
    study_commands,
    village_commands,
)

app = typer.Typer(
    help="Generalise building footprints into a legible map. To see it work: scalewright demo",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app(prog_name="scalewright")
    except ScalewrightError as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        typer.echo(f"scalewright {__version__}")
        raise typer.Exit


@app.callback()
def _common_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


@app.command(
    help=GeneraliseParameters.__doc__, short_help="Make the buildings of a map from footprints."
)
def generalise(
    buildings: options.Buildings,
    out: options.ResultFile,
    scale: options.Scale,
    roads: options.Roads = None,
    spec: options.Spec = None,
    operators: options.Operators = None,
    operator_model: options.OperatorModel = None,
    shapes: options.Shapes = None,
    shape_model: options.ShapeModel = None,
    barrier: options.Barriers = None,
    layer: options.Layer = None,
    roads_layer: options.RoadsLayer = None,
    crs: options.Crs = None,
    id_column: options.IdColumn = None,
    workers: options.Workers = None,
    picture: options.Picture = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    parameters = GeneraliseParameters.parse(scale=scale, operators=operators, id_column=id_column)
    shaping = ShapesParameters.parse(shapes=shapes, shape_model=shape_model)
    from scalewright_cli import inputs, jobs, reports

    files = inputs.InputFiles(buildings, layer, roads, roads_layer, barrier or (), spec, crs)
    summary = jobs.generalise(
        files,
        parameters,
        out,
        picture,
        operator_model=operator_model,
        shape_model=shaping.named_shape_model,
        workers=workers or usable_cores(),
        overwrite=overwrite,
    )
    reports.show(summary, reports.describe_map, as_json=as_json)


@app.command(help=f"{CheckParameters.__doc__}\n\nThe exit status is 1 if there are any.")
def check(
    buildings: options.Buildings,
    scale: options.Scale,
    roads: options.Roads = None,
    spec: options.Spec = None,
    barrier: options.Barriers = None,
    layer: options.Layer = None,
    roads_layer: options.RoadsLayer = None,
    crs: options.Crs = None,
    id_column: options.IdColumn = None,
    out: options.FaultsFile = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    parameters = CheckParameters.parse(scale=scale, id_column=id_column)
    from scalewright_cli import inputs, jobs, reports

    files = inputs.InputFiles(buildings, layer, roads, roads_layer, barrier or (), spec, crs)
    summary = jobs.check(files, parameters, out, overwrite=overwrite)
    reports.show(summary, reports.describe_faults, as_json=as_json)
    raise typer.Exit(1 if summary["faults"] else 0)


@app.command()
def spec() -> None:
    """Print the default specification, to edit for --spec."""
    from scalewright.specification import default_toml

    typer.echo(default_toml(), nl=False)


@app.command()
def demo(as_json: options.Json = False) -> None:
    """Generalise a sample town at 1:25,000 into ./demo."""
    from scalewright_cli import inputs, jobs, reports

    summary = jobs.generalise(
        inputs.InputFiles(Path(__file__).parent / "sample" / "kotka.osm.pbf"),
        GeneraliseParameters.parse(scale=25_000),
        Path("demo", "kotka.gpkg"),
        Path("demo", "kotka.png"),
        workers=1,
        overwrite=True,
    )
    reports.show(summary, reports.describe_map, as_json=as_json)


app.add_typer(operator_commands.app, name="operators")
app.add_typer(resunet_commands.app, name="resunet")
app.add_typer(village_commands.app, name="villages")
app.add_typer(explain_commands.app)
app.add_typer(study_commands.app)
app.add_typer(client_commands.app)
app.add_typer(server_commands.app)
