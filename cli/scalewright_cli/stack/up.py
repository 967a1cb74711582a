"""Starts the parts in order, keeps them running, and stops them in the opposite order."""

import logging
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from scalewright.compiling import is_cached
from scalewright_cli.progress import tell
from scalewright_cli.stack.credentials import advertised, local_key
from scalewright_cli.stack.front_door import front_door
from scalewright_cli.stack.home import DATABASE_URL, REDIS_URL, STORAGE_URL, Home
from scalewright_cli.stack.listening import address_of, listen
from scalewright_cli.stack.parts import Compiler, Service, Worker
from scalewright_cli.stack.postgres import Postgres
from scalewright_cli.stack.process import Process, kill_all
from scalewright_cli.stack.reaching import check_database, check_redis, migrate_database
from scalewright_cli.stack.redis import Redis
from scalewright_cli.stack.server import Server
from scalewright_cli.stack.supervising import supervise
from scalewright_services.routes import SERVICES, service_for

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_stack(home: Home, host: str, port: int, workers: int | None) -> None:
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        _stop_on_signals()
        stack.enter_context(home.locked())
        listener = stack.enter_context(listen(host, port))
        url = address_of(listener)
        # An interruption can catch a child before it is on any list.
        stack.callback(lambda: kill_all(psutil.Process().children(recursive=True)))
        tell(f"Starting Scalewright in {home.path} ...")

        logging.basicConfig(filename=home.log("front-door"), format="%(asctime)s %(message)s")
        services = {name: Service(name, home.log(name)) for name in SERVICES}
        stack.enter_context(front_door(listener, lambda path: services[service_for(path)].port))

        servers = _choose_servers(home)
        stack.enter_context(_running(servers))
        check_database()
        check_redis()
        migrate_database()
        key = local_key(home)

        if not is_cached("scalewright.generalisation.batch"):
            tell("The first run compiles the engine, which takes a minute or two.")
            stack.enter_context(_running([Compiler(home.log("worker"))]))
        parts = [Worker(home.log("worker"), workers), *services.values()]
        stack.enter_context(_running(parts))

        stack.enter_context(advertised(home, url, key))
        logs = home.folder("logs")
        print(f"Scalewright is ready. Ctrl-C stops it. The logs are in {logs}\n")
        print(f"  Address  {url}\n  API key  {key}\n", flush=True)
        supervise([*servers, *parts])


def _choose_servers(home: Home) -> list[Server]:
    """Embed those that the environment does not name, and name them there for the parts."""
    embedded: dict[str, Server] = {}
    if not os.environ.get(DATABASE_URL):
        embedded[DATABASE_URL] = Postgres(home.folder("postgres"), home.log("postgres"))
    if not os.environ.get(REDIS_URL):
        embedded[REDIS_URL] = Redis(home.folder("redis"), home.log("redis"))
    os.environ.update({variable: server.url for variable, server in embedded.items()})
    storage = os.environ.get(STORAGE_URL) or str(home.folder("storage"))
    is_folder = "://" not in storage
    os.environ[STORAGE_URL] = str(Path(storage).expanduser().absolute()) if is_folder else storage
    home.record_servers({name: os.environ[name] for name in (DATABASE_URL, REDIS_URL, STORAGE_URL)})
    return list(embedded.values())


@contextmanager
def _running(parts: Sequence[Process]) -> Iterator[None]:
    try:
        for part in parts:
            part.launch()
        for part in parts:
            part.wait_until_ready()
        yield
    finally:
        _ignore_signals()
        for part in parts:
            part.ask_to_stop()
        for part in parts:
            part.wait_until_stopped()


def _stop_on_signals() -> None:
    def stop(*_: object) -> None:
        _ignore_signals()
        # The terminal may be gone, or this may have interrupted a print.
        with suppress(OSError, RuntimeError):
            tell("Stopping ...")
        raise KeyboardInterrupt

    is_under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    for number in STOP_SIGNALS:
        if not (is_under_nohup and number == signal.SIGHUP):
            signal.signal(number, stop)


def _ignore_signals() -> None:
    """Stopping takes a bounded time, and is not to be left half done."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
