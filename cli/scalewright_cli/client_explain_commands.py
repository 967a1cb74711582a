"""The command that has a platform explain buildings. It imports its work when run."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scalewright.attribution.parameters import ExplainParameters
from scalewright.errors import InputError
from scalewright_cli import client_options, options
from scalewright_cli.client_options import MODELS, WHERE

app = typer.Typer()

_HELP = {name: field.description for name, field in ExplainParameters.model_fields.items()}


@app.command(epilog=WHERE)
def submit_explain(
    building: Annotated[
        list[str], Option(metavar="ID", help="The source id of a building to explain. Repeatable.")
    ],
    buildings: Annotated[str | None, Argument(help="A data set's name or id.")] = None,
    job: Annotated[
        str | None,
        Option("--job", metavar="JOB", help="In place of a data set: explain what this job made."),
    ] = None,
    about: Annotated[str | None, Option(metavar="SUBJECT", help=_HELP["about"])] = None,
    model: Annotated[str | None, Option("--model", metavar="MODEL", help=MODELS)] = None,
    region: Annotated[str | None, Option(metavar="W,S,E,N", help=_HELP["region"])] = None,
    pixel: Annotated[str | None, Option(metavar="X,Y", help=_HELP["pixel"])] = None,
    layers: Annotated[str | None, Option(metavar="NAMES", help=_HELP["layers"])] = None,
    decisions: Annotated[str | None, Option(metavar="NAMES", help=_HELP["decisions"])] = None,
    scale: options.OptionalScale = None,
    roads: client_options.Roads = None,
    barrier: client_options.Barriers = None,
    spec: options.Spec = None,
    operators: options.Operators = None,
    idempotency_key: client_options.IdempotencyKey = None,
    wait: options.Wait = False,
    out: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Wait, and download the summary, pictures and arrays."),
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Explain a model's decisions about stored buildings, as a job."""
    if bool(buildings) == bool(job):
        raise InputError("Give either a data set, or --job.")
    from scalewright.client import Client
    from scalewright_cli import client_explaining, client_work, explanation_folders

    if out:
        explanation_folders.check_folder(out, overwrite=overwrite)
    with Client() as client:
        made = client.submit_explanation(
            building,
            job=job,
            buildings=buildings,
            model=model,
            scale=scale,
            **client_work.map_options(roads, barrier, spec),
            operators=operators,
            idempotency_key=idempotency_key,
            about=about,
            region=region,
            pixel=pixel,
            layers=layers,
            decisions=decisions,
        )
        client_explaining.see_through(
            client, made, out, wait=wait, overwrite=overwrite, as_json=as_json
        )
