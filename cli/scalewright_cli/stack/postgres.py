"""The embedded PostgreSQL, with PostGIS."""

import os
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psutil
import psycopg

from scalewright.errors import SetUpError
from scalewright_cli.stack import programs
from scalewright_cli.stack.account import unprivileged
from scalewright_cli.stack.server import Server

NAME = "scalewright"  # of the role and of the database
PORT = 5432  # only names the socket


def _settings() -> dict[str, object]:
    memory_mb = psutil.virtual_memory().total // 2**20
    return {
        "listen_addresses": "",
        "port": PORT,
        # Relative to the data, and so never too long for a socket.
        "unix_socket_directories": "..",
        "unix_socket_permissions": "0700",
        # Containers have little room in /dev/shm, and a crash would leave files there.
        "dynamic_shared_memory_type": "mmap",
        "max_connections": max(200, 8 * (os.cpu_count() or 1)),
        # The workers need most of the memory.
        "shared_buffers": f"{min(max(memory_mb // 16, 128), 4096)}MB",
        "maintenance_work_mem": f"{min(max(memory_mb // 32, 64), 1024)}MB",
        "work_mem": "32MB",
        "wal_level": "minimal",
        "max_wal_senders": 0,
        "max_wal_size": "8GB",
        "checkpoint_timeout": "15min",
        "random_page_cost": 1.1,
        # PostGIS declares its functions so costly that even small queries would be compiled.
        "jit": "off",
        "timezone": "UTC",
    }


class Postgres(Server):
    # SIGTERM would wait for every client to leave.
    stop_signal = signal.SIGINT
    stop_seconds = 60.0

    def __init__(self, folder: Path, log: Path) -> None:
        super().__init__("PostGIS", folder, log)
        self._cluster = self.folder / "db"
        self._data = self._cluster / "data"

    @property
    def url(self) -> str:
        host = quote(str(self._short_folder / self._cluster.name))
        return f"postgresql://{NAME}:{self._password}@/{NAME}?host={host}&port={PORT}"

    def launch(self) -> None:
        version = self._data / "PG_VERSION"
        binaries = programs.postgres(version.read_text().strip() if version.exists() else None)
        self.environment = {
            "PATH": os.defpath,
            "LC_ALL": "C",
            "PROJ_NETWORK": "OFF",
            # With no home, that folder would be /tmp/proj, where anyone can write.
            "PROJ_SKIP_READ_USER_WRITABLE_DIRECTORY": "ON",
        }
        if (proj_data := binaries.parent / "share" / "proj").is_dir():
            self.environment["PROJ_DATA"] = str(proj_data)
        if not self._data.exists():
            self._create(binaries)

        self._clear_the_way("postgres", self._data)
        # The process that these name may by now be another. Shared memory still bars a live twin.
        (self._data / "postmaster.pid").unlink(missing_ok=True)
        (self._cluster / f".s.PGSQL.{PORT}.lock").unlink(missing_ok=True)
        with unprivileged(self._cluster) as (cluster, account):
            settings = [f"--{name}={value}" for name, value in _settings().items()]
            self.command = [binaries / "postgres", "-D", f"{cluster}/data", *settings]
            self._spawn(cwd="/", **account)

    def is_ready(self) -> bool:
        try:
            psycopg.connect(self.url, connect_timeout=5, sslmode="disable").close()
        except psycopg.OperationalError:
            return False
        return True

    def _create(self, binaries: Path) -> None:
        """Work on a draft, so that an interruption leaves nothing that looks like a database."""
        shutil.rmtree(self._cluster, ignore_errors=True)
        self._cluster.mkdir(mode=0o700)
        password = Path(shutil.copy(self.folder / "password", self._cluster))
        with unprivileged(self._cluster) as (cluster, account):
            draft = f"{cluster}/draft"
            access = [f"--username={NAME}", f"--pwfile={cluster}/password", "--auth=scram-sha-256"]
            text = ["--encoding=UTF8", "--locale=C"]
            self._run([binaries / "initdb", *access, *text, draft], "", account)
            alone = [binaries / "postgres", "--single", "-D", draft, "--exit_on_error=on"]
            self._run([*alone, "postgres"], f"CREATE DATABASE {NAME}\n", account)
        password.unlink()
        (self._cluster / "draft").rename(self._data)

    def _run(self, command: list[Any], script: str, account: dict[str, Any]) -> None:
        options = {"env": self.environment, "cwd": "/", "capture_output": True, **account}
        done = subprocess.run(command, input=script, text=True, check=False, **options)
        if done.returncode:
            raise SetUpError(
                f"The database could not be created in {self.folder}. Put right what follows, or "
                f"choose another --home.\n{done.stderr.strip()}"
            )
