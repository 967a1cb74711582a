"""The commands that call a platform. Each imports its work when run, so that help is instant."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from scalewright.errors import InputError
from scalewright_cli import (
    client_explain_commands,
    client_model_commands,
    client_operator_commands,
    client_options,
    client_village_commands,
    options,
)
from scalewright_cli.client_options import WHERE

app = typer.Typer()


@app.command("import", epilog=WHERE)
def import_file(
    file: Annotated[
        Path,
        Argument(help=f"The data: {options.INPUT_FORMATS}. Or imagery, as a file or a folder."),
    ],
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="By default the file's. Again, it is a new edition."),
    ] = None,
    role: Annotated[
        Literal["buildings", "roads", "barrier", "villages", "imagery"] | None,
        Option(help="By default buildings or roads, from the geometry; or imagery."),
    ] = None,
    roads: Annotated[
        str | None,
        Option(metavar="FILE|DATASET", help="These buildings' roads. An .osm.pbf has its own."),
    ] = None,
    layer: Annotated[str | None, Option(metavar="NAME", help="The layer to import.")] = None,
    roads_layer: Annotated[
        str | None, Option(metavar="NAME", help="The layer of roads, in --roads or else in FILE.")
    ] = None,
    crs: options.Crs = None,
    id_column: options.IdColumn = None,
    spec: Annotated[
        Path | None,
        Option(metavar="FILE", help="Keep the OpenStreetMap tags that this specification uses."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Store a file on the platform as a data set."""
    from scalewright_cli import client_reports, client_work

    dataset = client_work.import_file(
        file,
        name=name,
        role=role,
        roads=roads,
        layer=layer,
        roads_layer=roads_layer,
        crs=crs,
        id_column=id_column,
        spec=spec,
    )
    client_reports.show_dataset(dataset, as_json=as_json)


@app.command(epilog=WHERE)
def submit(
    buildings: client_options.Buildings,
    scale: options.OptionalScale = None,
    roads: client_options.Roads = None,
    barrier: client_options.Barriers = None,
    spec: options.Spec = None,
    operators: options.Operators = None,
    operator_model: Annotated[
        str | None, Option(metavar="MODEL", help=f"Follow a model's style: {client_options.MODELS}")
    ] = None,
    shapes: options.Shapes = None,
    shape_model: Annotated[
        str | None, Option(metavar="MODEL", help=f"The ResU-Net to use: {client_options.MODELS}")
    ] = None,
    update: Annotated[
        str | None,
        Option(metavar="JOB", help="Redo only what has changed since this job, with its options."),
    ] = None,
    idempotency_key: client_options.IdempotencyKey = None,
    wait: options.Wait = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Wait, and download the map to this file.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Generalise a stored data set as a job."""
    if not (scale or update):
        raise InputError("Give the map's scale, such as --scale 25000.")
    from scalewright.client import Client
    from scalewright_cli import client_work

    if out:
        client_work.check_map_destination(out, overwrite=overwrite)
    with Client() as client:
        job = client.submit(
            buildings,
            scale=scale,
            **client_work.map_options(roads, barrier, spec),
            operators=operators,
            operator_model=operator_model,
            shapes=shapes,
            shape_model=shape_model,
            update=update,
            idempotency_key=idempotency_key,
        )
        client_work.see_through(client, job, out, wait=wait, overwrite=overwrite, as_json=as_json)


@app.command(epilog=WHERE)
def jobs(
    job: Annotated[str | None, Argument(help="A job's id.")] = None,
    wait: options.Wait = False,
    cancel: Annotated[bool, Option("--cancel", help="Stop it, unless it has finished.")] = False,
    delete: Annotated[bool, Option("--delete", help="Stop it, or delete its result.")] = False,
    limit: Annotated[int, Option(min=1, metavar="N", help="How many jobs to list.")] = 50,
    as_json: options.Json = False,
) -> None:
    """List jobs, or show, wait for, cancel or delete one."""
    if wait + cancel + delete > bool(job):
        raise InputError("Give a job's id, and one of --wait, --cancel and --delete.")
    from itertools import islice

    from scalewright.client import Client
    from scalewright_cli import client_reports, client_work

    with Client() as client:
        if not job:
            return client_reports.list_jobs(list(islice(client.jobs(), limit)), as_json=as_json)
        act = client.cancel if cancel else client.delete_job if delete else client.job
        found = client_work.wait_for(client, act(job)) if wait else act(job)
    return client_reports.show_job(found, as_json=as_json)


@app.command(epilog=WHERE)
def datasets(
    dataset: Annotated[
        str | None, Argument(help="An id, or a name for its latest edition.")
    ] = None,
    delete: Annotated[bool, Option("--delete", help="Delete that edition.")] = False,
    as_json: options.Json = False,
) -> None:
    """List data sets, or show or delete one."""
    if delete and not dataset:
        raise InputError("Give the name or id of the data set to delete.")
    from scalewright.client import Client
    from scalewright_cli import client_reports

    with Client() as client:
        if not dataset:
            return client_reports.list_datasets(list(client.datasets()), as_json=as_json)
        found = client.dataset(dataset)
        if delete:
            client.delete_dataset(found)
    return client_reports.show_dataset(found, "Deleted " if delete else "", as_json=as_json)


@app.command(epilog=WHERE)
def export(
    source: Annotated[str, Argument(metavar="JOB|DATASET", help="An id, or a data set's name.")],
    out: options.ResultFile,
    changes: Annotated[bool, Option("--changes", help="Only what an update changed.")] = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Download what a job made, or a data set."""
    from scalewright.client import Client
    from scalewright_cli import reports

    with Client() as client:
        files = client.export(source, out, changes=changes, overwrite=overwrite)
    reports.show({"notes": [], "files": list(map(str, files))}, lambda _: iter(()), as_json=as_json)


app.add_typer(client_operator_commands.app)
app.add_typer(client_model_commands.app)
app.add_typer(client_explain_commands.app)
app.add_typer(client_village_commands.app)
