"""Real servers, workers and whole stacks, for the tests and the benchmarks."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
import weakref
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import httpx
import psutil
import psycopg
import sqlalchemy

from scalewright_cli.stack.listening import free_port
from scalewright_cli.stack.postgres import Postgres
from scalewright_cli.stack.process import Process
from scalewright_cli.stack.redis import Redis
from scalewright_db.settings import settings

COMMAND = [sys.executable, "-m", "scalewright_cli"]
SERVER_VARIABLES = ("SCALEWRIGHT_DATABASE_URL", "SCALEWRIGHT_REDIS_URL", "SCALEWRIGHT_STORAGE_URL")


def without_servers():
    """This process's environment, less the variables that the `servers` fixture exports."""
    return {name: value for name, value in os.environ.items() if name not in SERVER_VARIABLES}


@contextmanager
def named_in_environment(servers):
    with patch.dict(os.environ, servers.environment):
        settings.cache_clear()
        yield
    settings.cache_clear()


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"It did not happen within {seconds} s."
        time.sleep(0.05)
    return outcome


def family(pid):
    """The process and its descendants."""
    return [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]


@contextmanager
def transaction(url):
    """On any database, whereas the product's engine keeps to the one in os.environ."""
    engine = sqlalchemy.create_engine(
        "postgresql+psycopg://", creator=lambda: psycopg.connect(url), poolclass=sqlalchemy.NullPool
    )
    with engine.begin() as connection:
        yield connection


class _Temporary:
    """Has a folder, and runs for the length of a `with` block."""

    def _make_folder(self, prefix):
        self.folder = Path(tempfile.mkdtemp(prefix=prefix))
        self._remove_folder = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        self._remove_folder()


class Servers(_Temporary):
    """Migrated PostGIS, Redis and storage. `environment` names them; os.environ is left alone."""

    def __init__(self):
        self._make_folder("servers-")
        self.postgres = Postgres(self.folder / "postgres", self.folder / "postgres.log")
        self.redis = Redis(self.folder / "redis", self.folder / "redis.log")
        (self.folder / "storage").mkdir()
        urls = (self.postgres.url, self.redis.url, str(self.folder / "storage"))
        self.environment = dict(zip(SERVER_VARIABLES, urls, strict=True))

    def start(self):
        self.postgres.start()
        self.redis.start()
        subprocess.run([*COMMAND, "migrate"], env=os.environ | self.environment, check=True)

    def stop(self):
        self.redis.stop()
        self.postgres.stop()


class Worker(_Temporary, Process):
    """`scalewright worker`, or a command that logs "worker ready" as that does."""

    def __init__(self, environment, concurrency=2, command=None):
        self._make_folder("worker-")
        command = command or [*COMMAND, "worker", "--concurrency", concurrency]
        super().__init__("The worker", self.folder / "log", command, os.environ | environment)

    def is_ready(self):
        return "worker ready" in self.output()


class Stack(_Temporary, Process):
    """`scalewright up` on a free port. It embeds the servers that `environment` does not name."""

    stop_seconds = 90

    def __init__(self, environment=None, workers=2, command=COMMAND):
        self._make_folder("stack-")
        self.home = self.folder / "home"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(
            "scalewright up",
            self.folder / "log",
            [*command, "up", "--port", self.port, "--workers", workers],
            without_servers() | {"SCALEWRIGHT_HOME": str(self.home)} | (environment or {}),
        )

    def is_ready(self):
        return "API key" in self.output()

    @property
    def key(self):
        return re.search(r"API key +(\S+)", self.output())[1]

    def get(self, path, key=None):
        return httpx.get(self.url + path, headers={"Authorization": f"Bearer {key or self.key}"})

    def new_key(self, project=None, can_write=True):
        """With no project named, the key has a fresh one to itself."""
        from scalewright_db import keys

        url = self.environment.get("SCALEWRIGHT_DATABASE_URL")
        url = url or Postgres(self.home / "postgres", self.log).url
        with transaction(url) as connection:
            project = project or f"test-{uuid.uuid4().hex[:12]}"
            return keys.create(connection, project, can_write=can_write)
