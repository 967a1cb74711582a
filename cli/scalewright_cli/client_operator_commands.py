"""The commands for operator inference on a platform. Each imports its work when run."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from scalewright.errors import InputError
from scalewright.operators.parameters import TrainParameters
from scalewright.parameters import SHIPPED
from scalewright_cli import client_options, operator_commands, options
from scalewright_cli.client_options import MODELS, WHERE

app = typer.Typer()


@app.command(epilog=WHERE)
def submit_label(
    source: client_options.Buildings,
    target: Annotated[str, Argument(help="The smaller map: a data set, or a job's id.")],
    name: Annotated[str, Argument(help="Of the label set. Again, it keeps its corrections.")],
    scale: options.Scale,
    roads: client_options.Roads = None,
    barrier: client_options.Barriers = None,
    spec: options.Spec = None,
    key: operator_commands.Key = None,
    no_keys: operator_commands.NoKeys = False,
    idempotency_key: client_options.IdempotencyKey = None,
    wait: options.Wait = False,
    as_json: options.Json = False,
) -> None:
    """Derive a label set from two stored maps, as a job."""
    from scalewright.client import Client
    from scalewright_cli import client_work

    with Client() as client:
        job = client.submit_labelling(
            source,
            target,
            name=name,
            scale=scale,
            **client_work.map_options(roads, barrier, spec),
            key=key,
            use_keys=not no_keys,
            idempotency_key=idempotency_key,
        )
        client_work.see_through(client, job, None, wait=wait, overwrite=False, as_json=as_json)


@app.command(epilog=WHERE)
def submit_train(
    labels: Annotated[list[str], Argument(help="Label sets, by name or id.")],
    name: Annotated[str, Argument(help="Of the model. Again, it is the next version.")],
    kind: operator_commands.Kind = "block",
    start_from: Annotated[
        list[str] | None, Option(metavar="MODEL", help=f"A model to fine-tune: {MODELS}")
    ] = None,
    seed: operator_commands.Seed = 0,
    epochs: operator_commands.Epochs = None,
    cpu_minutes: operator_commands.CpuMinutes = None,
    no_roads: operator_commands.NoRoads = False,
    idempotency_key: client_options.IdempotencyKey = None,
    wait: options.Wait = False,
    as_json: options.Json = False,
) -> None:
    """Train a model on stored label sets, as a job."""
    parameters = TrainParameters.parse(
        kind=kind, seed=seed, epochs=epochs, cpu_minutes=cpu_minutes, use_roads=not no_roads
    )
    from scalewright.client import Client
    from scalewright_cli import client_work

    with Client() as client:
        job = client.submit_training(
            labels,
            name=name,
            start_from=start_from or (),
            idempotency_key=idempotency_key,
            **dict(parameters),
        )
        client_work.see_through(client, job, None, wait=wait, overwrite=False, as_json=as_json)


@app.command(epilog=WHERE)
def submit_predict(
    buildings: client_options.Buildings,
    scale: options.Scale,
    model: Annotated[str, Option("--model", metavar="MODEL", help=MODELS)] = SHIPPED,
    roads: client_options.Roads = None,
    barrier: client_options.Barriers = None,
    spec: options.Spec = None,
    idempotency_key: client_options.IdempotencyKey = None,
    wait: options.Wait = False,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Wait, and download the predictions to this file.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """Predict the operators of a stored data set, as a job."""
    from scalewright.client import Client
    from scalewright_cli import client_work

    if out:
        client_work.check_table_destination(out, overwrite=overwrite)
    with Client() as client:
        job = client.submit_prediction(
            buildings,
            scale=scale,
            **client_work.map_options(roads, barrier, spec),
            model=model,
            idempotency_key=idempotency_key,
        )
        client_work.see_through(client, job, out, wait=wait, overwrite=overwrite, as_json=as_json)


@app.command(epilog=WHERE)
def labels(
    name: Annotated[str | None, Argument(help="A label set's name or id.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.gpkg", help="Download it, with its corrections.")
    ] = None,
    delete: Annotated[bool, Option("--delete", help="Delete it, after any download.")] = False,
    discard_corrections: Annotated[
        bool, Option("--discard-corrections", help="Delete it even if it has corrections.")
    ] = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
) -> None:
    """List label sets, or show, download or delete one."""
    if (out or delete) and not name:
        raise InputError("Give the name or id of the label set.")
    from scalewright.client import Client
    from scalewright_cli import client_reports

    with Client() as client:
        if not name:
            return client_reports.list_label_sets(list(client.label_sets()), as_json=as_json)
        found = client.label_set(name)
        files = [client.export_labels(found, out, overwrite=overwrite)] if out else []
        if delete:
            client.delete_label_set(found, discard_corrections=discard_corrections)
    return client_reports.show_label_set(
        found, "Deleted " if delete else "", files, as_json=as_json
    )


@app.command(epilog=WHERE)
def correct(
    labels: Annotated[str, Argument(help="A label set's name or id.")],
    source_id: Annotated[str | None, Argument(help="The building to correct.")] = None,
    values: Annotated[
        list[str] | None, Argument(metavar="[OPERATOR=yes|no|unknown]...", help="Its true labels.")
    ] = None,
    revert: Annotated[bool, Option("--revert", help="Drop its earlier corrections.")] = False,
    file: Annotated[
        Path | None,
        Option(
            metavar="FILE.csv", help="Many buildings: source_id, and a column for any operator."
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Correct the labels of buildings in a label set."""
    if bool(file) == bool(source_id) or (file and revert):
        raise InputError(
            "Give either a building and its labels, as in 7 enlargement=yes, or --file."
        )
    from scalewright.client import Client
    from scalewright_cli import client_corrections, client_reports

    corrections = (
        client_corrections.read(file)
        if file
        else client_corrections.typed(str(source_id), values or (), revert=revert)
    )
    with Client() as client:
        client_reports.show_label_set(client.correct(labels, corrections), as_json=as_json)
