"""The commands for a platform's models. Each imports its work when run."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scalewright.errors import InputError
from scalewright_cli import options
from scalewright_cli.client_options import WHERE

app = typer.Typer()


@app.command(epilog=WHERE)
def import_model(
    file: Annotated[Path, Argument(help="A shape, block or style model, or a detector.")],
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="By default the file's. Again, it is a new version."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Store a trained model on the platform."""
    from scalewright.client import Client
    from scalewright_cli import client_reports, client_work

    with Client() as client, client_work.watching("Uploading") as progress:
        stored = client.import_model(file, name=name or file.stem, progress=progress)
    client_reports.show_model(stored, as_json=as_json)


@app.command(epilog=WHERE)
def models(
    model: Annotated[
        str | None, Argument(help="NAME for its latest version, or NAME@VERSION.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Download it, as in style.safetensors.")
    ] = None,
    delete: Annotated[bool, Option("--delete", help="Delete that version.")] = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """List the versions of models, or show, download or delete one."""
    if (out or delete) and not model:
        raise InputError("Give the name of the model.")
    from scalewright.client import Client
    from scalewright_cli import client_reports

    with Client() as client:
        if not model:
            return client_reports.list_models(client.models(), as_json=as_json)
        found = client.model(model)
        files = [client.export_model(found, out, overwrite=overwrite)] if out else []
        if delete:
            client.delete_model(found)
    return client_reports.show_model(found, "Deleted " if delete else "", files, as_json=as_json)
