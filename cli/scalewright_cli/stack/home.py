"""The folder in which a stack keeps its data and logs, and through which commands find it."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from scalewright.errors import SetUpError
from scalewright_cli.stack.private import private_folder, write_private

DATABASE_URL = "SCALEWRIGHT_DATABASE_URL"
REDIS_URL = "SCALEWRIGHT_REDIS_URL"
STORAGE_URL = "SCALEWRIGHT_STORAGE_URL"


class Home:
    def __init__(self, path: Path | None) -> None:
        self.path = Path(path or platformdirs.user_data_dir("scalewright")).expanduser().absolute()
        self.key_file = self.path / "key"
        self._servers_file = self.path / "servers.json"

    def folder(self, name: str) -> Path:
        with self._explaining():
            return private_folder(self.path / name)

    def log(self, name: str) -> Path:
        return self.folder("logs") / f"{name}.log"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system lifts the lock when the process ends, however it does."""
        with self._explaining():
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            descriptor = os.open(self.path / "lock", os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
        with os.fdopen(descriptor, "r+") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise SetUpError(
                    f"A stack is already running from {self.path}, as process {lock.read()}. "
                    "Use that one, stop it, or choose another --home."
                ) from None
            lock.truncate()
            print(os.getpid(), end="", file=lock, flush=True)
            yield

    def record_servers(self, urls: dict[str, str]) -> None:
        write_private(self._servers_file, json.dumps(urls))

    def export_servers(self) -> None:
        """Give the variables that are unset the values with which the stack last started."""
        unset = {
            name for name in (DATABASE_URL, REDIS_URL, STORAGE_URL) if not os.environ.get(name)
        }
        with self._explaining():
            if unset and self._servers_file.exists():
                recorded = json.loads(self._servers_file.read_text())
                os.environ.update({name: recorded[name] for name in unset & recorded.keys()})
        if not os.environ.get(STORAGE_URL):
            os.environ[STORAGE_URL] = str(self.folder("storage"))

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise SetUpError(
                f"{self.path} cannot be used as the home: {error.strerror}. "
                "Name a folder of your own with --home or SCALEWRIGHT_HOME."
            ) from None
