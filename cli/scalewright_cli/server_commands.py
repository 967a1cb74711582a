"""The operator's commands. They need the `server` extra, which each imports when run."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from scalewright.errors import InputError, SetUpError
from scalewright_cli.reports import print_table

if TYPE_CHECKING:
    from sqlalchemy import Connection

SERVER_MODULES = ("aiohttp", "alembic", "bentoml", "celery", "psycopg", "rattler")

Host = Annotated[str, Option(metavar="ADDRESS", help="Where to listen. 0.0.0.0 is everywhere.")]
Port = Annotated[int, Option(min=1, max=65535, metavar="N", help="The port to listen on.")]
HomeFolder = Annotated[
    Path | None,
    Option(envvar="SCALEWRIGHT_HOME", metavar="DIR", help="The local stack's data and logs."),
]
Concurrency = Annotated[
    int | None, Option(min=1, metavar="N", help="How many tasks at once. By default one a core.")
]

app = typer.Typer()
keys_app = typer.Typer(help="Create, list and revoke API keys.", no_args_is_help=True)
app.add_typer(keys_app, name="keys")


@app.command(short_help="Run the whole platform on this machine.")
def up(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    home: HomeFolder = None,
    workers: Concurrency = None,
) -> None:
    """Run PostGIS, Redis, a worker and the services behind one address, until Ctrl-C.

    SCALEWRIGHT_DATABASE_URL and SCALEWRIGHT_REDIS_URL name existing servers to use instead.
    """
    _require_server_extra()
    from scalewright_cli.stack.home import Home
    from scalewright_cli.stack.up import run_stack

    run_stack(Home(home), host, port, workers)


@app.command()
def serve(
    name: Annotated[
        str, Argument(help="catalogue, generalisation, operators, attribution or villages.")
    ],
    host: Host = "127.0.0.1",
    port: Port = 8000,
    home: HomeFolder = None,
) -> None:
    """Run one service alone."""
    _require_server_extra()
    from scalewright_services.routes import SERVICES

    if name not in SERVICES:
        raise InputError(f"There is no service {name!r}. Choose from: {', '.join(SERVICES)}.")
    _find_servers(home)
    from scalewright_cli.stack.listening import listen
    from scalewright_services import serving

    listen(host, port).close()
    serving.serve(name, host=host, port=port)


@app.command()
def worker(
    queues: Annotated[
        str, Option(metavar="NAMES", help="The queues to take tasks from.")
    ] = "cpu,gpu",
    concurrency: Concurrency = None,
    home: HomeFolder = None,
) -> None:
    """Run a worker alone."""
    _require_server_extra()
    _find_servers(home)
    from scalewright_workers.worker import run

    run(queues.replace(",", " ").split(), concurrency)


@app.command()
def migrate(home: HomeFolder = None) -> None:
    """Create the database's tables, or bring them up to date."""
    _require_server_extra()
    _find_servers(home, needs_redis=False)
    from scalewright_cli.stack.reaching import migrate_database

    migrate_database()
    typer.echo("The database is up to date.", err=True)


@keys_app.command("create")
def create_key(
    project: Annotated[str, Option(metavar="NAME", help="The project, which is made if new.")],
    read_only: Annotated[bool, Option("--read-only", help="The key may change nothing.")] = False,
    label: Annotated[str, Option(metavar="TEXT", help="A note of who has the key.")] = "",
    home: HomeFolder = None,
) -> None:
    """Print a new key. It cannot be shown again."""
    with _transaction(home) as connection:
        from scalewright_db import keys

        secret = keys.create(connection, project, can_write=not read_only, label=label)
    typer.echo(secret)


@keys_app.command("list")
def list_keys(home: HomeFolder = None) -> None:
    """List the keys of every project."""
    rows = [("ID", "PROJECT", "ACCESS", "CREATED", "REVOKED", "LABEL")]
    with _transaction(home) as connection:
        from scalewright_db import keys

        for key in keys.listed(connection):
            access = "read-write" if key.can_write else "read-only"
            revoked = f"{key.revoked_at:%F}" if key.revoked_at else "-"
            rows.append((key.id, key.project, access, f"{key.created_at:%F}", revoked, key.label))
    print_table(rows)


@keys_app.command("revoke")
def revoke_key(
    key_id: Annotated[str, Argument(metavar="ID", help="As `scalewright keys list` shows it.")],
    home: HomeFolder = None,
) -> None:
    """Stop a key from working."""
    with _transaction(home) as connection:
        from scalewright_db import keys

        keys.revoke(connection, key_id)
    typer.echo(f"Revoked {key_id}.")


def _require_server_extra() -> None:
    if os.name == "nt":
        raise SetUpError("The platform runs on Linux and macOS. On Windows, run it in WSL.")
    if not all(map(find_spec, SERVER_MODULES)):
        raise SetUpError(
            'This command needs the server extra. Install it: pip install "scalewright[server]"'
        )


def _find_servers(home: Path | None, *, needs_redis: bool = True) -> None:
    from scalewright_cli.stack.home import REDIS_URL, Home
    from scalewright_cli.stack.reaching import check_database

    Home(home).export_servers()
    if not needs_redis and not os.environ.get(REDIS_URL):
        os.environ[REDIS_URL] = "unused"
    check_database()


@contextmanager
def _transaction(home: Path | None) -> Iterator[Connection]:
    _require_server_extra()
    _find_servers(home, needs_redis=False)
    from scalewright_db.connection import engine
    from scalewright_db.migrating import is_current

    with engine().begin() as connection:
        if not is_current(connection):
            raise SetUpError("The database's tables are not up to date. Run `scalewright migrate`.")
        yield connection
